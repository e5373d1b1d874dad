"""Whether each source brought about as many rows as usual.

"Usual" is what the same days looked like on earlier Mondays, with only the rows entered by then. So the rows that
are always entered late are missing from both sides.
"""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import polars as pl

from mhmodels.features.checks.measurement import Measurement, dispersion, lower_bound, upper_bound
from mhmodels.features.checks.recent import CHECKED_WEEKS, REFERENCE_WEEKS, is_holiday

_DAYS = 7 * CHECKED_WEEKS
_BUSY = 20  # patient-days a week


def _counts_as_of(rows: pl.DataFrame) -> np.ndarray:
    """Row counts as known on each Monday, by weeks ago (0 is this one) and by the day's age on that Monday."""
    age, entered = rows["age"].to_numpy(), rows["entered"].to_numpy()
    seen = np.zeros((REFERENCE_WEEKS + 1, _DAYS))
    for back in range(REFERENCE_WEEKS + 1):
        then = age[(age >= 7 * back) & (entered >= 7 * back)] - 7 * back
        seen[back] = np.bincount(then, minlength=_DAYS)[:_DAYS]
    return seen


def _patient_days(rows: pl.DataFrame) -> pl.DataFrame:
    """Reduce rows to patient-days, a steadier count since one crisis makes many rows."""
    return rows.group_by("patient", "age").agg(pl.max("entered"))


def _too_few(
    check: str, table: str, measure: str, seen: np.ndarray, ages: range, week: date, share: float
) -> Measurement:
    like = [age - age % 7 if is_holiday(week, age) else age for age in ages]  # a holiday is like a Sunday
    expected = float(np.median(seen[1:, like].sum(axis=1)))
    lowest = lower_bound(expected, share, dispersion(seen[1:, ages].sum(axis=1)))
    return Measurement(check, table, measure, float(seen[0, ages].sum()), expected, lowest)


def measure_volumes(table: str, rows: pl.DataFrame, week: date) -> Iterator[Measurement]:
    # Appointments booked earlier remain when a source stops, so count only rows that were also entered recently.
    monday = pl.col("age") // 7 * 7
    fresh = rows.filter(pl.any_horizontal((pl.col("entered", "touched") - monday).is_between(0, 2)))
    last_days = _counts_as_of(_patient_days(fresh))
    yield _too_few("source_stopped", table, "patient-days in the last 3 days", last_days, range(3), week, 0.15)

    patient_days, all_rows = _counts_as_of(_patient_days(rows)), _counts_as_of(rows)
    repeats = _repeats(rows)
    for back in range(CHECKED_WEEKS):
        ages, named = range(7 * back, 7 * back + 7), f"in the week of {week - timedelta(weeks=back + 1)}"
        too_few = _too_few("week_missing", table, f"patient-days {named}", patient_days, ages, week, 0.35)
        yield too_few
        counts = all_rows[:, ages].sum(axis=1)
        if (too_few.expected or 0) >= _BUSY:
            usual = float(np.median(counts[1:]))
            highest = upper_bound(usual, 1.7, dispersion(counts[1:]))
            yield Measurement("volume_jumped", table, f"rows {named}", counts[0], usual, highest=highest)
        if counts[0] >= _BUSY:
            # Two rows for the same minute are seldom both real. With dates alone, two in a day may be.
            usual = min(float(np.median(repeats[1:])), 0.1 if rows["is_timed"].any() else 1)
            measure = f"per cent of rows {named} that repeat another"
            yield Measurement(
                "rows_doubled", table, measure, 100 * repeats[back], 100 * usual, highest=100 * usual + 30
            )


def _repeats(rows: pl.DataFrame) -> np.ndarray:
    """For each week back, the share of rows that differ from another only in their id and when they were entered."""
    weeks = rows["age"].to_numpy() // 7
    again = ~rows["content"].is_first_distinct().to_numpy()
    length = REFERENCE_WEEKS + CHECKED_WEEKS
    return np.bincount(weeks, again, length) / np.maximum(np.bincount(weeks, minlength=length), 1)
