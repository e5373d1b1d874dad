"""Who the patients are: demographics, lasting hidden traits, and when each comes to the trust."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mhmodels.simulate.draws import EMPTY, Choices, Floats, Ints, Rng, pick, pick_by
from mhmodels.simulate.groups import GROUP, by_group
from mhmodels.simulate.timeline import NEVER, Timeline

WEEKS_PER_YEAR = 365.25 / 7
YOUNGEST = 13
ESTABLISHED = 0.30  # the share of patients already known to the trust when the record starts
_COME_IN_CRISIS, _MOVES_A_YEAR = 0.04, 0.02  # in a whole caseload

_AGES = [15, 18, 25, 34, 50, 65, 80, 96]
_YOUNGER_THAN = np.cumsum([0, 0.008, 0.143, 0.225, 0.300, 0.195, 0.086, 0.043])
_SEX = {"female": 49.5, "male": 50.0, "other": 0.3, EMPTY: 0.2}
_ETHNICITY = {"white": 64.7, "black": 7.0, "asian": 13.8, "mixed": 2.8, "other": 8.2, EMPTY: 3.5}
_MARITAL_STATUS_BY_AGE = [
    {"single": 49, "married": 4, "cohabiting": 2.5, "divorced": 0.4, "separated": 0.6, EMPTY: 43.5},
    {"single": 32, "married": 15, "cohabiting": 2.4, "divorced": 4.6, "separated": 3, "widowed": 0.8, EMPTY: 42.2},
    {"single": 13, "married": 26, "cohabiting": 0.6, "divorced": 6, "separated": 1.4, "widowed": 15, EMPTY: 38},
]


@dataclass(frozen=True)
class Cohort:
    """The patients' hidden traits, as arrays with one element per patient."""

    demographics: pl.DataFrame
    age: Floats  # at the cut-off
    group: Ints
    second_group: Ints  # equal to `group` where there is no comorbidity
    frailty: Floats  # lasting log odds of a crisis
    need: Floats  # log intensity of community care
    withdrawal: Floats  # 0 seeks help when unwell, 1 disengages
    rater_bias: Floats  # how much more unwell than the truth the patient appears to staff
    death_chance: Floats  # each week
    moving_chance: float  # of moving away, each week
    locality: Floats  # in [0, 1): decides the teams
    join_week: Ints  # negative for patients known before the record starts
    first_crisis_week: Ints  # where it is fixed beforehand, and else NEVER. It may be past the cut-off
    is_whole_caseload: bool  # or else the paper's cohort, in which everyone has a crisis

    def __len__(self) -> int:
        return len(self.age)


def draw_cohort(rng: Rng, size: int, timeline: Timeline, *, is_whole_caseload: bool) -> Cohort:
    age = np.interp(rng.random(size), _YOUNGER_THAN, _AGES)
    age_band = np.digitize(age, [34, 65])
    sex = pick(rng, size, _SEX)
    group, second_group = _draw_groups(rng, age_band, sex)
    own_frailty = rng.normal(0, 0.6, size)
    frailty = own_frailty + by_group(lambda g: g.frailty)[group] + 0.2 * (second_group != group) - 0.006 * (age - 40)
    deaths_a_year = 0.003 * np.exp(0.4 * frailty) + 0.012 * np.exp(0.095 * (age - 65))
    join_week, first_crisis_week = _draw_arrival(rng, age, timeline)
    if is_whole_caseload:
        comes_in_crisis = (join_week >= 0) & (rng.random(size) < _COME_IN_CRISIS)
        first_crisis_week = np.where(comes_in_crisis, join_week, NEVER)
    pulls_away = np.isin(group, [GROUP["psychotic"], GROUP["substance"], GROUP["bipolar"]])
    return Cohort(
        demographics=pl.DataFrame(
            {
                "sex": sex,
                "ethnicity": pick(rng, size, _ETHNICITY),
                "marital_status": pick_by(rng, age_band, _MARITAL_STATUS_BY_AGE),
            }
        ),
        age=age,
        group=group,
        second_group=second_group,
        frailty=frailty,
        need=by_group(lambda g: g.need)[group] + 0.45 * own_frailty + rng.normal(0, 0.8, size),
        withdrawal=rng.beta(np.where(pulls_away, 2.2, 1.3), 2.2),
        rater_bias=rng.normal(0, 0.35, size),
        death_chance=deaths_a_year / WEEKS_PER_YEAR,
        moving_chance=is_whole_caseload * _MOVES_A_YEAR / WEEKS_PER_YEAR,
        locality=rng.random(size),
        join_week=join_week,
        first_crisis_week=first_crisis_week,
        is_whole_caseload=is_whole_caseload,
    )


def _draw_groups(rng: Rng, age_band: Ints, sex: pl.Series) -> tuple[Ints, Ints]:
    by_age, ratio = by_group(lambda g: g.by_age).T, by_group(lambda g: g.female)
    weights = np.vstack([by_age / (1 + ratio), by_age * ratio / (1 + ratio)])
    stratum = age_band + 3 * sex.eq_missing("female").to_numpy()
    group = Choices(weights).draw(rng, stratum)
    weights[:, GROUP["substance"]] *= 3
    weights[:, [GROUP["psychotic"], GROUP["bipolar"]]] *= 0.25
    return group, np.where(rng.random(len(group)) < 0.35, Choices(weights).draw(rng, stratum), group)


def _draw_arrival(rng: Rng, age: Floats, timeline: Timeline) -> tuple[Ints, Ints]:
    """Draw the week in which each patient joins, and that of their first recorded crisis.

    New patients come at an even rate. Established patients' first crises thin out as relapses build up, which keeps the
    weekly number of episodes nearly level.
    """
    size, span = len(age), timeline.past_weeks
    established = rng.random(size) < ESTABLISHED
    join = np.where(established, -rng.integers(1, 520, size), rng.integers(0, span, size))
    old_enough = np.ceil(span - (age - YOUNGEST) * WEEKS_PER_YEAR).astype(np.int64)
    join = np.where(join < old_enough, rng.integers(np.clip(old_enough, 0, span - 1), span), join)
    comes_in_crisis = rng.random(size) < 0.65
    wait = np.where(comes_in_crisis, 0, rng.geometric(1 / 20, size))
    return join, np.where(join < 0, rng.exponential(0.17 * span, size).astype(np.int64), join + wait)
