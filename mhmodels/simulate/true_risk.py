"""The exact chance of an onset within four weeks, given the hidden state: the ceiling for any model."""

import numpy as np
import polars as pl

from mhmodels.simulate import illness
from mhmodels.simulate.course import ADMITTED, IllnessCourse
from mhmodels.simulate.illness import LatestEpisode

HORIZON_WEEKS = 4


def true_risk(course: IllnessCourse, weeks: range) -> pl.DataFrame:
    """patient, week and true_risk, for living patients whose first episode began before that week.

    Weeks inside an episode are covered too, because a crisis entered late leaves its patient scored.
    """
    episodes = LatestEpisode(
        last_week=course.last_week,
        number=course.episodes["number"].to_numpy(),
        admitted=course.episodes["pathway"].to_numpy() == ADMITTED,
        followed_up=course.episodes["followed_up"].to_numpy(),
    )
    frames = [_one_week(course, episodes, week) for week in weeks if week > 0]
    empty = pl.DataFrame(schema={"patient": pl.Int64, "week": pl.Int64, "true_risk": pl.Float64})
    return pl.concat([empty, *frames])


def _one_week(course: IllnessCourse, episodes: LatestEpisode, week: int) -> pl.DataFrame:
    patient = np.flatnonzero((course.episode[week - 1] >= 0) & (course.death_week >= week))
    latest = episodes[course.episode[week - 1, patient]]
    frailty, death_chance = course.cohort.frailty[patient], course.cohort.death_chance[patient]

    # [patient, state]: the chance of being in that state, alive, with no onset since the week began
    waiting = illness.TRANSITIONS[course.state[week - 1, patient]]
    risk = np.zeros(len(patient))
    for ahead in range(week, week + HORIZON_WEEKS):
        alive = waiting * (1 - death_chance * (ahead > latest.last_week))[:, None]
        odds = illness.relapse_odds(ahead, course.timeline.season_by_week[ahead], frailty, latest)
        spared = alive / (1 + np.outer(odds, illness.STATE_ODDS))
        risk += odds * (spared @ illness.STATE_ODDS)
        waiting = spared @ illness.TRANSITIONS
    return pl.DataFrame({"patient": patient, "week": np.full(len(patient), week), "true_risk": risk})
