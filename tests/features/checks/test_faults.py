"""Each fault is put into a trust whose last week was published, and must stop the next."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.features.build import build
from mhmodels.features.checks.check import check
from mhmodels.operations.weekly import score
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from tests.conftest import change, table

MONDAY = "date '2026-03-02'"
COPY_CONTACTS = """
    insert into raw.contacts (id, patient_id, occurred_at, recorded_at, last_recorded_at, kind, attendance, planned)
    select 'again-' || id, patient_id, occurred_at {shift}, recorded_at, last_recorded_at, kind, attendance, planned
    from raw.contacts where {rows}
"""


@pytest.fixture(scope="module")
def this_week(last_week_published, copy_of, trust, tmp_path_factory):
    warehouse, delta = copy_of(last_week_published), tmp_path_factory.mktemp("delta")
    trust.delta(trust.as_of - WEEK).write(delta)
    ingest(warehouse, delta)
    build(warehouse, trust.as_of)
    return warehouse


def findings(warehouse):
    with pytest.raises(Refusal) as refusal:
        check(warehouse)
    (latest,) = table(warehouse, "select findings from ops.checks order by check_id desc limit 1")
    assert all(name in str(refusal.value) for name in latest.findings)
    return latest.findings


def rebuilt(warehouse):
    change(warehouse, "update ops.builds set project_hash = 'outdated'")
    return warehouse


def test_with_no_fault_it_passes(this_week, copy_of):
    assert check(copy_of(this_week)).findings == {}


@pytest.mark.parametrize(
    ("fault", "finding", "words"),
    [
        (f"delete from raw.contacts where occurred_at >= {MONDAY} - 3", "source_stopped:contacts", "last 3 days: 0"),
        (f"delete from raw.crisis_events where recorded_at >= {MONDAY} - 3", "source_stopped:crisis_events", "-100%"),
        (
            f"delete from raw.notes where written_at::date between {MONDAY} - 21 and {MONDAY} - 15",
            "week_missing:notes",
            "week of 2026-02-09",
        ),
        (
            COPY_CONTACTS.format(shift="", rows=f"occurred_at >= {MONDAY} - 7"),
            "rows_doubled:contacts",
            "repeat another: 50",
        ),
        (COPY_CONTACTS.format(shift="", rows="true"), "rows_doubled:contacts", "repeat another: 50"),
        (
            COPY_CONTACTS.format(shift="+ interval '1 second'", rows=f"occurred_at >= {MONDAY} - 7"),
            "volume_jumped:contacts",
            "rows in the week",
        ),
        (
            f"update raw.contacts set kind = 'other' where kind = 'face_to_face' and occurred_at >= {MONDAY} - 7",
            "codes_changed:contacts",
            "kind = face_to_face",
        ),
        (
            f"update raw.contacts set attendance = null where attendance = 'dna' and occurred_at >= {MONDAY} - 28",
            "codes_changed:contacts",
            "attendance = dna",
        ),
        (
            f"update raw.contacts set attendance = null where occurred_at >= {MONDAY} - 7",
            "column_empty:contacts",
            "attendance",
        ),
        (f"update raw.notes set text = null where written_at >= {MONDAY} - 7", "column_empty:notes", "text"),
        (
            f"update ops.cutoffs set as_of = {MONDAY} - 7 where table_name = 'referrals'",
            "source_stale:referrals",
            ": 7",
        ),
        (
            f"update features.scored_weeks set weeks_since_crisis = 0 where week = {MONDAY}",
            "invalid_rows",
            "weeks_since_crisis",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_in_a_feed_is_named_with_its_size(this_week, copy_of, fault, finding, words):
    warehouse = copy_of(this_week)
    assert change(warehouse, fault)
    assert words in findings(warehouse)[finding]


def test_faults_that_reach_all_of_history_show_against_the_last_check_and_the_champion(this_week, copy_of):
    warehouse = copy_of(this_week)
    query = f"select team from derived.caseloads where week = {MONDAY} group by 1 order by count(*) desc, 1 limit 2"
    (gone,), (silent,) = table(warehouse, query)
    change(
        warehouse,
        f"""
        delete from raw.contacts where occurred_at >= {MONDAY} - 7
            and patient_id in (select patient_id from derived.caseloads where week = {MONDAY} and team = %s)
    """,
        silent,
    )
    change(warehouse, "delete from raw.referrals where team = %s", gone)
    change(warehouse, "update raw.patients set birth_date = null")
    change(warehouse, "update raw.wellbeing_assessments set emotional = 10 * emotional")
    change(warehouse, "delete from raw.crisis_events where patient_id like '%0' or patient_id like '%1'")
    found = findings(rebuilt(warehouse))
    assert "caseload: 0" in found[f"team_missing:{gone}"]
    assert "with a contact" in found[f"team_missing:{silent}"]
    assert "against the last accepted check" in found["cohort_jumped:patients"]
    assert "age_years, against the champion's training data: 0" in found["features_shifted:patients"]
    assert "mean of wellbeing" in found["features_shifted:wellbeing_assessments"]


def test_a_failed_check_keeps_the_last_list_until_it_is_waived_for_that_week(this_week, copy_of, command, trust):
    warehouse = copy_of(this_week)
    change(warehouse, f"update raw.notes set text = null where written_at >= {MONDAY} - 7")
    before = table(warehouse, "select * from risk.crisis_list")
    refused = command(warehouse, "score")
    assert refused.returncode == 1
    assert "--waive column_empty:notes" in refused.stderr
    assert not [patient for patient in trust.tables["patients"]["patient_id"] if patient in refused.stderr]
    assert table(warehouse, "select * from risk.crisis_list") == before

    with pytest.raises(Refusal, match="go together"):
        check(warehouse, waive=["column_empty:notes"])
    with pytest.raises(Refusal, match="not a failed check"):
        check(warehouse, waive=["column_empty:contacts"], reason="wrong name")
    check(warehouse, waive=["column_empty:notes"], reason="Text is withheld this week")
    score(warehouse)
    assert table(warehouse, "select status, waivers from risk.runs order by run_id") == [
        ("published", None),
        ("failed", None),
        ("published", "column_empty:notes: Text is withheld this week"),
    ]
    assert table(warehouse, "select week from ops.waivers") == [(trust.as_of,)]


def test_a_fault_in_one_record_is_listed_and_stops_nothing(this_week, copy_of):
    warehouse = copy_of(this_week)
    lately = f"occurred_at > {MONDAY} - 200"
    query = f"select patient_id from raw.contacts where {lately} group by 1 order by count(*) desc, 1 limit 1"
    ((patient,),) = table(warehouse, query)
    change(
        warehouse,
        f"insert into raw.admissions (id, patient_id, admitted_at) values ('left open', %s, {MONDAY} - 300)",
        patient,
    )
    assert "open_admission_with_community_contacts" in describe(check(warehouse))
    listed = table(warehouse, "select fault, patient_id from ops.record_faults where id = 'left open'")
    assert ("open_admission_with_community_contacts", patient) in listed


def test_a_broken_row_is_counted_and_never_quoted(this_week, copy_of, caplog, capfd):
    warehouse = copy_of(this_week)
    change(
        warehouse,
        "update features.scored_weeks set patient_id = 'canary', bed_days_12w = 31415 where (week, patient_id) = "
        f"({MONDAY}, (select min(patient_id) from features.scored_weeks where week = {MONDAY}))",
    )
    with caplog.at_level("DEBUG"), pytest.raises(Refusal, match="1 rows fail") as refusal:
        check(warehouse)
    said = str(
        [refusal.value, caplog.messages, capfd.readouterr(), table(warehouse, "select findings from ops.checks")]
    )
    assert "canary" not in said
    assert not re.search(r"\b31415\b", said)


def test_rows_that_come_after_the_monday_pass_its_checks_only_if_its_features_get_them(
    last_week_published, copy_of, trust, tmp_path
):
    warehouse, delta = copy_of(last_week_published), trust.delta(trust.as_of - WEEK)
    delta.write(tmp_path)
    (tmp_path / "contacts.csv").unlink()
    ingest(warehouse, tmp_path)
    delta.write(tmp_path)
    tuesday = LoadOptions(as_of=trust.as_of + timedelta(days=1), allow=["dates"])
    ingest(warehouse, tmp_path, tuesday)
    seen = f"select sum(contacts_1w) from features.scored_weeks where week = {MONDAY}"
    assert "source_stopped:contacts" in findings(warehouse)
    ((without,),) = table(warehouse, seen)
    ingest(warehouse, tmp_path, replace(tuesday, restate=True))
    assert check(warehouse).findings == {}
    assert table(warehouse, seen)[0][0] > 10 * without
