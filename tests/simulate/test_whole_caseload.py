import polars as pl
import pytest

from mhmodels.core.weeks import WEEK
from mhmodels.simulate import simulate


@pytest.fixture(scope="module")
def caseload():
    return simulate(3000, seed=4, notes="none")


def onsets(trust):
    return trust._course.episodes.filter(pl.col("start_day") < 7 * trust._course.timeline.past_weeks)


def test_most_patients_never_have_a_crisis_and_many_crises_are_first_ones(caseload):
    assert 0.12 < caseload.tables["crisis_events"]["patient_id"].n_unique() / 3000 < 0.3
    assert 0.35 < (onsets(caseload)["number"] == 1).mean() < 0.55


def test_the_true_risk_adds_up_to_the_crises_that_followed(caseload):
    weeks = caseload.true_risk().filter(pl.col("week") <= caseload.as_of - 4 * WEEK)
    came_in_crisis = (caseload._course.cohort.first_crisis_week < caseload._course.timeline.past_weeks).sum()
    assert weeks["true_risk"].sum() / 4 == pytest.approx(len(onsets(caseload)) - came_in_crisis, rel=0.1)


def test_nothing_is_on_record_after_a_patient_moves_away(caseload):
    left = caseload.tables["patients"].drop_nulls("left_at")
    assert left.height > 100
    assert left["died_at"].is_null().all()
    assert (
        caseload.tables["events"]
        .join(left, on="patient_id")
        .filter(pl.col("occurred_at") > pl.col("left_at"))
        .is_empty()
    )
    earlier = caseload.as_it_stood(day := caseload.as_of - 52 * WEEK).tables["patients"]
    assert earlier["left_at"].max().date() < day
    assert caseload.delta(day).tables["patients"]["left_at"].count() == left.height - earlier["left_at"].count()


def test_useless_codes_change_no_other_table():
    few, many = (simulate(200, seed=4, years=3, useless_codes=count).tables for count in (0, 500))
    assert few["events"]["code"].n_unique() == 7 < 200 < many["events"]["code"].n_unique()
    assert all(few[name].equals(many[name]) for name in few.keys() - {"events", "patients"})
