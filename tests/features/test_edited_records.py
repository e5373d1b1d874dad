"""A series of loads, with a build after each, between which records are edited, withdrawn and sent late."""

from itertools import pairwise
from types import SimpleNamespace

import polars as pl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core.weeks import monday_of
from mhmodels.features.build import build, choose_week
from mhmodels.features.catalogue import LABEL, features
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import Guard, LoadOptions
from mhmodels.store import builds
from tests.features.comparing import KEYS, assert_same, read_kept_week, read_rows
from tests.features.edited import CUTOFFS, draw_states
from tests.features.extracts import changes, lines_of, write_extract
from tests.features.generated import WEEKS
from tests.features.reference.code_lists import CodeLists
from tests.features.reference.people import people_in
from tests.features.reference.table import reference_rows
from tests.features.reference.versions import with_versions


@pytest.fixture(scope="module")
def series(new_warehouse, tmp_path_factory, trusts):
    """Deltas and whole states take turns."""
    warehouse, lists = new_warehouse(), CodeLists()
    seen = SimpleNamespace(states=draw_states([record for records in trusts[:70] for record in records]), rows=[])
    files = list(map(lines_of, seen.states))
    for number, cutoff in enumerate(CUTOFFS):
        is_delta = number % 2 == 1
        sent = changes(files[number - 1], files[number]) if is_delta else files[number]
        folder = write_extract(sent, tmp_path_factory.mktemp("load"))
        report = ingest(warehouse, folder, LoadOptions(as_of=cutoff, delta=is_delta, allow=list(Guard)))
        assert not any(table.rejected for table in report.tables), describe(report)
        build(warehouse, choose_week(warehouse))
        seen.rows.append(read_rows(warehouse))
    seen.kept = [read_kept_week(warehouse, monday_of(cutoff)) for cutoff in CUTOFFS]
    seen.warehouse, seen.people = warehouse, people_in(with_versions(seen.states, CUTOFFS), lists)
    return seen


def test_every_cell_equals_the_reference(series):
    assert_same(series.rows[-1], reference_rows(series.people, WEEKS, CUTOFFS[-1], CodeLists()), series.people)


def test_a_later_load_changes_no_earlier_week(series):
    for (before, after), cutoff in zip(pairwise(series.rows), CUTOFFS, strict=False):
        assert_same(after.filter(pl.col("week") <= cutoff), before.drop(LABEL), series.people)


def test_the_edits_would_have_changed_most_features_of_earlier_weeks(series):
    weeks, lists = WEEKS[20:95:8], CodeLists()
    snapshot = reference_rows(people_in(series.states[-1], lists), weeks, CUTOFFS[-1], lists)
    both = series.rows[-1].join(snapshot, on=KEYS)
    differing = [name for name in features() if (both[name] - both[f"{name}_right"]).abs().gt(1e-3).any()]
    assert len(differing) > len(features()) / 2


def test_building_week_by_week_equals_building_at_once(series):
    with series.warehouse.connect() as connection:
        builds.discard_build(connection)
    build(series.warehouse)
    at_once = read_rows(series.warehouse)
    assert_same(series.rows[-1], at_once, series.people)
    for kept, cutoff in zip(series.kept, CUTOFFS, strict=True):
        assert_same(kept.drop(LABEL), at_once.filter(week=monday_of(cutoff)).drop(LABEL), series.people)
