"""The `events` table: a few codes that cause or show a worsening, and many that say nothing."""

import numpy as np
import polars as pl

from mhmodels.simulate.caseload import Caseload
from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import Flags, Ints, Rng, codes, happens
from mhmodels.simulate.timeline import NEVER, WEEK

_RECORDED = 0.7  # of life events
_HAS_AN_END = ["housing:homeless", "work:lost job"]
_USELESS_FAMILIES = ["lab:test ", "rx:drug ", "obs:item "]
_COMMONEST_A_WEEK = 0.05  # under care. The nth useless code is n times rarer


def draw_events(
    rng: Rng, course: IllnessCourse, caseload: Caseload, contacts: pl.DataFrame, useless: int
) -> pl.DataFrame:
    everyone = course.cohort.join_week < np.arange(course.timeline.weeks)[:, None]
    parts = [
        _life_events(rng, course),
        _questionnaires(rng, course, contacts),
        _when_unwell(rng, course, "acute:emergency department visit", everyone, 0.0015),
        _when_unwell(rng, course, "rx:lorazepam", caseload.under_care, 0.004),
        _useless(rng, course, caseload, useless),  # last, so that their number changes no other code
    ]
    return pl.concat(parts, how="diagonal_relaxed").with_columns(pl.col("until").fill_null(NEVER * WEEK))


def _at(rng: Rng, course: IllnessCourse, patient: Ints, week: Ints) -> pl.DataFrame:
    return pl.DataFrame({"patient": patient, "at": course.timeline.routine_time(rng, week)})


def _life_events(rng: Rng, course: IllnessCourse) -> pl.DataFrame:
    spells = course.life_events.spells
    is_known = spells["week"].to_numpy() > course.cohort.join_week[spells["patient"].to_numpy()]
    spells = spells.filter(is_known & (rng.random(len(spells)) < _RECORDED))
    until = pl.when(spells["code"].is_in(_HAS_AN_END)).then((spells["last_week"] + 1) * WEEK)
    return _at(rng, course, spells["patient"].to_numpy(), spells["week"].to_numpy()).with_columns(
        spells["code"], until=until
    )


def _questionnaires(rng: Rng, course: IllnessCourse, contacts: pl.DataFrame) -> pl.DataFrame:
    seen = contacts.filter(
        pl.col("attendance") == "attended", pl.col("kind").is_in(["face_to_face", "video", "review"])
    )
    seen = seen.filter(rng.random(len(seen)) < 0.3).select("patient", "at")
    severity = course.severity(seen["at"].to_numpy() // WEEK, seen["patient"].to_numpy())
    score = np.clip(7 + 5 * severity + rng.normal(0, 3.5, len(seen)), 0, 27).round()
    return seen.with_columns(code=pl.lit("Mood/PHQ-9"), value=score)


def _when_unwell(rng: Rng, course: IllnessCourse, code: str, possible: Flags, when_well: float) -> pl.DataFrame:
    everyone = np.arange(len(course.cohort))
    patients = [
        np.flatnonzero(now & happens(rng, when_well * np.exp(1.2 * np.minimum(course.severity(week, everyone), 2.4))))
        for week, now in enumerate(possible)
    ]
    weeks = np.repeat(np.arange(len(patients)), [len(each) for each in patients])
    return _at(rng, course, np.concatenate(patients), weeks).with_columns(code=pl.lit(code))


def _useless(rng: Rng, course: IllnessCourse, caseload: Caseload, count: int) -> pl.DataFrame:
    """Tests and observations have a value, and drugs none."""
    rates = _COMMONEST_A_WEEK / np.arange(1, count + 1)
    week, patient = np.nonzero(caseload.under_care)
    times = rng.poisson(rates.sum() * course.timeline.routine_by_week[week])
    number = np.searchsorted(rates.cumsum(), rng.random(times.sum()) * rates.sum())
    family = pl.Series(_USELESS_FAMILIES).gather(number % len(_USELESS_FAMILIES))
    value = pl.when(family != "rx:drug ").then(pl.Series(rng.normal(50, 10, len(number)).round(1)))
    return _at(rng, course, np.repeat(patient, times), np.repeat(week, times)).with_columns(
        code=family + codes("", number + 1, 4), value=value
    )
