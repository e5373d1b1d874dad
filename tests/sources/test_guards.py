"""Extracts that read well and would give a wrong list. Each is refused, and its innocent twin loads."""

from datetime import date, timedelta

import polars as pl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from tests.conftest import table


def lines(header, row, count=40, **columns):
    """Each column is a function of the row's number."""
    cells = ({name: make(n) for name, make in columns.items()} for n in range(count))
    return header + "\n" + "".join(row.format(n=n, **each) + "\n" for n, each in enumerate(cells))


def day(n):
    return date(2024, 1, 1) + timedelta(n)


COLUMNS = {
    "died_at": ("patients", "patient_id", "P{n}", "2025-01-01", ""),
    "opted_out": ("patients", "patient_id", "P{n}", "yes", "no"),
    "display_id": ("patients", "patient_id", "P{n}", "H{n}", ""),
    "restricted": ("notes", "id,patient_id,written_at", "{n},P{n},2025-01-01", "yes", ""),
    "discharged_at": ("admissions", "id,patient_id,admitted_at", "{n},P{n},2025-01-01", "2025-01-09", ""),
    "ended_at": ("legal_statuses", "patient_id,started_at", "P{n},2025-01-01", "2025-01-09", ""),  # with no id
}


@pytest.mark.parametrize("column", COLUMNS)
def test_a_column_that_loses_its_values_is_refused_and_a_correction_loads(store, column):
    name, keys, row, filled, empty = COLUMNS[column]

    def extract(lost, heading=column):
        cell = {"cell": lambda n: (empty if n < lost else filled).format(n=n)}
        return {name: lines(f"{keys},{heading}", row + ",{cell}", **cell)}

    crisis = "patient_id,occurred_at\nP0,2024-01-01\n"
    store.load({"patients": lines("patient_id", "P{n}"), "crisis_events": crisis} | extract(0))
    assert f"has no column {column}, so 40 stored values would be lost" in store.refusal(extract(0, "renamed"))
    assert f"column {column}: 40 of the 40 stored values would be cleared" in store.refusal(extract(40))
    assert "--allow cleared" in store.refusal(extract(6), delta=keys != "patient_id,started_at")
    assert store.load(extract(2)).changed
    assert store.load(extract(40), allow=["cleared"]).changed


def test_every_death_of_a_small_trust_cannot_go_at_once(store):
    store.load(patients="patient_id,died_at\nA,\nB,2025-01-01\nC,2025-01-02\n")
    assert "2 of the 2 stored values" in store.refusal(patients="patient_id,died_at\nA,\nB,\nC,\n")


@pytest.mark.parametrize("respelt", ["7", "7.0", "0007", "ab-1", "AB 1"])
def test_one_id_that_a_spreadsheet_has_respelt_is_refused(store, respelt):
    store.load(patients="patient_id\nA\n007\nAB1\n")
    assert "1 new id would differ" in store.refusal(patients=f"patient_id,died_at\n{respelt},2025-03-01\n", delta=True)
    survivor = "007" if "7" in respelt else "AB1"
    assert store.load(patients=f"patient_id,merged_into\n{respelt},{survivor}\n70,\n", delta=True).changed


def test_patients_under_new_pseudonyms_are_refused_in_a_delta_and_in_a_whole_state(store):
    store.load(patients=lines("patient_id,display_id", "P{n},H{n}") + "A,\n")
    renamed = lines("patient_id,display_id", "Q{n},H{n}") + "A,\n"
    assert "40 of the 40 new patients have a stored patient's display_id" in store.refusal(patients=renamed, delta=True)
    assert "lacks 40 stored rows, and those patients would lose" in store.refusal(
        patients=lines("patient_id", "Q{n}") + "A\n"
    )


def test_rows_under_new_ids_are_refused_if_they_would_count_twice(store):
    def contacts(prefix):
        return lines("id,patient_id,occurred_at", prefix + "{n},A,{day}", day=day)

    store.load(contacts=contacts("old"))
    assert "40 of the 40 new rows are stored already" in store.refusal(contacts=contacts("new"), delta=True)
    store.load(contacts=contacts("new"))
    assert store.select("count(*) from raw.contacts") == [40]


def test_a_missing_site_is_refused_though_new_rows_make_up_the_count_and_old_rows_may_age_out(store):
    def crises(numbers):
        return "id,patient_id,occurred_at\n" + "".join(f"{n},P{n % 20},{day(n)}\n" for n in numbers)

    store.load(patients=lines("patient_id", "P{n}"), crisis_events=crises(range(200)))
    message = store.refusal(crisis_events=crises(n for n in range(215) if n % 20 != 7))
    assert "lacks 10 stored rows of 1 patient" in message and "--allow shrink" in message
    assert store.load(crisis_events=crises(range(10, 215))).changed


@pytest.mark.parametrize(("name", "more"), [("crisis_events", ""), ("contacts", "attended")])
def test_swapped_days_and_months_are_refused(store, name, more):
    swapped = {"own": lambda n: f"2024-{n % 12 + 1:02}-03", "entered": lambda n: f"2024-03-{n % 12 + 1:02}"}
    file = lines("id,patient_id,occurred_at,recorded_at,attendance", "{n},A,{own},{entered}," + more, 36, **swapped)
    assert "27 of the 36 new or changed rows are dated after their recorded_at" in store.refusal({name: file})


def test_appointments_are_rightly_dated_after_their_booking(store):
    booked = {"own": lambda n: day(n + 21), "entered": day, "outcome": lambda n: "attended" * (n % 2)}
    file = lines("id,patient_id,occurred_at,recorded_at,attendance", "{n},A,{own},{entered},{outcome}", 365, **booked)
    assert store.load(contacts=file, as_of=day(365)).changed


@pytest.mark.parametrize("mistyped", [0, 1])
def test_a_recorded_at_in_the_future_freezes_no_stay(store, mistyped):
    header, stamps = "id,patient_id,admitted_at,discharged_at,recorded_at\n", ["2025-01-02", "2025-01-10"]
    stamps[mistyped] = "2042-01-02"
    reports = [
        store.load(admissions=f"{header}1,A,2025-01-01,{end},{stamp}\n", delta=True, allow=["rejects"])
        for end, stamp in zip(("", "2025-01-09"), stamps, strict=True)
    ]
    assert store.select("discharged_at, end_recorded_at <= '2025-01-10' from raw.admissions") == [("2025-01-09", True)]
    assert "line 2, column recorded_at: in the future" in describe(reports[mistyped])


def test_a_death_in_2099_is_a_placeholder_and_a_nearer_one_is_refused_and_is_no_death_yet(store):
    report = store.load(patients="patient_id,died_at\nA,2099-01-01\nB,31/12/2999\nC,\n")
    assert (report.tables[0].placeholders, store.select("count(died_at) from raw.patients")) == (2, [0])
    typo = "patient_id,died_at\nA,2062-01-01\n"
    assert "column died_at: the date is in the future in 1 row" in store.refusal(patients=typo, delta=True)
    store.load(patients=typo, delta=True, allow=["dates"])
    assert store.select("ops.dead_patient_ids()") == []


@pytest.mark.parametrize("dead", "ABC")
def test_a_death_on_any_of_a_patients_records_counts_for_all(store, dead):
    links = {"A": "B", "B": "C", "C": "", "D": ""}
    rows = "".join(f"{each},{link},{'2025-01-01' * (each == dead)}\n" for each, link in links.items())
    store.load(patients="patient_id,merged_into,died_at\n" + rows)
    assert sorted(store.select("ops.dead_patient_ids()")) == ["A", "B", "C"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("loads", [[(0, 1)], [(1, 0)], [(0,), (1,)], [(1,), (0,)]])
def test_versions_keep_their_order_in_octobers_repeated_hour(store, loads, form):
    versions = pl.DataFrame(
        {"ward": ["acute", "picu"], "recorded_at": ["2024-10-27T01:50:00+01:00", "2024-10-27T01:10:00+00:00"]}
    ).with_columns(id=pl.lit("1"), patient_id=pl.lit("A"), admitted_at=pl.lit("2024-10-26"))
    if form == "parquet":
        versions = versions.with_columns(pl.col("recorded_at").str.to_datetime("%Y-%m-%dT%H:%M:%S%:z"))
    for chosen in loads:
        store.load({f"admissions.{form}": getattr(versions[list(chosen)], f"write_{form}")}, delta=True)
    assert store.select("ward, recorded_at from raw.admissions") == [("picu", "2024-10-27 01:50:00")]


def test_a_saturdays_extract_is_not_loaded_as_of_monday(last_week_published, copy_of, trust, tmp_path):
    warehouse, saturday = copy_of(last_week_published), trust.as_of - timedelta(2)
    trust.as_it_stood(saturday).delta(trust.as_of - WEEK).write(tmp_path)
    with pytest.raises(Refusal, match="happened after Friday 2026-02-27"):
        ingest(warehouse, tmp_path, LoadOptions(as_of=trust.as_of))
    assert ingest(warehouse, tmp_path).as_of == saturday


@pytest.mark.parametrize("weeks", [13, pytest.param(52, marks=pytest.mark.long)])
def test_clean_weeks_load_with_no_false_stop(warehouse, trust, tmp_path, weeks):
    """As deltas, with a whole state in every thirteenth week. The short form has Christmas."""
    for back in range(weeks, -1, -1):
        then = trust.as_it_stood(monday := trust.as_of - back * WEEK)
        (then.delta(monday - WEEK) if back % 13 else then).write(tmp_path / str(back), file_format="parquet")
        assert not any(each.rejected for each in ingest(warehouse, tmp_path / str(back)).tables)
    assert table(warehouse, "select count(*), max(as_of) from ops.loads") == [(weeks + 1, trust.as_of)]
