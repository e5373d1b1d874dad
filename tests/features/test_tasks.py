"""Each kind of task, against the reference, and the faults of a task's file."""

from datetime import date

import polars as pl
import pytest

from mhmodels.core import Refusal
from mhmodels.features.export import labelled_features
from tests.features.comparing import KEYS, assert_same, read_rows
from tests.features.generated import CUTOFF, WEEKS
from tests.features.reference.crises import is_scored, labels
from tests.features.reference.people import people_in
from tests.features.reference.table import sheet_of

_GENERATED = "starts_with(patient_id, 'generated/')"


def days_of(table, is_outcome):
    return lambda person: [fact.day for fact in person.known_before(date.max)[table] if is_outcome(fact.cells)]


def day_in(value):
    return [value] if value else []


TASKS = {
    "relapse": (None, "relapse", 4, lambda person: None),
    "admission_90d": (None, "caseload", 13, days_of("admissions", lambda cells: not cells["planned"])),
    "crisis_8w": ("outcome: Crisis\ncohort: RELAPSE\nhorizon_days: 56", "relapse", 8, lambda person: None),
    "death": ("outcome: death\nhorizon_days: 14", "caseload", 2, lambda person: day_in(person.died)),
    "moved": (
        "outcome: left\nhorizon_days: 70",
        "caseload",
        10,
        lambda person: [each.date() for each in day_in(person.details.get("left_at"))],
    ),
    "low": (
        "outcome: events\noutcome_where: code like 'Mood/%' and value > 5\nhorizon_days: 7\n"
        "cohort_where: contacts_ever % 2 = 1",
        "caseload",
        1,
        days_of("events", lambda cells: cells["code"] == "Mood/PHQ-9" and (cells["value"] or 0) > 5),
    ),
}


@pytest.fixture(scope="module")
def people(packed, generated):
    return [person for person in people_in(generated, packed.lists) if "code" not in person.patient_id]


@pytest.mark.parametrize("name", TASKS)
def test_a_tasks_rows_and_labels_equal_the_reference(packed, people, name):
    text, cohort, horizon, outcomes = TASKS[name]
    if text:
        (packed.warehouse.settings.folder("tasks") / f"{name}.yml").write_text(text)
    weeks, expected = WEEKS[::3], []
    for person in people:
        for week, label in labels(person, weeks, CUTOFF, outcomes(person), horizon).items():
            known, then = person.known_before(week), person.as_known_before(week)
            if is_scored(then, known, week, cohort) and (
                name != "low" or sheet_of(then, known, week, ())["contacts_ever"] % 2
            ):
                expected.append((person.patient_id, week, label))
    expected = pl.DataFrame(expected, {"patient_id": pl.String, "week": pl.Date, "label": pl.Int32}, orient="row")
    found = read_rows(packed.warehouse, f"{_GENERATED} and patient_id !~ 'code'", columns=["label"], task=name)
    assert_same(found.filter(pl.col("week").is_in(weeks)), expected, people)
    assert set(expected["label"]) == {0, 1, None}


def test_an_exports_label_is_named_for_what_it_is(packed):
    for task, label in ("relapse", "crisis_within_28d"), ("Admission-90d", "label"):
        with labelled_features(packed.warehouse, WEEKS[50], WEEKS[50], task) as frames:
            assert pl.concat(frames).columns[:3] == [*KEYS, label]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("outcome: death\nhorizon_days: 90", "line 2: horizon_days: it must be whole weeks, such as 84 or 91"),
        ("horizon_days: 7\n\noutcome: suicide", "line 3: outcome: it must be one of crisis, death, left, "),
        ("outcome: death\nhorizon_days: 7\nhorizon: 4", "line 3: horizon: a task has no such setting"),
        ("outcome: death", "line 1: horizon_days: Field required"),
        ("outcome: death\n  horizon_days: 7", "line 2: mapping values are not allowed here"),
        ("outcome: death\noutcome_where: true\nhorizon_days: 7", "line 2: outcome_where: it is only for an outcome"),
        ("outcome: events\nhorizon_days: 7\noutcome_where: cod = 'x'", 'line 3: column "cod" does not exist'),
        ("outcome: events\nhorizon_days: 7\noutcome_where: code::int = 1", "line 3: it fails on a value"),
        ("outcome: death\ncohort_where: age >= 18\nhorizon_days: 7", 'line 2: column "age" does not exist'),
        ("outcome: death\ncohort_where: died_within_28d\nhorizon_days: 7", "line 2: cohort_where: it may not use died"),
        ("outcome: death\ncohort_where: true) or (true\nhorizon_days: 7", "line 2: cohort_where: its brackets"),
        ("outcome: death\ncohort_where: true; drop table x\nhorizon_days: 7", "line 2: cohort_where: it must be one"),
    ],
)
def test_a_bad_task_is_refused_with_its_line(packed, text, said):
    (packed.warehouse.settings.folder("tasks") / "bad.yml").write_text(text)
    with pytest.raises(Refusal) as refused:
        read_rows(packed.warehouse, task="bad")
    assert f"bad.yml, {said}" in str(refused.value)
    assert read_rows(packed.warehouse, first=WEEKS[-1], columns=["label"]).height


def test_a_task_that_does_not_exist_is_refused_with_those_that_do(packed):
    with pytest.raises(Refusal, match=r"no task called nope\. The tasks are admission_90d, "):
        read_rows(packed.warehouse, task="nope")
