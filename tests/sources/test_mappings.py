import json
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from tests.sources.conftest import CUTOFF, EVERYTHING

EXPORT = {
    "Clients.csv": "ClientID,Surname,DOB,Gender,Line\n007,Canary,01/02/1980,F,1\n8,Canary,,U,2\n9,Canary,,X,3\n",
    "Crisis Activity 2024.csv": """
        Export of activity
        ActivityID;ClientID;ActivityDate;ActivityTime;Service;Outcome
        1;007;06/01/2024 00:00:00;1900-01-01 23:30:00;CRHT;01
        2;007;07/01/2024;;cmht;3
    """,
    "Crisis Activity 2025.csv": """
        ActivityID,ClientID,ActivityDate,ActivityTime,Service,Outcome
        3,8,07/01/2025,9:05 PM,CMHT,77
        4,8,08/01/2025,10:00,Chaplain,1
        5,8,09/01/2025,25:00,CMHT,1
        6,9,09/01/2025,10:00,CMHT,1
        7,9,10/01/2025,10:00,CMHT,1
    """,
    "crisis_plans.csv": "patient_id,updated_at\n9,2025-01-01\n",
}
MAPPING = """
    tables:
      patients:
        file: clients
        columns:
          patient_id: Client ID
          birth_date: DOB
          display_id: {from: Line, prefix: H}
          sex: {from: Gender, values: {F: female, M: male, U: ""}}
      crisis_events:
        file: Crisis Activity *
        where: {Service: [CRHT, Liaison]}
        columns: &activity
          id: ActivityID
          patient_id: ClientID
          occurred_at: {from: ActivityDate, time: ActivityTime}
      contacts:
        file: Crisis Activity *
        where: {Service: CMHT}
        columns:
          id: ActivityID
          patient_id: ClientID
          occurred_at: {from: ActivityDate, time: ActivityTime}
          attendance: {from: Outcome, values: {1: attended, 03: dna}}
          kind: {value: Face to face}
"""


def mapped(mapping=MAPPING, **files):
    return {**EXPORT, **files, "ours.yml": mapping, "manifest.json": json.dumps({"mapping": "ours.yml"})}


def load(store, files, **options):
    return ingest(store.warehouse, store.write(files), LoadOptions(as_of=CUTOFF, **options))


def test_a_mapping_names_files_columns_and_codes_and_nothing_goes_in_silence(store):
    said = describe(load(store, mapped()))
    assert store.select("patient_id, birth_date, sex, display_id from raw.patients order by 1") == [
        ("007", "1980-02-01", "female", "H1"),
        ("8", None, None, "H2"),
        ("9", None, None, "H3"),
    ]
    assert store.select("id, occurred_at from raw.crisis_events") == [("1", "2024-01-06 23:30:00")]
    assert store.select("occurred_at, attendance, kind from raw.contacts where id < '6' order by id") == [
        ("2024-01-07", "dna", "face_to_face"),
        ("2025-01-07 21:05:00", None, "face_to_face"),
    ]
    assert store.select("count(*) from raw.crisis_plans") == [1]
    assert store.select("file, line, column_name from ops.rejects order by 1, 2") == [
        ("Clients.csv", 4, "sex"),
        ("Crisis Activity 2025.csv", 2, "attendance"),
        ("Crisis Activity 2025.csv", 4, "occurred_at"),
    ]
    assert "Crisis Activity 2025.csv, line 2, column attendance: not one of the known categories" in said
    assert "no table's filter takes, not stored: Crisis Activity 2025.csv 1." in said
    assert "Clients.csv (Surname)" in said
    assert "Canary" not in said + str(store.everything(EVERYTHING))
    assert not load(store, mapped()).changed
    assert load(store, mapped(MAPPING.replace('U: ""', "U: other"))).changed


def test_a_mapping_can_name_an_encoding(store):
    mapping = "encoding: cp850\ntables: {}"
    files = {"ours.yml": mapping, "manifest.json": '{"mapping": "ours.yml"}'}
    store.load(files, teams="team,name\nT,Équipe\n".encode("cp850"))
    assert store.select("name from raw.teams") == ["Équipe"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("DOB", "Born", "Clients.csv, line 1: the header has no column Born"),
        ("file: clients", "file: people", "names the file people"),
        ("birth_date:", "born:", "patients has no column born"),
        ("M: male", "M: man", "patients.sex has no category man"),
        ("where: {Service: CMHT}", "when: {Service: CMHT}", "tables.contacts.when: a mapping has no such setting"),
        ("  contacts:", "  crisis_events:", "line 16: crisis_events is given twice"),
        ("{value: Face to face}", "{value: [", "ours.yml, line"),
        ("{from: Line, prefix: H}", "{sql: CAST(Surname AS INT)}", "rule for display_id fails"),
        ("{from: Line, prefix: H}", "{sql: 1 +}", "tables.patients.columns.display_id.sql"),
        (
            "    file: clients",
            "    file: clients\n        lookups: {file: Crisis A*, match: ClientID, take: Outcome}",
            "differing rows",
        ),
        ("tables:", "encoding: klingon\n    tables:", "not the name of an encoding"),
        ("tables:", "x: " + "[" * 50 + "\n    tables:", "limit of 20 levels"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_mapping_is_refused_with_its_cause(store, old, new, cause):
    assert old in MAPPING
    with pytest.raises(Refusal, match=cause) as refused:
        load(store, mapped(MAPPING.replace(old, new)))
    assert "Canary" not in str(refused.value)


def test_month_first_dates_are_refused_through_a_mapping_too(store):
    activity = EXPORT["Crisis Activity 2025.csv"].replace("10/01/2025", "01/31/2025")
    with pytest.raises(Refusal, match=r"Crisis Activity 2025\.csv, line 6: column occurred_at has a month-first"):
        load(store, mapped(**{"Crisis Activity 2025.csv": activity}))


@hypothesis_settings(max_examples=5)
@given(
    st.lists(
        st.tuples(st.sampled_from("ABC"), st.datetimes(datetime(1990, 1, 1), datetime(2030, 1, 1))),
        min_size=1,
        max_size=8,
    )
)
def test_a_date_and_time_apart_load_as_they_do_together(shared_store, events):
    store, mapping = shared_store, "tables: {contacts: {file: seen, columns: {occurred_at: {from: day, time: at}}}}"
    store.empty().load(contacts="patient_id,occurred_at\n" + "".join(f"{who},{when}\n" for who, when in events))
    together = store.everything(["raw.contacts"])
    apart = "patient_id,day,at\n" + "".join(f"{who},{when:%d/%m/%Y,%I:%M:%S %p}\n" for who, when in events)
    store.empty().load({"m.yml": mapping, "manifest.json": '{"mapping": "m.yml"}'}, seen=apart)
    assert store.everything(["raw.contacts"]) == together


def contacts_stamped(stamp):
    days = (date(2023, 1, 2) + timedelta(weeks=at) for at in range(100))
    return "id,patient_id,occurred_at,recorded_at\n" + "".join(f"{day},A,{day},{stamp(day)}\n" for day in days)


@pytest.mark.parametrize(
    ("stamp", "like"),
    [
        (lambda day: max(day, date(2024, 6, 1)), "a migration"),
        (lambda day: day + timedelta(200), "a last-changed stamp"),
    ],
)
def test_a_stamp_that_would_hide_the_history_is_refused_until_the_mapping_settles_it(store, stamp, like):
    assert f"like {like}" in store.refusal(contacts=contacts_stamped(stamp))
    for setting, stamped in ("columns: {recorded_at: ignore}", 0), ("confirm_recorded_at: true", 100):
        files = {
            "m.yml": f"tables: {{contacts: {{file: contacts, {setting}}}}}",
            "manifest.json": '{"mapping": "m.yml"}',
        }
        store.empty().load(files, contacts=contacts_stamped(stamp))
        assert store.select("count(*), count(recorded_at) as stamped from raw.contacts") == [(100, stamped)]


def test_a_delta_of_late_corrections_is_no_such_stamp(store):
    store.load(contacts=contacts_stamped(lambda day: day))
    store.load(contacts=contacts_stamped(lambda day: date(2025, 3, 1)), delta=True)
    assert store.select("count(*) from raw.contacts where recorded_at = occurred_at") == [100]


def test_mimic_as_published_equals_the_extract_made_from_it(store, shared):
    folder, tables = shared / "data" / "mimic-iv-demo", ["raw.admissions", "raw.crisis_events", "raw.diagnoses"]
    found = []
    for extract, mapping in ("extract", None), ("source", Path("mimic-iv-demo")):
        report = ingest(store.empty().warehouse, folder / extract, LoadOptions(as_of=CUTOFF, mapping=mapping))
        assert not any(table.rejected for table in report.tables)
        found.append(
            (
                store.everything(tables),
                store.select("patient_id, birth_date, sex, died_at from raw.patients order by 1"),
            )
        )
    assert found[0] == found[1]
