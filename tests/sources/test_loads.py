import json
from datetime import date, timedelta

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.simulate import simulate
from mhmodels.sources.ingest import ingest
from tests.conftest import change

CUTOFFS = "table_name, as_of from ops.cutoffs order by 1"


def contacts(old=0, recent=0, bad_old=0, bad_recent=0):
    groups = {"o": (old, "A,2024-01-01"), "r": (recent, "A,2025-02-20")}
    groups |= {"x": (bad_old, "Z,2024-01-01"), "y": (bad_recent, "Z,2025-02-20")}
    rows = (f"{name}{number},{row}\n" for name, (count, row) in groups.items() for number in range(count))
    return "id,patient_id,occurred_at\n" + "".join(rows)


def test_the_same_data_and_cutoff_make_no_new_load(store):
    files = {"patients": "patient_id\nA\n", "crisis_events": "patient_id,occurred_at\nA,2025-01-06\n"}
    first = store.load(files)
    again = store.load(files)
    resaved = store.load(files | {"crisis_events": "Patient ID;Occurred At\nA;06/01/2025\n"})
    assert [(report.load_id, report.changed) for report in (again, resaved)] == [(first.load_id, False)] * 2
    assert store.load(files, as_of=date(2025, 3, 10)).load_id > first.load_id


def test_a_table_with_no_file_keeps_its_cutoff_unless_the_load_is_a_delta(store):
    store.load(contacts=contacts(1))
    report = store.load(contacts=contacts(2), as_of=date(2025, 3, 10))
    assert store.select(CUTOFFS) == [
        ("contacts", "2025-03-10"),
        ("crisis_events", "2025-03-03"),
        ("patients", "2025-03-03"),
    ]
    assert "keep their cut-off: crisis_events 2025-03-03, patients 2025-03-03." in describe(report)
    store.load({"manifest.json": '{"as_of": "2025-03-17", "delta": true}'}, contacts=contacts(recent=1), as_of=None)
    assert {cutoff for _, cutoff in store.select(CUTOFFS)} == {"2025-03-17"}
    assert store.select("id from raw.contacts order by 1") == ["o0", "o1", "r0"]


def test_the_guessed_cutoff_ignores_the_future_and_never_passes_today(store):
    today = store.warehouse.settings.today()
    events = f"patient_id,occurred_at\nA,2025-01-06 23:59\nA,{today + timedelta(days=9)}\n"
    report = store.load(crisis_events=events, admissions="patient_id,admitted_at\nA,2025-01-08\n", as_of=None)
    assert (report.as_of, "guessed" in describe(report)) == (date(2025, 1, 9), True)
    assert store.load(crisis_events=f"{events}A,{today}\n", as_of=None).as_of == today


def test_an_older_cutoff_is_refused_unless_allowed(store):
    store.load()
    message = store.refusal(contacts=contacts(1), as_of=date(2025, 3, 2))
    assert "2025-03-02, is older than the stored one, 2025-03-03" in message and "--allow older" in message
    assert "The guessed cut-off, 2025-01-07" in store.refusal(contacts=contacts(1), as_of=None)
    assert store.load(contacts=contacts(1), as_of=date(2025, 3, 2), allow=["older"]).changed


@pytest.mark.parametrize(
    ("stored", "given", "cause"),
    [
        ((10, 0), (5, 0), None),
        ((10, 0), (4, 0), "has 4 rows, and 10 are stored"),
        ((100, 0), (95, 0), None),
        ((100, 0), (90, 0), "lacks 10 stored rows of 1 patient"),
        ((100, 0), (89, 0), "has 89 rows, and 100 are stored"),
        ((200, 10), (220, 4), "has 4 rows dated in the 28 days before 2025-03-03, and 10 are stored"),
    ],
)
def test_a_file_that_shrinks(store, stored, given, cause):
    store.load(contacts=contacts(*stored))
    if cause:
        assert cause in store.refusal(contacts=contacts(*given))
    store.load(contacts=contacts(*given), allow=["shrink", "ids"] if cause else [])
    assert store.select("count(*) from raw.contacts") == [sum(given)]


def test_rows_marked_deleted_are_no_shrinkage(store):
    store.load(contacts=contacts(10))
    store.load(contacts=contacts(10).replace("_at\n", "_at,deleted\n").replace("-01\n", "-01,yes\n"))
    assert store.select("count(*) from raw.contacts") == [0]


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ((2, 0, 1, 0), None),
        ((1, 0, 1, 0), "rejects in 1 of 2 rows"),
        ((20, 0, 5, 0), None),
        ((20, 0, 6, 0), "rejects in 6 of 26 rows"),
        ((500, 94, 6, 0), None),
        ((900, 94, 0, 6), "rejects in 6 of the 100 rows of its last 28 days"),
    ],
)
def test_a_file_with_many_rejects(store, counts, cause):
    if cause:
        message = store.refusal(contacts=contacts(*counts))
        assert cause in message and "column patient_id: names no known patient" in message
    store.load(contacts=contacts(*counts), allow=["rejects"] if cause else [])
    assert store.select("count(*) from raw.contacts") == [sum(counts[:2])]
    assert store.select("count(*) from ops.rejects") == [sum(counts[2:])]


def test_a_rejected_row_keeps_its_stored_version(store):
    store.load(contacts=contacts(5), patients="patient_id,died_at\nA,\nB,2020-01-01\nC,\n")
    broken = contacts(5).replace("o1,A,2024-01-01", "o1,A,soon").replace("o2,A,2024-01-01", "o2,A")
    store.load(contacts=broken, patients="patient_id,died_at\nA,\nB,last year\nC,\n")
    assert store.select("occurred_at from raw.contacts") == ["2024-01-01"] * 5
    assert store.select("died_at from raw.patients where patient_id = 'B'") == ["2020-01-01"]
    assert store.select("file, line, column_name, cause from ops.rejects order by 1, 2") == [
        ("contacts.csv", 3, "occurred_at", "not a date"),
        ("contacts.csv", 4, None, "the row has too few cells"),
        ("patients.csv", 3, "died_at", "not a date"),
    ]


def test_nothing_of_a_bad_cell_or_a_stray_column_is_printed_or_stored(store):
    rows = "A,2025-01-01,CANARY,CANARY\nCANARY,2025-01-02,,\nA,CANARY,,\n"
    file = "patient_id,occurred_at,kind,Full Name\0\n" + rows
    message = store.refusal(contacts=file)
    report = describe(store.load(contacts=file, allow=["rejects"]))
    stored = store.everything(["raw.contacts", "ops.rejects", "ops.loads"])
    assert "canary" not in f"{message}{report}{stored}".lower()
    assert "not stored: contacts.csv (Full Name)" in report
    assert "contacts.csv, line 2, column kind: not one of the known categories (1 cell emptied)" in report
    assert store.select("kind from raw.contacts") == [None]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.csv": "", "Notes.txt": ""}, "Notes.txt and notes.csv are files for one table"),
        ({"notes.xls": ""}, "notes.xls is not in a form that can be read"),
        ({"manifest.json": '{"format": "hl7"}'}, "no format hl7"),
        ({"manifest.json": '{"mapping": "ours.yaml"}'}, "ours.yaml is not a file"),
        ({"manifest.json": '{"as_of": "03/03/2025"}'}, "manifest.json: as_of"),
        ({"manifest.json": '{\n"as_of"}'}, "manifest.json, line 2: this is not JSON"),
        ({"manifest.json": '{"delta": true}', "contacts": "patient_id,occurred_at\n"}, "has no column id"),
    ],
)
def test_a_folder_that_is_refused(store, files, cause):
    assert cause in store.refusal(files)


def test_a_first_load_needs_patients_and_crises(store):
    with pytest.raises(Refusal, match="A first load needs"):
        ingest(store.warehouse, store.write({"patients": "patient_id\nA\n"}))


def test_simulated_and_real_loads_are_never_mixed(store):
    store.load()
    message = store.refusal({"manifest.json": json.dumps({"simulated": True})}, contacts=contacts(1))
    assert "holds real data, and the extract is simulated" in message


def test_a_simulated_trust_loads_alike_in_steps_and_at_once(store, tmp_path):
    trust = simulate(60, 1)
    first, second = trust.as_of - timedelta(weeks=30), trust.as_of - timedelta(weeks=15)
    for step in (trust.as_it_stood(first), trust.as_it_stood(second), trust.delta(second)):
        step.write(tmp_path)
        assert not any(table.rejected for table in ingest(store.warehouse, tmp_path).tables)
    change(store.warehouse, "update raw.patients set known_from = null")  # only a series of loads can know this
    in_steps = store.everything()
    trust.write(tmp_path, file_format="parquet")
    assert not ingest(store.warehouse, tmp_path).changed
    ingest(store.empty().warehouse, tmp_path)
    assert store.everything() == in_steps
    assert store.select("count(*) from raw.notes") == [trust.tables["notes"]["id"].n_unique()]


def test_the_command_prints_the_report_or_the_cause(store, command):
    store.load()
    folder = store.write({"contacts": contacts(1, 0, 1)})
    refused = command(store.warehouse, "ingest", folder, "--as-of", "2025-03-10", "--delta")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "contacts.csv, line 3, column patient_id" in refused.stderr and "Traceback" not in refused.stderr
    loaded = command(store.warehouse, "ingest", folder, "--as-of", "2025-03-10", "--delta", "--allow", "rejects")
    assert (loaded.returncode, "(delta), cut-off 2025-03-10." in loaded.stdout) == (0, True)


def test_an_event_takes_any_code_and_a_number_and_needs_the_code(store):
    rows = ["Mood/PHQ-9;12,5", "58214004;0,125", "rx:sertraline;", "lab;1,250", "lab;1e40", "lab;<5", ";3"]
    events = "patient_id;occurred_at;code;value\n" + "".join(
        f"A;2025-01-{day + 13};{row}\n" for day, row in enumerate(rows)
    )
    (report,) = (each for each in store.load(events=events, allow=["rejects"]).tables if each.table == "events")
    assert store.select("code, value from raw.events order by occurred_at") == [
        ("Mood/PHQ-9", 12.5),
        ("58214004", 0.125),
        ("rx:sertraline", None),
        *[("lab", None)] * 3,
    ]
    assert {(each.column, each.cause, each.rows) for each in report.rejects} == {
        ("value", "not a number", 3),
        ("code", "empty", 1),
    }
    assert "has no column code" in store.refusal(events="patient_id,occurred_at\nA,2025-01-13\n")
