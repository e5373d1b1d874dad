"""The study's tables, on made-up predictions."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss

from mhmodels.models.metrics.subgroups import AUDITED
from mhmodels.reports.study import metrics
from mhmodels.reports.study.accuracy import accuracy_tables
from mhmodels.reports.study.groups import NOTE_COHORTS
from mhmodels.reports.study.note_cohorts import where_notes_help
from mhmodels.reports.study.subgroups import by_crises_caught, subgroup_table

MONDAYS = [date(2025, 1, 6) + timedelta(weeks=at) for at in range(12)]


@pytest.fixture(scope="module")
def rows():
    """Patients 0 to 59 each have a crisis on a Wednesday. Patients 0 to 2 are a group of their own."""
    random, made = np.random.default_rng(0), []
    for patient in range(300):
        onset = MONDAYS[patient % 12] + timedelta(2) if patient < 60 else date.max
        for week in MONDAYS:
            crisis = 0 <= (onset - week).days < 28
            score = random.beta(2 + 2 * crisis, 20)
            group = "rare" if patient < 3 else "common"
            made.append(
                (patient, week, crisis, onset if crisis else None, score, random.beta(2, 20), score > 0.2, group)
            )
    names = ["patient", "week", "crisis", "onset", "good", "chance", "listed_good", "ethnicity"]
    frame = pl.DataFrame(made, schema=names, orient="row", infer_schema_length=None)
    return frame.with_columns(**dict.fromkeys(["sex", "age", "diagnosis"], pl.lit("any")))


def test_accuracy_and_calibration_equal_scikit_learns(rows):
    tables = {name: list(table) for name, table in accuracy_tables(rows, ["chance", "good"], "good").items()}
    good, (compared,) = tables["accuracy"][1], tables["comparisons"]
    weekly = [average_precision_score(week["crisis"], week["good"]) for week in rows.partition_by("week")]
    assert (good["auprc_mean"], good["auprc_sd"]) == pytest.approx((np.mean(weekly), np.std(weekly, ddof=1)))
    assert good["auprc_low"] < good["auprc"] < good["auprc_high"]
    assert good["brier"] == pytest.approx(brier_score_loss(rows["crisis"], rows["good"]))
    line = LogisticRegression(alpha=0).fit(logit(rows.select("good").to_numpy()), rows["crisis"])
    assert good["calibration_slope"] == pytest.approx(line.coef_[0, 0], rel=0.03)
    assert (compared["model"], compared["against"]) == ("good", "chance")
    assert min(compared["auprc_gain_low"], compared["auroc_gain_low"], compared["nri"]) > 0
    assert max(compared["t_test_p"], compared["delong_p"]) < 0.001
    top = rows.sort("good").tail(72)
    assert tables["calibration"][-1]["observed"] == pytest.approx(top["crisis"].mean())
    assert "observed" not in tables["calibration"][8]  # the good model's lowest band has under 8 patients in crisis


def test_equal_models_are_seldom_called_different_where_delongs_test_often_does():
    """Each model's error stays with a patient from week to week."""
    random, patients, alarms = np.random.default_rng(1), np.repeat(np.arange(300), 12), []
    for _ in range(100):
        crisis = (patients < 60) & (np.tile(np.arange(12), 300) < 4)
        scores = {name: crisis + random.normal(size=300)[patients] + 0.2 * random.normal(size=3600) for name in "ab"}
        sample = metrics.TestSample(pl.DataFrame({"patient": patients, "week": 0, "crisis": crisis, **scores}))
        found = sample.of("a").against(sample.of("b"))
        alarms.append((not found["auroc_gain_low"] < 0 < found["auroc_gain_high"], found["delong_p"] < 0.05))
    resampled, delong = np.mean(alarms, axis=0)
    assert resampled <= 0.1 < 0.2 < delong


def test_a_group_is_served_worse_only_if_its_whole_interval_is_below_everyones_share():
    groups = [("all", 0.5, 0.6), ("worse", 0.2, 0.4), ("unsure", 0.3, 0.55), ("small", None, None)]
    found = by_crises_caught(
        [dict(zip(["characteristic", "caught_share", "caught_share_high"], each, strict=True)) for each in groups]
    )
    assert {name: [row["characteristic"] for row in rows] for name, rows in found.items()} == {
        "served_worse": ["worse"],
        "not_judged": ["small"],
    }


def test_the_lists_yield_equals_a_count_by_hand(rows):
    warnings, listed = [], rows.filter("listed_good")
    for (onset, _), before in rows.filter(pl.col("onset") >= MONDAYS[3]).group_by("onset", "patient"):
        warnings.append(max(((onset - week).days for week in before.filter("listed_good")["week"]), default=None))
    caught = [days for days in warnings if days is not None]
    not_scored = rows.filter(pl.col("patient") >= 285, week=MONDAYS[5]).select("patient", *AUDITED, onset="week")
    overall = next(subgroup_table(rows, not_scored, ["good"], 4))
    assert overall["scored_share"] == 45 / 60
    assert (len(warnings), overall["crises"]) == (45, 60)
    assert overall["caught_share"] == pytest.approx(len(caught) / 60)
    assert overall["warning_days"] == np.median(caught)
    assert overall["number_to_review"] == pytest.approx(listed.height / listed["crisis"].sum())


def test_a_small_group_shows_nothing_and_cannot_be_found_from_the_others(rows):
    by_group = {
        row["subgroup"]: row
        for row in subgroup_table(rows, rows.select("patient", "onset", *AUDITED).clear(), ["good"], 4)
    }
    assert {value for name, value in by_group["rare"].items() if not isinstance(value, str)} == {None}
    assert (by_group["all"]["patients"], by_group["common"]["patients"]) == (300, 295)


@pytest.mark.parametrize(
    ("lows", "said"),
    [
        ([-1, -1, 1, 1, 1, 1], "notes help from 20% of weeks with a note."),
        ([-1, 1, 1, None, None, None], "from 10% of weeks with a note (3 of the six"),
        ([-1, 1, -1, -1, -1, -1], "at 10 to 20% of weeks with a note, but not"),
        ([-1] * 6, "not shown to help"),
        ([None] * 6, "too little data"),
    ],
)
def test_from_what_share_notes_help(lows, said):
    table = pl.DataFrame(
        {"note_cohort": NOTE_COHORTS, "model": "fusion", "trained_on": "all", "auprc_gain_low": lows}, strict=False
    )
    assert said in where_notes_help(table, "fusion", "all")
