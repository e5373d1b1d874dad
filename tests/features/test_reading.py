"""The shape of the feature tables, and reading them in shards."""

from dataclasses import replace

import polars as pl
import pytest

from mhmodels.features import read as feature_rows
from mhmodels.features.catalogue import CRISIS_LABEL, features
from tests.features.comparing import KEYS, read_kept_week, read_rows
from tests.features.generated import WEEKS
from tests.features.own_data import ADDED

_GENERATED = "starts_with(patient_id, 'generated/')"


@pytest.mark.parametrize(("workers", "rows_in_a_shard"), [(1, 10**9), (3, 10**9), (2, 1_500)])
def test_any_number_of_shards_gives_the_same_rows_in_the_same_order(
    packed, generated_rows, monkeypatch, workers, rows_in_a_shard
):
    monkeypatch.setattr(feature_rows, "_ROWS_PER_SHARD", rows_in_a_shard)
    warehouse = replace(packed.warehouse, settings=packed.warehouse.settings.model_copy(update={"workers": workers}))
    found = read_rows(warehouse, _GENERATED, first=WEEKS[-8])
    assert found.equals(generated_rows.filter(pl.col("week") >= WEEKS[-8]))
    assert found.select(KEYS).equals(found.select(KEYS).sort(KEYS))


def test_the_kept_week_equals_the_view(packed, generated_rows):
    kept = read_kept_week(packed.warehouse, WEEKS[-1]).filter(pl.col("patient_id").str.starts_with("generated/"))
    assert kept.height > 500
    assert kept.equals(generated_rows.filter(week=WEEKS[-1]))


def test_no_name_was_cut_short(packed):
    """Postgres cuts a name to 63 bytes with only a notice, so one of that length is as good as too long."""
    with packed.warehouse.connect() as connection:
        columns = connection.rows("""
            select table_name, column_name from information_schema.columns
            where table_schema in ('derived', 'features')
            """)
    assert {name for table, name in columns if table == "scored_weeks"} >= set(features())
    assert [name for column in columns for name in column if len(name.encode()) >= 63] == []


def test_the_widest_row_fits(packed):
    widest = read_kept_week(packed.warehouse, WEEKS[-1]).filter(patient_id="busiest")
    assert [column.name for column in widest.drop(ADDED) if column.has_nulls()] == [CRISIS_LABEL]
    with packed.warehouse.connect() as connection:
        # With the longest id and a label, and nothing that Postgres may compress or move out of the row.
        connection.execute(f"""
            create temp table widest (like features.scored_weeks);
            alter table widest alter patient_id set storage plain;
            insert into widest select * from features.scored_weeks where patient_id = 'busiest';
            update widest set patient_id = repeat('x', 200), {CRISIS_LABEL} = 1, {" = 1, ".join(ADDED)} = 1
            """)
        assert connection.value("select pg_column_size(widest) from widest where widest is not null") < 8_000
