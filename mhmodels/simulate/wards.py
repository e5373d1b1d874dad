"""Ward stays, and legal statuses under the Mental Health Act."""

import numpy as np
import polars as pl

from mhmodels.simulate.course import ADMITTED, IllnessCourse
from mhmodels.simulate.draws import EMPTY, Rng, happens, pick, pick_by, sometimes_empty
from mhmodels.simulate.groups import by_group
from mhmodels.simulate.timeline import DAY, HOUR, NEVER, WEEK, crisis_time, office_time

_FIRST_WARD = {"acute": 80, "picu": 8, "high_dependency": 4, "secure": 3, "other": 3, EMPTY: 2}
_NEXT_WARD = {"acute": 58, "picu": 20, "high_dependency": 12, "secure": 6, "other": 4}
_PLANNED_WARD_BY_AGE = [
    {"rehab": 62, "continuing_care": 14, "secure": 8, "other": 16},
    {"continuing_care": 75, "rehab": 10, "other": 15},
]


def draw_admitted_day(rng: Rng, course: IllnessCourse) -> pl.Series:
    """For each episode, the day that a bed would be found."""
    start, end = course.episodes["start_day"].to_numpy(), course.episodes["end_day"].to_numpy()
    return pl.Series(start + np.minimum(rng.geometric(0.3, len(start)) - 1, (end - start) // 2))


def draw_spells(rng: Rng, course: IllnessCourse, admitted_day: pl.Series) -> pl.DataFrame:
    """One row per unplanned spell in hospital, from admission to final discharge."""
    episodes = course.episodes.with_columns(admitted_day=admitted_day).filter(pl.col("pathway") == ADMITTED)
    return episodes.select(
        "patient",
        "followed_up",
        at=np.maximum(crisis_time(rng, episodes["admitted_day"].to_numpy()), episodes["at"].to_numpy()),
        until=office_time(rng, episodes["end_day"].to_numpy()),
    )


def draw_admissions(rng: Rng, course: IllnessCourse, spells: pl.DataFrame) -> pl.DataFrame:
    patient, at, until = (spells[name].to_numpy() for name in ("patient", "at", "until"))
    size = len(patient)
    moved = (until - at > 8 * DAY) & (rng.random(size) < 0.25)
    moved_at = office_time(rng, (at + (until - at) * rng.uniform(0.2, 0.6, size)).astype(np.int64) // DAY)
    # The first ward often closes its stay hours or a day after the second has opened one.
    left_at = np.where(moved, moved_at + rng.choice([0, 0, 2, 5, 24], size) * HOUR, until)
    first = pl.DataFrame({"patient": patient, "at": at, "until": left_at, "ward": pick(rng, size, _FIRST_WARD)})
    second = pl.DataFrame({"patient": patient, "at": moved_at, "until": until, "ward": pick(rng, size, _NEXT_WARD)})
    unplanned = pl.concat([first, second.filter(moved)])

    intensive = unplanned["ward"].is_in(["picu", "high_dependency", "secure"]).fill_null(False).to_numpy()
    unplanned = unplanned.with_columns(
        planned=sometimes_empty(rng, np.zeros(len(unplanned), bool), 0.04),
        observation_level=sometimes_empty(rng, 1 + rng.binomial(3, np.where(intensive, 0.6, 0.25)), 0.12),
    )
    return pl.concat([unplanned, _draw_planned_stays(rng, course)])


def _draw_planned_stays(rng: Rng, course: IllnessCourse) -> pl.DataFrame:
    """Respite and rehabilitation in the months after an episode. A new episode or a death cuts a stay short."""
    episodes = course.episodes.with_columns(next_at=pl.col("at").shift(-1).over("patient").fill_null(NEVER * WEEK))
    patient, end_day, next_at = (episodes[name].to_numpy() for name in ("patient", "end_day", "next_at"))
    size = len(patient)
    day = course.timeline.working_day_from(end_day + rng.integers(1, 150, size))
    at = office_time(rng, day)
    until = np.minimum(office_time(rng, day + 2 + rng.lognormal(2.8, 0.9, size).astype(np.int64)), next_at)
    offered = happens(rng, np.where(episodes["pathway"].to_numpy() == ADMITTED, 0.09, 0.012))
    return pl.DataFrame(
        {
            "patient": patient,
            "at": at,
            "until": until,
            "ward": pick_by(rng, course.cohort.age[patient] >= 65, _PLANNED_WARD_BY_AGE),
            "planned": np.ones(size, bool),
            "observation_level": sometimes_empty(rng, 1 + rng.binomial(1, 0.1, size), 0.3),
        }
    ).filter(offered & (at < until))


def draw_legal_statuses(rng: Rng, course: IllnessCourse, spells: pl.DataFrame) -> pl.DataFrame:
    """Draw legal statuses: informal, or detention, which may be lifted or go on after discharge to lapse or recall."""
    spells = spells.sort("patient", "at", maintain_order=True)
    patient, at, until = (spells[name].to_numpy() for name in ("patient", "at", "until"))
    next_at = spells.select(pl.col("at").shift(-1).over("patient").fill_null(NEVER * WEEK)).to_series().to_numpy()
    size, cohort = len(patient), course.cohort

    lacks_insight = 0.14 * by_group(lambda g: g.admitted)[cohort.group[patient]] + 0.4 * cohort.withdrawal[patient]
    detained = happens(rng, 0.18 + lacks_insight)
    supervised = detained & happens(rng, 0.65 * lacks_insight)
    lapses_at = until + 182 * DAY * rng.geometric(0.35, size)
    recalled = np.roll(supervised & (next_at < lapses_at), 1)
    lifted = detained & ~supervised & (until - at > 6 * DAY) & (rng.random(size) < 0.4)
    lifted_at = office_time(rng, (at + 2 * until) // (3 * DAY))

    on_admission = pl.Series(np.select([recalled, detained], ["recalled", "detained"], "informal"), dtype=pl.String)
    in_community = pick(rng, size, {"community_order": 80, "conditional_discharge": 20})
    statuses = [
        (at, np.where(lifted, lifted_at, until), sometimes_empty(rng, on_admission, 0.01), np.ones(size, bool)),
        (lifted_at, until, pl.repeat("informal", size, eager=True), lifted),
        (until, np.minimum(lapses_at, next_at), in_community, supervised),
    ]
    return pl.concat(
        pl.DataFrame({"patient": patient, "at": start, "until": end, "status": status}).filter(applies)
        for start, end, status, applies in statuses
    )
