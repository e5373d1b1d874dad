import openpyxl
import pytest
from psycopg2.extensions import parse_dsn

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.models.classifier_training.notes import TrainingOptions, from_warehouse
from mhmodels.models.classifier_training.train import train_notes, use_classifier
from mhmodels.reports.coding.score import score_notes
from mhmodels.store import Warehouse
from mhmodels.store.cluster import ADMIN
from mhmodels.store.registry import ModelKind, list_models
from tests.conftest import change, table


@pytest.fixture(scope="module")
def audited(last_week_published, copy_of):
    """A psychotic disorder is taken off one patient's record, and bipolar disorder is put on it."""
    warehouse = copy_of(last_week_published, quote_notes=True)
    with pytest.raises(Refusal, match="notes train"):
        score_notes(warehouse)
    assert "in use is now lr" in describe(train_notes(warehouse, ["keyword", "lr"], TrainingOptions()))
    score_notes(warehouse)
    ((patient,),) = table(
        warehouse,
        "select patient_id from risk.diagnosis_suggestions where diagnosis_group = 'psychotic' and is_coded "
        "and notes_read > 5 order by probability desc limit 1",
    )
    change(warehouse, "update raw.diagnoses set code = 'F502', system = null where patient_id = %s", patient)
    change(
        warehouse,
        "insert into raw.diagnoses (patient_id, diagnosed_at, code) values (%s, '2020-01-01', 'F603')",
        patient,
    )
    diagnoses = table(warehouse, "select * from raw.diagnoses order by 1, 2, 3")
    assert describe(score_notes(warehouse)).startswith("Scored 0 new notes")
    assert table(warehouse, "select * from raw.diagnoses order by 1, 2, 3") == diagnoses
    return warehouse, patient


def test_the_labelled_notes_are_distinct_and_carry_the_groups_current_on_their_day(last_week_published, copy_of):
    warehouse = copy_of(last_week_published)
    patients = table(
        warehouse, "select patient_id from raw.patients where not opted_out and merged_into is null limit 1"
    )
    change(
        warehouse,
        """
        delete from raw.diagnoses where patient_id = %s;
        insert into raw.diagnoses (patient_id, diagnosed_at, ended_at, code, system) values
            (%s, '2025-01-01', '2025-02-01', 'F410', null), (%s, '2025-01-20', null, '29620', 'icd9'),
            (%s, '2025-03-01', null, 'F840', null), (%s, '2024-01-01', null, 'E119', null);
        insert into raw.notes (patient_id, written_at, text, restricted)
        select %s, day::date, 'Ours ' || word, true from (values ('2024-06-01', 'none'), ('2025-01-10', 'one'),
            ('2025-01-11', 'one'), ('2025-01-25', 'two'), ('2025-03-01', 'later')) as notes (day, word)
        """,
        *[patients[0].patient_id] * 6,
    )
    splits = from_warehouse(warehouse).splits
    notes = splits.train.joined(splits.validation).joined(splits.test)
    assert len(set(notes.texts)) == len(notes) > 1000
    ours = {
        text: [name for name, has in zip(notes.names, labels, strict=True) if has]
        for text, labels in zip(notes.texts, notes.labels, strict=True)
        if text.startswith("Ours")
    }
    assert ours == {
        "Ours one": ["ptsd_ocd_panic"],
        "Ours two": ["ptsd_ocd_panic", "unipolar_depression"],
        "Ours later": ["other", "unipolar_depression"],
    }
    assert set(notes.patients).isdisjoint(
        row[0] for row in table(warehouse, "select patient_id from raw.patients where opted_out")
    )
    restricted = {row.text for row in table(warehouse, "select text from raw.notes where restricted")}
    assert not restricted.isdisjoint(splits.test.texts)
    assert restricted.isdisjoint(from_warehouse(warehouse, quotable_test=True).splits.test.texts)


def test_the_audit_finds_a_missing_code_and_one_with_no_support(audited):
    warehouse, patient = audited
    found = {
        row.diagnosis_group: row
        for row in table(warehouse, "select * from coding.audit where patient_id = %s", patient)
    }
    assert (found["psychotic"].finding, found["cluster_b_personality"].finding) == ("likely_missing", "no_support")
    assert not table(
        warehouse,
        """
        select patient_id from coding.audit where sentence is null != (text_hash is null)
        or text_hash is not null and not exists (
            select from raw.notes where notes.text_hash = audit.text_hash::uuid and written_at::date = written_on
                and restricted is not true and strpos(text, sentence) > 0
        )
        """,
    )
    sheet = openpyxl.load_workbook(warehouse.settings.home / "coding" / "audit.xlsx")["Likely missing"]
    assert found["psychotic"].sentence in [row[-2] for row in sheet.iter_rows(values_only=True) if row[-1] == patient]


def test_only_new_notes_are_scored_and_a_worse_classifier_is_not_used(audited, copy_of):
    warehouse, patient = copy_of(audited[0]), audited[1]
    change(warehouse, "insert into raw.notes (patient_id, written_at, text) values (%s, '2026-02-22', 'New.')", patient)
    assert describe(score_notes(warehouse)).startswith("Scored 1 new notes")
    assert not table(warehouse, "select sentence from coding.audit where sentence is not null")
    assert "in use stays" in describe(train_notes(warehouse, ["keyword"], TrainingOptions(sample=True)))
    use_classifier(warehouse, "keyword")
    assert "* keyword-" in describe(list_models(warehouse, ModelKind.NOTES))


def test_a_grant_on_schema_risk_does_not_open_the_suggestions(audited, cluster):
    as_admin = Warehouse(audited[0].settings, cluster.dsn(parse_dsn(audited[0].dsn)["dbname"], ADMIN))
    count = "set role analyst; select count(*) from risk.diagnosis_suggestions"
    with as_admin.connect() as connection:
        connection.execute("create role analyst; grant usage on schema risk to analyst")
        connection.execute("grant select on all tables in schema risk to analyst")
        assert connection.value(count) == 0
        connection.execute("reset role; grant usage on schema coding to analyst")
        assert connection.value(count) > 1000
