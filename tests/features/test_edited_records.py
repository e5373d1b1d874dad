"""A series of loads, with a build after each, between which records are edited, withdrawn and sent late."""

from datetime import timedelta
from itertools import pairwise
from types import SimpleNamespace

import polars as pl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core.weeks import monday_of
from mhmodels.features.build import build, choose_week
from mhmodels.features.catalogue import CRISIS_LABEL, features
from mhmodels.features.dbt import DbtProject
from mhmodels.features.read import TRAINABLE_ROWS
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import Guard, LoadOptions
from mhmodels.store import builds
from tests.conftest import table
from tests.features.comparing import KEYS, assert_same, read_kept_week, read_rows, read_stored
from tests.features.edited import CUTOFFS, draw_states
from tests.features.extracts import changes, lines_of, write_extract
from tests.features.generated import WEEKS
from tests.features.own_data import ADDED, with_own_features
from tests.features.reference.code_lists import CodeLists
from tests.features.reference.people import people_in
from tests.features.reference.table import reference_rows
from tests.features.reference.versions import with_versions


def stored_rows(warehouse):
    return sum(pl.read_parquet(bytes(row.parquet)).height for row in table(warehouse, "table derived.computed_weeks"))


@pytest.fixture(scope="module")
def series(new_warehouse, tmp_path_factory, trusts):
    """Deltas and whole states take turns."""
    warehouse, lists = with_own_features(new_warehouse()), CodeLists()
    seen = SimpleNamespace(
        states=draw_states([record for records in trusts[:70] for record in records]), rows=[], stored=[]
    )
    files = list(map(lines_of, seen.states))
    for number, cutoff in enumerate(CUTOFFS):
        is_delta = number % 2 == 1
        sent = changes(files[number - 1], files[number]) if is_delta else files[number]
        folder = write_extract(sent, tmp_path_factory.mktemp("load"))
        report = ingest(warehouse, folder, LoadOptions(as_of=cutoff, delta=is_delta, allow=list(Guard)))
        assert not any(table.rejected for table in report.tables), describe(report)
        build(warehouse, choose_week(warehouse))
        seen.rows.append(read_rows(warehouse))
        seen.stored.append(read_stored(warehouse))
    seen.kept = [read_kept_week(warehouse, monday_of(cutoff)) for cutoff in CUTOFFS]
    seen.warehouse, seen.people = warehouse, people_in(with_versions(seen.states, CUTOFFS), lists)
    return seen


def test_every_cell_equals_the_reference(series):
    assert_same(series.rows[-1], reference_rows(series.people, WEEKS, CUTOFFS[-1], CodeLists(), ADDED), series.people)


def test_a_later_load_changes_no_earlier_week(series):
    for (before, after), cutoff in zip(pairwise(series.rows), CUTOFFS, strict=False):
        assert_same(after.filter(pl.col("week") <= cutoff), before.drop(CRISIS_LABEL), series.people)


def test_the_edits_would_have_changed_most_features_of_earlier_weeks(series):
    weeks, lists = WEEKS[20:95:8], CodeLists()
    snapshot = reference_rows(people_in(series.states[-1], lists), weeks, CUTOFFS[-1], lists)
    both = series.rows[-1].join(snapshot, on=KEYS)
    differing = [name for name in features() if (both[name] - both[f"{name}_right"]).abs().gt(1e-3).any()]
    assert len(differing) > len(features()) / 2


def test_each_patient_week_is_computed_once_and_read_back_the_same(series):
    for stored, computed in zip(series.stored, series.rows, strict=True):
        assert_same(stored, computed, series.people)
    assert stored_rows(series.warehouse) == series.rows[-1].height


def rebuilt(warehouse):
    with warehouse.connect() as connection:
        builds.discard_build(connection)
    build(warehouse)
    return read_rows(warehouse)


def test_a_merge_a_parting_and_an_opt_out_reach_what_is_stored(series, copy_of, tmp_path):
    warehouse, scored = copy_of(series.warehouse), series.rows[-1]["patient_id"].unique().sort()
    parted = next(record for record in series.states[-1] if record.details["merged_into"] in scored)
    lines = [
        {"patient_id": scored[-2], "merged_into": scored[-1], "opted_out": False},
        {"patient_id": parted.patient_id, "merged_into": None, "opted_out": False},
        {"patient_id": scored[-3], "merged_into": None, "opted_out": True},
    ]
    options = LoadOptions(as_of=CUTOFFS[-1] + timedelta(days=1), delta=True, allow=list(Guard))
    ingest(warehouse, write_extract({"patients": lines}, tmp_path), options)
    build(warehouse)
    assert stored_rows(warehouse) == series.rows[-1].height
    trainable = read_stored(warehouse, TRAINABLE_ROWS, KEYS)
    assert scored[-3] not in trainable["patient_id"]
    assert not table(
        warehouse,
        "select from derived.history_episodes left join derived.cohort using (patient_key) where patient_id is null",
    )
    stored = read_stored(warehouse)
    assert scored[-2] not in stored["patient_id"]
    assert_same(stored, rebuilt(warehouse))


@pytest.mark.parametrize(
    ("options", "is_incremental"),
    [
        ({"as_of": CUTOFFS[-1] + timedelta(days=1)}, True),
        ({"as_of": CUTOFFS[-1] + timedelta(days=1), "restate": True}, False),
        ({"as_of": CUTOFFS[-1]}, False),
        ({"as_of": CUTOFFS[-2]}, False),
    ],
    ids=["a later load", "a restatement", "a load that mends the last", "an older load"],
)
def test_a_load_that_changes_the_past_discards_what_is_stored(series, copy_of, tmp_path, options, is_incremental):
    warehouse = copy_of(series.warehouse)
    line = {"id": "new", "patient_id": series.rows[-1]["patient_id"][0], "occurred_at": WEEKS[3]}
    ingest(
        warehouse, write_extract({"contacts": [line]}, tmp_path), LoadOptions(delta=True, allow=list(Guard), **options)
    )
    with warehouse.connect() as connection:
        assert builds.begin_build(connection, DbtProject(warehouse, connection).hash, {}, "[]") is is_incremental
        assert bool(connection.value("select count(*) from derived.computed_weeks")) is is_incremental
        assert not builds.begin_build(connection, DbtProject(warehouse, connection).hash, {}, "[]"), (
            "that build never finished"
        )


def test_a_changed_code_list_or_definition_discards_what_is_stored(series, copy_of):
    warehouse = copy_of(series.warehouse)
    (warehouse.settings.folder("seeds") / "wards.csv").write_text("ward,is_crisis\nsecure,false\n")
    with warehouse.connect() as connection:
        builds.begin_build(connection, DbtProject(warehouse, connection).hash, {}, "[]")
    assert stored_rows(warehouse) == 0


def test_building_week_by_week_equals_building_at_once(series, copy_of):
    at_once = rebuilt(copy_of(series.warehouse))
    assert_same(series.rows[-1], at_once, series.people)
    for kept, cutoff in zip(series.kept, CUTOFFS, strict=True):
        assert_same(kept.drop(CRISIS_LABEL), at_once.filter(week=monday_of(cutoff)).drop(CRISIS_LABEL), series.people)
