from datetime import date

import numpy as np
import polars as pl
import pytest

from mhmodels.core.weeks import bank_holidays
from tests.simulate.simulated_shape import ceiling, labelled_weeks, latest_versions, measure, onsets


@pytest.fixture(scope="module")
def risks(trust):
    return labelled_weeks(trust).join(trust.true_risk(), on=["patient_id", "week"], how="left")


def test_the_cohort_has_the_published_shape(trust):
    shape = measure(trust)
    bounds = {
        "prevalence": (0.011, 0.015),
        "episodes_a_patient": (1.72, 2.05),
        "events_an_episode": (22, 26.5),
        "notes_a_patient": (22, 28),
        "weeks_a_note": (8.5, 11.5),
        "with_a_note": (0.97, 1),
        "notes_in_under_a_tenth": (0.65, 0.73),
        "notes_in_half": (0.025, 0.048),
        "words_a_note": (100, 120),
        "over_512_words": (0.001, 0.02),
        "undiagnosed": (0.58, 0.64),
    }
    assert {name: shape[name] for name, (low, high) in bounds.items() if not low <= shape[name] <= high} == {}


def test_demographics_follow_the_published_cohort(trust):
    patients = trust.tables["patients"]
    age = ((trust.as_of - patients["birth_date"]).dt.total_days() / 365.25).drop_nulls()
    assert np.histogram(age, [0, 18, 34, 65, 120])[0] / len(age) == pytest.approx(
        [0.008, 0.368, 0.495, 0.129], abs=0.02
    )
    assert (patients["sex"] == "female").mean() == pytest.approx(0.497, abs=0.03)
    assert patients["ethnicity"].eq_missing("white").mean() == pytest.approx(0.647, abs=0.03)
    assert patients["marital_status"].eq_missing("single").mean() == pytest.approx(0.345, abs=0.03)


def test_the_tables_show_exactly_the_hidden_episodes(trust):
    course = trust._course
    first_week = (course.timeline.origin - date(1970, 1, 5)).days // 7
    settled = first_week + course.timeline.past_weeks - 27  # every row before this has been entered
    hidden = course.episodes.select(
        patient_id=trust.tables["patients"]["patient_id"].gather(course.episodes["patient"]),
        week=first_week + pl.col("start_day") // 7,
    )
    derived = onsets(trust).select("patient_id", "week")
    assert set(derived.filter(pl.col("week") < settled).rows()) == set(hidden.filter(pl.col("week") < settled).rows())


def test_every_scored_week_has_a_true_risk(risks):
    assert risks["true_risk"].null_count() == 0
    assert risks["true_risk"].is_between(0, 1).all()


@pytest.mark.parametrize(("low", "high"), [(0, 0.003), (0.003, 0.01), (0.01, 0.05), (0.05, 0.2), (0.2, 1)])
def test_true_risk_is_calibrated_against_the_label(risks, low, high):
    # Every fourth week, so that no onset is counted twice.
    band = risks.filter(pl.col("true_risk").is_between(low, high), pl.col("week").cast(pl.Int64) // 7 % 4 == 0)
    risk = band["true_risk"]
    assert risk.sum() > 50
    assert abs(band["label"].sum() - risk.sum()) < 3 * (risk * (1 - risk)).sum() ** 0.5


def test_crises_are_neither_certain_nor_random(trust):
    best = ceiling(trust)
    assert 0.82 < best["true_risk_auroc"] < 0.93
    assert 0.12 < best["true_risk_auprc"] < 0.35


def test_missed_appointments_precede_crises(trust, risks):
    planned = trust.tables["contacts"].filter(pl.col("attendance").is_in(["attended", "dna"]), "planned")
    next_week = pl.col("occurred_at").dt.truncate("1w").dt.date() + pl.duration(weeks=1)
    joined = planned.with_columns(week=next_week).join(risks, on=["patient_id", "week"])
    rate = dict(joined.group_by("attendance").agg(pl.col("label").mean()).rows())
    assert rate["dna"] > 1.3 * rate["attended"]


def test_most_ward_discharges_are_followed_up(trust):
    stays = latest_versions(trust.tables["admissions"]).filter(~pl.col("planned")).drop_nulls("discharged_at")
    seen = trust.tables["contacts"].filter(pl.col("attendance") == "attended")
    wait = (pl.col("occurred_at") - pl.col("discharged_at")).dt.total_hours()
    followed = stays.join(seen, on="patient_id").filter(wait.is_between(0, 7 * 24))["id"].n_unique()
    assert 0.6 < followed / len(stays) < 0.95


@pytest.mark.parametrize(("table", "low", "high"), [("contacts", 0, 0.2), ("notes", 0, 0.4), ("crisis_events", 0.6, 1)])
def test_routine_work_stops_on_days_off_and_crises_do_not(trust, table, low, high):
    days = trust.tables[table].to_series(1).dt.date()
    per_day = days.filter(days.dt.year().is_between(2019, 2025)).alias("day").value_counts()
    holiday = pl.col("day").is_in([day for year in range(2019, 2026) for day in bank_holidays(year)])
    weekend = pl.col("day").dt.weekday() > 5
    usual = per_day.filter(~holiday, ~weekend)["count"].mean()
    assert low < per_day.filter(holiday)["count"].mean() / usual < high
    assert low < per_day.filter(weekend)["count"].mean() / usual < high


@pytest.mark.parametrize("table", ["crisis_events", "contacts", "notes"])
def test_volumes_change_slowly(trust, table):
    years = trust.tables[table].to_series(1).dt.year()
    counts = np.array([(years == year).sum() for year in range(2019, 2026)])
    assert np.abs(counts[1:] / counts[:-1] - 1).max() < 0.25
