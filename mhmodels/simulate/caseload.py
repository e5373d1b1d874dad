"""Who is on a community team's caseload each week."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import Flags, Ints, Rng, happens
from mhmodels.simulate.timeline import NEVER

_TAKEN_ON_AFTER = np.array([0.3, 0.65, 0.93])  # by the episode's pathway


@dataclass(frozen=True)
class Caseload:
    under_care: Flags  # [week, patient]: a spell covers the whole week
    spells: pl.DataFrame  # patient, first_week, last_week (NEVER while open), dropped_out


def run_caseload(rng: Rng, course: IllnessCourse) -> Caseload:
    """Simulate caseloads. Teams take patients on after a crisis or as they worsen, until they are well or drop out."""
    cohort, timeline = course.cohort, course.timeline
    everyone = np.arange(len(cohort))
    taken_on_after = _TAKEN_ON_AFTER[np.append(course.episodes["pathway"].to_numpy(), 0)]
    already_open = (cohort.join_week < 0) & happens(rng, 0.45 * np.exp(0.6 * cohort.need))
    first_week = np.where(already_open, np.maximum(cohort.join_week, -rng.geometric(1 / 80, len(cohort))), NEVER)
    referred_on_arrival = np.where(cohort.join_week < cohort.first_crisis_week, cohort.join_week, NEVER)
    under_care = np.zeros((timeline.weeks, len(cohort)), bool)
    closed: list[tuple[Ints, Ints, Ints, Flags]] = []

    for week in range(timeline.weeks):
        severity, quiet = course.severity(week, everyone), course.quiet_weeks(week, everyone)
        is_open, working = first_week != NEVER, timeline.routine_by_week[week]
        present = (cohort.join_week <= week) & (week < course.death_week)
        chance = rng.random(len(cohort))

        opening = np.where(quiet < 0, 0, 0.0008 * working * np.exp(1.1 * severity + 0.6 * cohort.need))
        opening = np.where(quiet == 0, taken_on_after[course.episode[week]], opening)
        opens = ~is_open & present & ((chance < opening) | (referred_on_arrival == week))

        dropping_out = 0.008 * working * cohort.withdrawal * np.exp(-cohort.need)
        recovering = 0.034 * working * np.exp(-0.8 * severity - 1.35 * cohort.need)
        closes = np.flatnonzero(is_open & (quiet > 2) & present & (chance < dropping_out + recovering))
        closed.append((closes, first_week[closes], np.full(len(closes), week), (chance < dropping_out)[closes]))

        first_week[closes] = NEVER
        under_care[week] = (first_week != NEVER) & (week <= course.death_week)
        first_week[opens] = week

    still = np.flatnonzero(first_week != NEVER)
    closed.append((still, first_week[still], np.full(len(still), NEVER), np.zeros(len(still), bool)))
    columns = [np.concatenate(parts) for parts in zip(*closed, strict=True)]
    names = ["patient", "first_week", "last_week", "dropped_out"]
    return Caseload(under_care, pl.DataFrame(dict(zip(names, columns, strict=True))))
