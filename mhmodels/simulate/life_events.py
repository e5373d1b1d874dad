"""Hard times that come by chance, and raise the odds of a crisis while they last."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mhmodels.simulate.cohort import WEEKS_PER_YEAR, Cohort
from mhmodels.simulate.draws import Floats, Ints, Rng
from mhmodels.simulate.timeline import Timeline

# code: (times a year, mean weeks, tenths added to the log odds)
_KINDS = {
    "housing:homeless": (0.03, 26, 10),
    "work:lost job": (0.06, 26, 5),
    "life:bereavement": (0.05, 13, 6),
    "rx:stopped medication": (0.1, 8, 9),
}


@dataclass(frozen=True)
class LifeEvents:
    spells: pl.DataFrame  # patient, code, week, last_week
    tenths: Ints  # [week, patient]

    def log_odds(self, week: int) -> Floats:
        return self.tenths[week] / 10


def draw_life_events(rng: Rng, cohort: Cohort, timeline: Timeline) -> LifeEvents:
    """Each acts from the week after it begins. The paper's cohort has none."""
    changes, spells = np.zeros((timeline.weeks + 1, len(cohort)), np.int8), []
    for code, (a_year, mean_weeks, tenths) in _KINDS.items():
        counts = rng.poisson(cohort.is_whole_caseload * a_year * timeline.weeks / WEEKS_PER_YEAR, len(cohort))
        patient = np.repeat(np.arange(len(cohort)), counts)
        week = rng.integers(0, timeline.weeks, len(patient))
        last_week = week + rng.geometric(1 / mean_weeks, len(patient))
        np.add.at(changes, (week + 1, patient), tenths)
        np.add.at(changes, (np.minimum(last_week + 1, timeline.weeks), patient), -tenths)
        spells.append(
            pl.DataFrame({"patient": patient, "week": week, "last_week": last_week}).with_columns(code=pl.lit(code))
        )
    return LifeEvents(pl.concat(spells), changes.cumsum(axis=0, dtype=np.int8))
