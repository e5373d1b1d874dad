"""Each patient's hidden course of illness, run week by week. Every table is a noisy view of it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mhmodels.simulate import illness
from mhmodels.simulate.cohort import Cohort
from mhmodels.simulate.draws import Choices, Floats, Ints, Rng, happens
from mhmodels.simulate.groups import by_group
from mhmodels.simulate.illness import BURDEN, BURDENS, PHASES, LatestEpisode
from mhmodels.simulate.life_events import LifeEvents
from mhmodels.simulate.timeline import NEVER, Timeline, crisis_time

BRIEF, HOME_TREATMENT, ADMITTED = range(3)  # an episode's pathway

_MEDIAN_DAYS = np.array([0.8, 20.0, 38.0])
_DAYS_SPREAD = np.array([0.9, 0.6, 0.85])
_BURDEN_ON_ARRIVAL = [0.15, 0.3, 0.3, 0.17, 0.08]
_PHASE_AFTER_ONSET = Choices([[0.5, 0.3, 0.15, 0.05]])


@dataclass(frozen=True)
class IllnessCourse:
    cohort: Cohort
    timeline: Timeline
    state: Ints  # [week, patient]
    episode: Ints  # [week, patient]: the latest row of `episodes` to have begun, or -1
    episodes: pl.DataFrame  # patient, pathway, start_day, end_day, at, number, followed_up
    last_week: Ints  # of each episode, then a long-past week for -1 to index
    death_week: Ints  # or the week of moving away, after which nothing is on record either
    life_events: LifeEvents

    def quiet_weeks(self, week: Ints | int, patient: Ints) -> Ints:
        """Weeks since the latest episode's last week: zero or less during an episode."""
        return np.asarray(week - self.last_week[self.episode[week, patient]])

    def severity(self, week: Ints | int, patient: Ints) -> Floats:
        """How unwell patients are: about 0 when recovered and 3 in crisis."""
        quiet = self.quiet_weeks(week, patient)
        between = illness.STATE_SEVERITY[self.state[week, patient]] + 0.6 * np.exp(-np.clip(quiet, 0, 99) / 4)
        lasting = 0.25 * self.cohort.frailty[patient]
        return np.asarray(lasting + np.where(quiet <= 0, illness.CRISIS_SEVERITY, between))


def run_course(rng: Rng, cohort: Cohort, timeline: Timeline, life_events: LifeEvents) -> IllnessCourse:
    size = len(cohort)
    moves = Choices(illness.TRANSITIONS)
    state = PHASES * rng.choice(BURDENS, size, p=_BURDEN_ON_ARRIVAL)
    latest = LatestEpisode(np.full(size, -NEVER), np.zeros(size, np.int64), np.zeros(size, bool), np.zeros(size, bool))
    episode, death_week = np.full(size, -1), np.full(size, NEVER)
    states, episode_by_week = np.empty((timeline.weeks, size), np.int8), np.empty((timeline.weeks, size), np.int32)
    run_up = rng.geometric(0.3, size) - 1  # weeks of prodrome before the first crisis; none for a sudden one
    begun: list[dict[str, Ints]] = []
    count = 0

    for week in range(timeline.weeks):
        state = np.where(week > cohort.join_week, moves.draw(rng, state), state)
        to_first = cohort.first_crisis_week - week
        state = np.where((to_first > 0) & (to_first <= run_up), PHASES * BURDEN[state] + illness.PRODROME, state)

        is_by_chance = (cohort.first_crisis_week == NEVER) & (week > cohort.join_week)
        at_risk = ((to_first < 0) | is_by_chance) & (week > latest.last_week) & (death_week == NEVER)
        dies = at_risk & happens(rng, cohort.death_chance + cohort.moving_chance)
        death_week[dies] = week
        odds = illness.onset_odds(
            week, timeline.season_by_week[week], cohort.frailty + life_events.log_odds(week), latest
        )
        odds = odds * illness.STATE_ODDS[state]
        patient = np.flatnonzero((to_first == 0) | (at_risk & ~dies & happens(rng, odds / (1 + odds))))

        new = _begin_episodes(rng, cohort, week, patient, BURDEN[state[patient]])
        latest.last_week[patient] = new["end_day"] // 7
        latest.number[patient] += 1
        latest.admitted[patient] = new["pathway"] == ADMITTED
        latest.followed_up[patient] = happens(rng, 0.93 - 0.25 * cohort.withdrawal[patient])
        begun.append(new | {"number": latest.number[patient], "followed_up": latest.followed_up[patient].astype(int)})
        episode[patient] = count + np.arange(len(patient))
        count += len(patient)
        # A crisis often leaves a heavier burden, while its treatment usually calms the phase.
        burden = np.minimum(BURDEN[state[patient]] + (rng.random(len(patient)) < 0.45), BURDENS - 1)
        state[patient] = PHASES * burden + _PHASE_AFTER_ONSET.draw(rng, np.zeros_like(patient))
        states[week], episode_by_week[week] = state, episode

    columns = {name: np.concatenate([week[name] for week in begun]) for name in begun[0]}
    episodes = pl.DataFrame(columns | {"at": crisis_time(rng, columns["start_day"])}).cast({"followed_up": pl.Boolean})
    last_week = np.append(columns["end_day"] // 7, -NEVER)
    return IllnessCourse(cohort, timeline, states, episode_by_week, episodes, last_week, death_week, life_events)


def _begin_episodes(rng: Rng, cohort: Cohort, week: int, patient: Ints, burden: Ints) -> dict[str, Ints]:
    size = len(patient)
    admitted = happens(rng, (0.11 + 0.025 * burden) * by_group(lambda g: g.admitted)[cohort.group[patient]])
    pathway = np.where(admitted, ADMITTED, np.where(rng.random(size) < 0.5, HOME_TREATMENT, BRIEF))
    days = _MEDIAN_DAYS[pathway] * np.exp(_DAYS_SPREAD[pathway] * rng.normal(size=size))
    start_day = 7 * week + rng.choice(7, size, p=[0.155, 0.15, 0.15, 0.15, 0.15, 0.125, 0.12])
    end_day = start_day + np.clip(days, 2 * admitted, 730).astype(np.int64)
    # Wards and home treatment teams seldom discharge at a weekend.
    waits_for_monday = (pathway != BRIEF) & (end_day % 7 > 4) & (rng.random(size) < 0.7)
    end_day = np.where(waits_for_monday, end_day + 7 - end_day % 7, end_day)
    return {"patient": patient, "pathway": pathway, "start_day": start_day, "end_day": end_day}
