"""The exact chance of an onset within four weeks, given the hidden state: the ceiling for any model."""

import numpy as np
import polars as pl

from mhmodels.simulate import illness
from mhmodels.simulate.course import ADMITTED, IllnessCourse
from mhmodels.simulate.illness import LatestEpisode

HORIZON_WEEKS = 4


def true_risk(course: IllnessCourse, weeks: range) -> pl.DataFrame:
    """patient, week and true_risk, for the patients who could be scored in that week.

    Weeks inside an episode are covered too, because a crisis entered late leaves its patient scored.
    """
    episodes = LatestEpisode(
        last_week=course.last_week,
        number=np.append(course.episodes["number"].to_numpy(), 0),
        admitted=np.append(course.episodes["pathway"].to_numpy() == ADMITTED, False),
        followed_up=np.append(course.episodes["followed_up"].to_numpy(), False),
    )
    frames = [_one_week(course, episodes, week) for week in weeks if week > 0]
    empty = pl.DataFrame(schema={"patient": pl.Int64, "week": pl.Int64, "true_risk": pl.Float64})
    return pl.concat([empty, *frames])


def _one_week(course: IllnessCourse, episodes: LatestEpisode, week: int) -> pl.DataFrame:
    cohort = course.cohort
    is_known = cohort.join_week < week if cohort.is_whole_caseload else course.episode[week - 1] >= 0
    patient = np.flatnonzero(is_known & (course.death_week >= week))
    latest = episodes[course.episode[week - 1, patient]]
    frailty, death_chance = cohort.frailty[patient], cohort.death_chance[patient] + cohort.moving_chance

    # [patient, state]: the chance of being in that state, alive, with no onset since the week began
    waiting = illness.TRANSITIONS[course.state[week - 1, patient]]
    risk = np.zeros(len(patient))
    for ahead in range(week, week + HORIZON_WEEKS):
        alive = waiting * (1 - death_chance * (ahead > latest.last_week))[:, None]
        lasting = frailty + course.life_events.log_odds(ahead)[patient]
        odds = illness.onset_odds(ahead, course.timeline.season_by_week[ahead], lasting, latest)
        spared = alive / (1 + np.outer(odds, illness.STATE_ODDS))
        risk += odds * (spared @ illness.STATE_ODDS)
        waiting = spared @ illness.TRANSITIONS
    return pl.DataFrame({"patient": patient, "week": np.full(len(patient), week), "true_risk": risk})
