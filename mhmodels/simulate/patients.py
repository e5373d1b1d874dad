"""The patients table."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from mhmodels.simulate.course import IllnessCourse
from mhmodels.simulate.draws import Ints, Rng, codes, sometimes_empty
from mhmodels.simulate.timeline import DAY, WEEK, Timeline, office_time


def patient_ids(size: int) -> pl.Series:
    return codes("P", np.arange(1, size + 1), 6)


def draw_died_at(rng: Rng, course: IllnessCourse) -> Ints:
    return course.death_week * WEEK + rng.integers(0, WEEK // 60, len(course.cohort)) * 60


def draw_patients(rng: Rng, course: IllnessCourse, died_at: Ints, entered: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Draw the patients table. Each is registered by their first row in `entered`, so no extract has an unknown one."""
    cohort, timeline, size = course.cohort, course.timeline, len(course.cohort)
    registered_at = office_time(rng, 7 * cohort.join_week + rng.integers(0, 5, size))
    for rows in entered:
        first = np.minimum(rows["at"].to_numpy(), rows["recorded_at"].to_numpy())
        np.minimum.at(registered_at, rows["patient"].to_numpy(), first)
    born_at = timeline.cut_off - np.ceil(cohort.age * 365.25).astype(np.int64) * DAY
    times = pl.DataFrame({"born": sometimes_empty(rng, born_at, 0.002), "registered": registered_at, "died": died_at})
    people = times.select(
        patient_ids(size).alias("patient_id"),
        timeline.local_time(pl.col("born")).dt.date().alias("birth_date"),
        timeline.local_time(pl.col("registered")).alias("registered_at"),
        timeline.local_time(pl.when(pl.col("died") < timeline.cut_off).then("died")).alias("died_at"),
        sometimes_empty(rng, rng.random(size) < 0.04, 0.05).alias("opted_out"),
        codes("H", rng.choice(max(10**7, size), size, replace=False), 7).alias("display_id"),
        *cohort.demographics,
    )
    if not cohort.is_whole_caseload:
        return people
    moved = pl.Series(rng.random(size) * (cohort.death_chance + cohort.moving_chance) < cohort.moving_chance)
    return people.with_columns(died_at=pl.when(~moved).then("died_at"), left_at=pl.when(moved).then("died_at"))


def draw_widowed(rng: Rng, patients: pl.DataFrame, timeline: Timeline) -> pl.Series:
    """For a third of the widowed, when their record was changed from married. Null for everyone else."""
    draws = pl.DataFrame({"at": rng.integers(0, timeline.cut_off, len(patients)), "draw": rng.random(len(patients))})
    at = timeline.local_time(pl.col("at"))
    is_under_care = (at > pl.col("registered_at")) & (at < pl.col("died_at")).fill_null(True)
    is_edited = (pl.col("marital_status") == "widowed") & (pl.col("draw") < 1 / 3) & is_under_care
    return patients.hstack(draws).select(pl.when(is_edited).then(at)).to_series()
