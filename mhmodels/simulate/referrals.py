"""Referrals, and the teams that receive them."""

import numpy as np
import polars as pl

from mhmodels.simulate.caseload import Caseload
from mhmodels.simulate.cohort import WEEKS_PER_YEAR
from mhmodels.simulate.course import HOME_TREATMENT, IllnessCourse
from mhmodels.simulate.draws import EMPTY, Rng, Shares, codes, happens, pick, pick_by, sometimes_empty
from mhmodels.simulate.groups import GROUP
from mhmodels.simulate.timeline import DAY, NEVER, WEEK, office_time

# service: (team code, patients in the trust for each such team)
_TEAMS = {
    "community": ("CMHT", 2_000),
    "early_intervention": ("EIP", 15_000),
    "outreach": ("AOT", 20_000),
    "psychology": ("PSY", 20_000),
    "substance_misuse": ("SMS", 30_000),
    "older_adult": ("OAT", 12_000),
    "forensic": ("FOR", 60_000),
    "crisis": ("HTT", 10_000),
    "other": ("SPEC", 60_000),
}
_COORDINATORS_PER_TEAM = 14
_LEAD_SERVICE: list[Shares] = [
    {"older_adult": 90, "community": 10},
    {"early_intervention": 55, "community": 32, "outreach": 8, "forensic": 5},
    {"community": 72, "outreach": 21, "forensic": 7},
    {"substance_misuse": 55, "community": 42, "forensic": 3},
    {"community": 89, "psychology": 7, "other": 3, "forensic": 1},
]
_SIDE_SERVICE = {"psychology": 38, "community": 28, "substance_misuse": 13, "other": 18, "forensic": 3}
_FROM_OUTSIDE = {"gp": 44, "primary_care": 11, "self": 9, "community": 7, "local_authority": 5, "carer": 4}
_SOURCE_BY_CRISIS: list[Shares] = [
    _FROM_OUTSIDE | {"internal": 8, "mental_health": 4, "acute": 3, "other": 3, EMPTY: 2},
    {"internal": 36, "acute": 22, "mental_health": 11, "gp": 9, "ambulance": 8, "self": 6, "carer": 3, "other": 5},
]
_PRIORITY_BY_SEVERITY: list[Shares] = [
    {"routine": 86, "urgent": 8, "emergency": 1, EMPTY: 5},
    {"routine": 55, "urgent": 35, "emergency": 5, EMPTY: 5},
    {"routine": 20, "urgent": 47, "emergency": 29, EMPTY: 4},
]
_REASON_BY_DROPPED_OUT: list[Shares] = [
    {"complete": 68, "internal": 11, "no_need": 9, "not_suitable": 3, "security": 0.7, "other": 4.3, EMPTY: 4},
    {"dna": 66, "declined": 30, "other": 4},
]
_TURNED_DOWN = {"no_need": 22, "not_suitable": 25, "dna": 20, "declined": 14, "internal": 14, "security": 1, EMPTY: 4}


def draw_referrals(rng: Rng, course: IllnessCourse, caseload: Caseload) -> pl.DataFrame:
    referrals = pl.concat([_for_care(rng, course, caseload), _for_home_treatment(rng, course), _on_side(rng, course)])
    patient, size = referrals["patient"].to_numpy(), len(referrals)
    week = np.maximum(referrals["at"].to_numpy() // WEEK, 0)
    severity = course.severity(week, patient) + rng.normal(0, 0.6, size)

    service = referrals["service"].replace_strict({name: n for n, name in enumerate(_TEAMS)}, return_dtype=pl.Int64)
    teams = np.array([max(round(len(course.cohort) / each), 1) for _, each in _TEAMS.values()])
    teams[0] += 1  # even the smallest trust has two community teams
    place = course.cohort.locality[patient] * teams[service.to_numpy()]
    team_number = (np.cumsum(teams) - teams)[service.to_numpy()] + place.astype(np.int64)
    team_codes = [
        f"{code}-{n + 1:02}" for (code, _), many in zip(_TEAMS.values(), teams, strict=True) for n in range(many)
    ]
    coordinator = team_number * _COORDINATORS_PER_TEAM + rng.integers(1, _COORDINATORS_PER_TEAM + 1, size)
    return referrals.with_columns(
        team=sometimes_empty(rng, pl.Series(team_codes).gather(team_number), 0.005),
        care_coordinator=pl.when("coordinated").then(sometimes_empty(rng, codes("CC", coordinator, 4), 0.08)),
        source=pick_by(rng, course.quiet_weeks(week, patient) <= 0, _SOURCE_BY_CRISIS),
        service=sometimes_empty(rng, referrals["service"], 0.01),
        priority=pick_by(rng, np.digitize(severity, [1.4, 2.6]), _PRIORITY_BY_SEVERITY),
    )


def _for_care(rng: Rng, course: IllnessCourse, caseload: Caseload) -> pl.DataFrame:
    cohort, timeline = course.cohort, course.timeline
    patient, first, last = (caseload.spells[name].to_numpy() for name in ("patient", "first_week", "last_week"))
    week = np.maximum(first, 0)
    at = timeline.routine_time(rng, week) + (first - week) * WEEK
    began_at = np.append(course.episodes["at"].to_numpy(), 0)[course.episode[week, patient]]
    at = np.where((first >= 0) & (course.quiet_weeks(week, patient) == 0), np.maximum(at, began_at), at)
    until = np.where(last == NEVER, NEVER * WEEK, timeline.routine_time(rng, np.minimum(last, timeline.weeks - 1)))
    age = cohort.age[patient] - (timeline.past_weeks - first) / WEEKS_PER_YEAR
    psychotic, substance = (cohort.group[patient] == GROUP[name] for name in ("psychotic", "substance"))
    case = np.select([age >= 65, psychotic & (age < 35), psychotic, substance], [0, 1, 2, 3], 4)
    return pl.DataFrame(
        {
            "patient": patient,
            "at": at,
            "until": until,
            "service": pick_by(rng, case, _LEAD_SERVICE),
            "discharge_reason": pick_by(rng, caseload.spells["dropped_out"].to_numpy(), _REASON_BY_DROPPED_OUT),
            "coordinated": np.ones(len(patient), bool),
        }
    )


def _for_home_treatment(rng: Rng, course: IllnessCourse) -> pl.DataFrame:
    episodes = course.episodes.filter(pl.col("pathway") == HOME_TREATMENT)
    return episodes.select(
        "patient",
        "at",
        until=np.maximum(office_time(rng, episodes["end_day"].to_numpy()), episodes["at"].to_numpy()),
        service=pl.repeat("crisis", len(episodes), eager=True),
        discharge_reason=pick(rng, len(episodes), {"complete": 62, "internal": 30, "declined": 4, "dna": 2, EMPTY: 2}),
        coordinated=np.zeros(len(episodes), bool),
    )


def _on_side(rng: Rng, course: IllnessCourse) -> pl.DataFrame:
    """Draw referrals for an opinion or a course of therapy, of which many are turned down within weeks."""
    cohort, timeline = course.cohort, course.timeline
    # Candidates come at the highest rate, and are thinned by severity.
    patient = np.repeat(np.arange(len(cohort)), rng.poisson(0.025 * timeline.weeks, len(cohort)))
    week = rng.integers(0, timeline.weeks, len(patient))
    chance = timeline.routine_by_week[week] * np.exp(1.1 * (np.minimum(course.severity(week, patient), 2.2) - 2.2))
    made = (week > cohort.join_week[patient]) & happens(rng, chance)
    patient, week = patient[made], week[made]

    at = timeline.routine_time(rng, week)
    accepted = rng.random(len(at)) < 0.45
    days = 1 + rng.lognormal(np.where(accepted, 4.6, 2.4), 0.7).astype(np.int64)
    return pl.DataFrame(
        {
            "patient": patient,
            "at": at,
            "until": office_time(rng, timeline.working_day_from(at // DAY + days)),
            "service": pick(rng, len(at), _SIDE_SERVICE),
            "discharge_reason": pick_by(rng, accepted, [_TURNED_DOWN, _REASON_BY_DROPPED_OUT[0]]),
            "coordinated": np.zeros(len(at), bool),
        }
    )
