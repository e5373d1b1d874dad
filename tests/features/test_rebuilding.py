"""One trust's life: a first load and build, an analyst's views, an upgrade, two restating deltas and more builds."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import polars as pl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.features.build import build, choose_week
from mhmodels.features.catalogue import CRISIS_LABEL
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from tests.features.comparing import assert_same, read_kept_week, read_rows
from tests.features.extracts import Record, Row, as_it_stood, changes, lines_of, midnight, renamed, write_extract
from tests.features.generated import CUTOFF, WEEKS
from tests.features.own_data import with_own_features
from tests.features.reference.people import people_in

FIRST_WEEK, MIDWAY = WEEKS[70], WEEKS[95] + timedelta(days=3)
ADDED = "contacts_4w"


def _with_mistakes(record):
    """It lacks the contacts that its feed has yet to send, and has rows that will be withdrawn."""
    at = midnight(FIRST_WEEK) - timedelta(days=20)
    sent = [None if row and row.table == "contacts" else row for row in record.rows]
    return replace(record, rows=[*sent, Row("crisis_events", at, recorded_at=at), Row("referrals", at, recorded_at=at)])


@pytest.fixture(scope="module")
def life(new_warehouse, tmp_path_factory, generated):
    """What was seen at each step. Every file is shuffled, and dbt runs on three threads."""
    warehouse, seen, loaded = with_own_features(new_warehouse(workers=3)), SimpleNamespace(), []

    def load(records, as_of):
        files = lines_of(records)
        sent = changes(loaded[-1], files) if loaded else files
        folder = write_extract(sent, tmp_path_factory.mktemp("load"), shuffle_seed=len(loaded))
        report = ingest(warehouse, folder, LoadOptions(as_of=as_of, delta=bool(loaded), restate=bool(loaded)))
        assert not any(table.rejected for table in report.tables), describe(report)
        loaded.append(files)

    def run(statements):
        with warehouse.connect() as connection:
            connection.execute(statements)

    stood = as_it_stood(generated, FIRST_WEEK)
    seen.mistaken = {record.patient_id for record in stood if record.patient_id.startswith("generated/01")}
    withdrawn = renamed([Record("patient", [Row("crisis_events", midnight(WEEKS[0]))])], "withdrawn/")
    load([_with_mistakes(each) if each.patient_id in seen.mistaken else each for each in stood] + withdrawn, FIRST_WEEK)
    build(warehouse, choose_week(warehouse))
    seen.first = read_kept_week(warehouse, FIRST_WEEK)

    run(
        f"""
        create schema analysts;
        create view analysts.ages as select week, patient_id, age_years from features.scored_weeks;
        create view analysts.fragile as select patient_id, age_years from derived.patient_weeks;
        grant select on features.scored_weeks to public;
        alter table features.scored_weeks drop column {ADDED}  -- as an earlier release would have left it
        """
    )
    load(as_it_stood(generated, MIDWAY), MIDWAY)
    load(generated, CUTOFF)
    seen.refusal = None
    try:
        build(warehouse, choose_week(warehouse))
    except Refusal as refusal:
        seen.refusal = str(refusal)
    with warehouse.connect() as connection:
        seen.fragile_view = connection.value("select to_regclass('analysts.fragile')::text")
    run("drop view if exists analysts.fragile")

    build(warehouse, choose_week(warehouse))
    seen.first_as_kept = read_kept_week(warehouse, FIRST_WEEK)
    build(warehouse, FIRST_WEEK)
    seen.warehouse = warehouse
    return seen


def test_a_build_at_an_earlier_cutoff_equals_that_week_of_the_full_build(life, packed, generated, generated_rows):
    is_sound = ~pl.col("patient_id").is_in([*life.mistaken, "withdrawn/patient"])
    expected = generated_rows.filter(is_sound, week=FIRST_WEEK).drop(CRISIS_LABEL)
    assert_same(life.first.filter(is_sound), expected, people_in(generated, packed.lists))
    assert life.first[CRISIS_LABEL].is_null().all()


def test_a_series_of_loads_keeps_the_same_week_as_one_load(life, packed, generated):
    expected = read_kept_week(packed.warehouse, WEEKS[-1]).filter(pl.col("patient_id").str.starts_with("generated/"))
    assert_same(read_kept_week(life.warehouse, WEEKS[-1]), expected, people_in(generated, packed.lists))


def test_a_week_built_again_gains_late_rows_and_loses_withdrawn_ones(life, packed, generated, generated_rows):
    expected, is_mistaken = generated_rows.filter(week=FIRST_WEEK), pl.col("patient_id").is_in(life.mistaken)
    assert_same(read_kept_week(life.warehouse, FIRST_WEEK), expected, people_in(generated, packed.lists))
    for name in "contacts_ever", "referrals_ever":
        assert life.first.filter(is_mistaken)[name].sum() != expected.filter(is_mistaken)[name].sum()


def test_shuffled_files_give_the_same_features_in_every_week(life, packed, generated, generated_rows):
    assert_same(read_rows(life.warehouse), generated_rows, people_in(generated, packed.lists))


def test_an_earlier_week_is_kept_as_it_was_less_any_withdrawn_patient(life):
    assert "withdrawn/patient" in life.first["patient_id"]
    assert life.first_as_kept.drop(ADDED).equals(
        life.first.filter(pl.col("patient_id") != "withdrawn/patient").drop(ADDED)
    )


def test_an_analysts_view_and_grant_survive_rebuilds_and_an_added_column(life):
    with life.warehouse.connect() as connection:
        in_view = connection.value("select count(*) from analysts.ages")
        assert in_view == connection.value(f"select count({ADDED}) from features.scored_weeks") > 0
        assert connection.value("select has_table_privilege('public', 'features.scored_weeks', 'select')")


def test_a_view_on_what_is_rebuilt_refuses_the_build_and_is_not_dropped(life):
    assert "analysts.fragile" in life.refusal
    assert "features.scored_weeks" in life.refusal
    assert life.fragile_view == "analysts.fragile"
