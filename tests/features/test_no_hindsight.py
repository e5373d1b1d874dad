"""Nothing from a week's Monday on may reach its features, or decide who is scored in it."""

from datetime import date

import polars as pl
import pytest

from mhmodels.core.weeks import WEEK
from mhmodels.features.build import current_build
from mhmodels.features.catalogue import CRISIS_LABEL
from mhmodels.sources.ingest import ingest
from tests.features.comparing import KEYS, assert_same, read_rows
from tests.features.reference.people import people_in


def _copied(packed, kind):
    """Each copy's row for its own week, under the id of its original."""
    condition = f"split_part(patient_id, '/', 1) = '{kind}' and split_part(patient_id, '/', 2) = week::text"
    rows = read_rows(packed.warehouse, condition)
    return rows.with_columns(patient_id=pl.col("patient_id").str.splitn("/", 3).struct[2])


@pytest.fixture(scope="module")
def originals(generated_rows, copies):
    parts = {tuple(record.patient_id.split("/", 2)[1:]) for record in copies}
    copied = pl.DataFrame([(name, date.fromisoformat(week)) for week, name in parts], KEYS, orient="row")
    return generated_rows.join(copied, on=KEYS, how="semi")


@pytest.mark.parametrize("kind", ["stood", "twin"], ids=["the extract as it stood", "a twin with another future"])
def test_a_week_of_the_full_extract_equals_that_of(packed, generated, originals, kind):
    copied = _copied(packed, kind)
    assert_same(copied, originals.drop(CRISIS_LABEL), people_in(generated, packed.lists))
    assert originals.height > 200
    assert originals["week"].n_unique() > 50
    # The label does use hindsight, which shows that the futures differ.
    assert not copied.sort(KEYS)[CRISIS_LABEL].equals(originals.sort(KEYS)[CRISIS_LABEL])


def test_a_weeks_features_stay_as_they_were_when_later_extracts_are_loaded(new_warehouse, trust, tmp_path):
    """The copies above share one cut-off and one load. Here each cut-off is real."""
    warehouse, then = new_warehouse(), trust.as_of - 10 * WEEK
    found = []
    for extract in trust.as_it_stood(then), trust:
        extract.write(tmp_path)
        ingest(warehouse, tmp_path)
        with current_build(warehouse):
            found.append(read_rows(warehouse, first=then - 12 * WEEK, last=then).drop(CRISIS_LABEL))
    assert found[0].height > 5000
    assert_same(*found)
