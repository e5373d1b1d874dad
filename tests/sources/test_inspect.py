from datetime import date
from pathlib import Path

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.ingest import ingest
from mhmodels.sources.inspection.inspect import inspect
from mhmodels.sources.mapping.schema import read_mapping
from mhmodels.sources.options import LoadOptions
from tests.sources.conftest import BASE, CUTOFF, EVERYTHING
from tests.sources.formats import test_fhir as fhir
from tests.sources.test_mappings import EXPORT, contacts_stamped, mapped


def inspected(store, files, out=None, **options):
    before = store.everything(EVERYTHING)
    said = describe(inspect(store.warehouse, folder := store.write(files), LoadOptions(**options), out))
    assert store.everything(EVERYTHING) == before
    assert "Canary" not in said
    return folder, said


def test_inspect_writes_a_starter_that_loads_a_trusts_own_export(store, tmp_path):
    folder, said = inspected(store, EXPORT, out=tmp_path / "starter.yml")
    assert "patients, from Clients.csv: 3 rows" in said
    assert "With the starter mapping, it would" in said
    starter = (tmp_path / "starter.yml").read_text()
    assert '# "X":' in starter
    assert "Canary" not in starter
    ingest(store.warehouse, folder, LoadOptions(as_of=CUTOFF, mapping=tmp_path / "starter.yml", allow=["rejects"]))
    assert store.select("birth_date, sex from raw.patients where patient_id = '007'") == [("1980-02-01", "female")]
    assert store.select("occurred_at from raw.crisis_events where id = '3'") == ["2025-01-07 21:05:00"]
    with pytest.raises(Refusal, match="is there already"):
        inspected(store, EXPORT, out=tmp_path / "starter.yml")


def test_inspect_gives_ranges_unknown_values_lateness_and_every_files_refusal(store):
    said = inspected(store, mapped())[1]
    for line in "5 rows, 2024-01-07 to 2025-01-10", "attendance: not one of the known categories, in 1 row: 77 (1)":
        assert line in said
    assert "It would load" in said

    referrals = "id,patient_id,referred_at,discharged_at,recorded_at\n"
    referrals += "".join(f"{at},A,2024-01-{at:02},2024-02-{at:02},2024-02-{at:02}\n" for at in range(1, 29))
    files = {
        "patients": "patient_id\nA\n",
        "contacts": contacts_stamped(lambda day: max(day, date(2023, 6, 1))),
        "referrals": referrals,
        "admissions": "patient_id,admitted_at\nA,01/31/2024\n",
        "notes": 'patient_id,written_at,text\nA,2024-01-01,"Canary\n',
    }
    said = inspected(store, files)[1]
    for line in (
        "half within 0, 90% within",
        "like a migration",
        "so none would look open",
        "month-first",
        "a quote opens",
    ):
        assert line in said
    starter = read_mapping(Path(said.splitlines()[-1]))
    assert starter.tables["contacts"][0].columns["recorded_at"].value == ""


def loads_with_its_starter(store, folder, said, **options):
    assert "would load" in said
    return ingest(store.warehouse, folder, LoadOptions(mapping=Path(said.splitlines()[-1]), **options))


def test_one_file_of_stays_with_the_patients_details_gives_both_tables(store):
    export = """
        Spell: (local),Patient No,Surname,DOB,Gender,Marital,LSOA2011,Admitted,Discharged,Date of death,Note,Note
        1,7,Canary,01/02/1980,F,Married,E01000001,13/01/2024,20/01/2024,,,
        2,7,Canary,01/02/1980,F,Widowed,E01000001,13/06/2024,10/06/2024,,,
        3,8,Canary,,M,,E01000002,14/01/2024,15/01/2024,01/05/2024,,
        4,8,Canary,03/04/1950,M,,E01000002,14/01/2023,15/01/2023,,,
    """
    folder, said = inspected(store, {"export": export})
    assert "ends before it starts, in 1 row" in said
    loads_with_its_starter(store, folder, said)
    assert store.select("patient_id, birth_date, sex, marital_status, died_at from raw.patients order by 1") == [
        ("7", "1980-02-01", "female", "widowed", None),
        ("8", "1950-04-03", "male", None, "2024-05-01"),
    ]
    assert store.select("count(discharged_at), max(admitted_at) from raw.admissions") == [(4, "2024-06-13")]


def test_inspect_names_dates_whose_day_and_month_are_swapped(store):
    days = "".join(f"A,2024-{month:02}-{day:02}\n" for month in range(1, 13) for day in range(1, 9))
    said = inspected(store, BASE | {"contacts": f"patient_id,occurred_at\n{days}"})[1]
    assert "none of its 96 dates is after the 12th of its month. Are day and month swapped?" in said


def test_a_file_with_other_names_has_a_header_and_one_with_none_shows_no_cell(store):
    files = {
        "patients": "ClientID,DOB\nA,\n",
        "crisis_events": "ClientID,Date\nA,2024-01-01\n",
        "wards": "P000139,Canary,2024-01-01\n",
    }
    folder, said = inspected(store, files)
    assert "Canary" not in inspected(store, {"problems": "who,list\nA,Canary;b;c;d;e\n"})[1]
    assert "wards.csv: none of its first 50 lines is a row of column names" in said
    assert loads_with_its_starter(store, folder, said).tables[1].changes.added == 1


def test_a_stamp_is_judged_alike_in_one_file_or_several(store):
    header = "id,patient_id,referred_at,discharged_at,recorded_at\n"
    opened = "".join(f"{at},A,2024-01-{at:02},,2024-01-{at:02}\n" for at in range(1, 29))
    ended = "".join(f"{at},A,2024-01-{at:02},2024-02-{at:02},2024-02-{at:02}\n" for at in range(1, 29))
    migrated = contacts_stamped(lambda day: max(day, date(2024, 6, 1))).splitlines(keepends=True)
    several = {"referrals/1": header + opened, "referrals/2": header + ended}
    several |= {"contacts 2023": "".join(migrated[:86]), "contacts 2024": "".join(migrated[:1] + migrated[86:])}
    for files in {"referrals": header + opened + ended, "contacts": "".join(migrated)}, several:
        folder, said = inspected(store.empty(), BASE | files)
        assert [line for line in said.splitlines() if "suspect" in line] == [
            "  recorded_at is suspect: "
            "72% of the rows are stamped on 2024-06-01, long after their date, like a migration"
        ]
        loads_with_its_starter(store, folder, said)
        assert store.select("count(*), count(recorded_at) as stamped from raw.contacts") == [(100, 0)]


def test_ndjson_is_recognised_and_a_migrations_stamp_is_left_out(store):
    crises = [fhir.encounter(f"e{day}", "EMER", f"2023-01-{day:02}", updated="2025-01-01") for day in range(1, 29)]
    folder, said = inspected(store, {"1.ndjson": fhir.ndjson(fhir.PATIENT, *crises)})
    assert "read as with --format fhir" in said
    loads_with_its_starter(store, folder, said)
    assert store.select("count(*), count(recorded_at) as stamped from raw.crisis_events") == [(28, 0)]


@pytest.mark.parametrize(
    ("name", "question"),
    [
        *(
            (name, None)
            for name in ("mimic-iv-demo/extract", "colorectal-readmissions/extract", "omop-synthea", "fhir-synthea")
        ),
        ("mimic-iv-demo/source", "diagnoses_icd.csv looks like diagnoses, but which is its diagnosed_at?"),
        *((name, "give it to `mhmodels notes compare`") for name in ("codiesp", "hallmarks-of-cancer")),
        *((name, "Which file has the patients?") for name in ("mtsamples", "mhsds")),
    ],
)
def test_each_public_set_loads_with_its_starter_or_is_asked_about(store, shared, name, question):
    said = describe(inspect(store.warehouse, shared / "data" / name))
    assert question in said if question else loads_with_its_starter(store, shared / "data" / name, said).changed
