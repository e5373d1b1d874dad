"""Crisis events, in every week of an episode and no other, so that the derived episodes are the hidden ones."""

import numpy as np
import polars as pl

from mhmodels.simulate.course import ADMITTED, BRIEF, IllnessCourse
from mhmodels.simulate.draws import EMPTY, Rng, Shares, happens, pick_by, repeats, sometimes_empty
from mhmodels.simulate.timeline import DAY, crisis_time

_EVENTS_PER_DAY = np.array([0.6, 1.3, 1.26])  # by pathway
_OPENING, _BRIEF, _AT_HOME, _AWAITING_BED, _ON_WARD, _OUT_OF_AREA = range(6)
_KINDS: list[Shares] = [
    {"triage": 40, "liaison": 32, "street_triage": 11, "place_of_safety": 7, "decision_unit": 6, "other": 3, EMPTY: 1},
    {"triage": 40, "liaison": 30, "decision_unit": 15, "home_treatment": 8, "other": 6, EMPTY: 1},
    {"home_treatment": 92, "triage": 4, "liaison": 1.5, "other": 2, EMPTY: 0.5},
    {"bed_management": 50, "home_treatment": 32, "decision_unit": 10, "place_of_safety": 8},
    {"inpatient": 95, "bed_management": 3.5, "other": 1, EMPTY: 0.5},
    {"out_of_area": 90, "bed_management": 10},
]
_USUAL_SEVERITY = np.array([1, 1, 2, 2, 3, 3])


def draw_crisis_events(rng: Rng, course: IllnessCourse, admitted_day: pl.Series) -> pl.DataFrame:
    """Draw crisis events. `admitted_day` has one element per episode, and is read only for those that end on a ward."""
    patient, pathway, start, end, began_at = (
        course.episodes[name].to_numpy() for name in ("patient", "pathway", "start_day", "end_day", "at")
    )
    of_episode, nth_week = repeats(end // 7 - start // 7 + 1)
    monday = 7 * (start[of_episode] // 7 + nth_week)
    first, last = np.maximum(start[of_episode], monday), np.minimum(end[of_episode], monday + 6)
    rate = _EVENTS_PER_DAY[pathway] * rng.gamma(8, 1 / 8, len(patient))
    counts = np.maximum(rng.poisson(rate[of_episode] * (last - first + 1)) + (nth_week == 0), 1)

    of_week, nth = repeats(counts)
    episode = of_episode[of_week]
    day = rng.integers(first[of_week], last[of_week] + 1)
    opening = (nth == 0) & (nth_week[of_week] == 0)
    at = crisis_time(rng, day)
    later_that_day = rng.integers(began_at[episode], (start[episode] + 1) * DAY) // 60 * 60
    at = np.where(opening, began_at[episode], np.where(at < began_at[episode], later_that_day, at))
    work = course.timeline.crisis_work_by_day
    kept = (nth == 0) | happens(rng, work[np.minimum(day, len(work) - 1)])

    far_from_home = rng.random(len(patient)) < 0.08
    setting = np.select(
        [
            opening,
            pathway[episode] == BRIEF,
            pathway[episode] != ADMITTED,
            day < admitted_day.to_numpy()[episode],
            far_from_home[episode],
        ],
        [_OPENING, _BRIEF, _AT_HOME, _AWAITING_BED, _OUT_OF_AREA],
        _ON_WARD,
    )
    severity = np.clip(_USUAL_SEVERITY[setting] + rng.choice([-1, 0, 1], len(at), p=[0.08, 0.8, 0.12]), 1, 3)
    return pl.DataFrame(
        {
            "patient": patient[episode],
            "at": at,
            "kind": pick_by(rng, setting, _KINDS),
            "severity": sometimes_empty(rng, severity, 0.3),
            "opening": opening,
            "on_ward": setting >= _ON_WARD,
        }
    ).filter(kept)
