from datetime import datetime

import polars as pl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.inspection.guesses import guess_format
from mhmodels.sources.readers.folder import list_files


def shard(*rows):
    schema = {"subject_id": pl.Int64, "time": pl.Datetime("us"), "code": pl.String, "numeric_value": pl.Float32}
    typed = [
        (subject, day and datetime.fromisoformat(day), code, *(value or [None])) for subject, day, code, *value in rows
    ]
    return pl.DataFrame(typed, schema, orient="row").write_parquet


FILES = {
    "data/train/0.parquet": shard(
        (1, None, "GENDER//F"),
        (1, None, "EYE_COLOUR//green"),
        (1, "1980-02-01", "MEDS_BIRTH"),
        (1, "2024-01-20", "ED_REGISTRATION"),
        (1, "2024-01-21", "HOSPITAL_ADMISSION//URGENT//EMERGENCY ROOM"),
        (1, "2024-01-22", "LAB//50912//mg/dL", 1.1),
        (1, "2024-01-22", "LAB//viral load", 3e8),
        (1, "2024-01-25", "HOSPITAL_DISCHARGE//HOME"),
        (1, "2024-01-25", "DIAGNOSIS//ICD//10//F200"),
        (1, "2024-06-01", "HOSPITAL_ADMISSION//ELECTIVE"),
    ),
    "data/held_out/0.parquet": shard((2, "2020-01-01", "ICD9CM/295.3"), (2, "2024-05-01", "MEDS_DEATH")),
    "metadata/codes.parquet": pl.DataFrame(
        {"code": ["LAB//50912//mg/dL"], "description": ["Creatinine"]}
    ).write_parquet,
}


def test_a_dataset_gives_patients_crises_diagnoses_and_events(store):
    said = describe(store.ingest(FILES, format="meds"))
    assert store.select("patient_id, sex, birth_date, died_at from raw.patients order by 1") == [
        ("1", "female", "1980-02-01", None),
        ("2", None, None, "2024-05-01"),
    ]
    assert store.select("occurred_at from raw.crisis_events") == ["2024-01-20"]
    assert store.select("admitted_at, discharged_at, planned from raw.admissions order by 1") == [
        ("2024-01-21", "2024-01-25", False),
        ("2024-06-01", None, True),
    ]
    assert store.select("code, system from raw.diagnoses order by 1") == [("2953", "icd9"), ("F200", "icd10")]
    assert store.select("code, value, name from raw.events left join raw.event_codes using (code) order by 1") == [
        ("ED_REGISTRATION", None, None),
        ("LAB//50912//mg/dL", 1.1, "Creatinine"),
        ("LAB//viral load", 3e8, None),
    ]
    assert "(with no time) 1" in said
    folder = store.write(FILES)
    assert guess_format(folder, list_files(folder)) == "meds"


def test_a_mapping_says_what_a_crisis_is(store, tmp_path):
    (mapping := tmp_path / "ours.yml").write_text(
        "format: meds\ntables:\n  crisis_events:\n    file: MEDS events with codes\n"
        "    where: {code: LAB//viral load}\n    columns: {patient_id: subject_id, occurred_at: time}\n"
    )
    store.ingest(FILES, mapping=mapping)
    assert store.select("occurred_at from raw.crisis_events") == ["2024-01-22"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"patients": "patient_id\n1\n"}, "has no Parquet file under data/"),
        ({"data/0.parquet": b"PAR1"}, "truncated, damaged or not a Parquet file"),
        ({"data/0.parquet": shard((None, "2024-01-01", "Canary"))}, "row 1, column patient_id: empty"),
        ({"data/0.parquet": pl.DataFrame({"subject_id": ["Canary"], "code": ["x"]}).write_parquet}, "is not as MEDS"),
    ],
)
def test_a_faulty_dataset_is_refused(store, files, cause):
    with pytest.raises(Refusal, match=cause) as refused:
        store.ingest(files, format="meds")
    assert "Canary" not in str(refused.value)
