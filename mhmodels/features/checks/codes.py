"""Whether each column of a source is filled, and coded, as it was before."""

from collections.abc import Iterable, Iterator
from datetime import date

import polars as pl

from mhmodels.features.checks.measurement import Measurement, lower_bound
from mhmodels.features.checks.recent import CHECKED_WEEKS, REFERENCE_WEEKS, is_holiday


def measure_codes(table: str, columns: Iterable[str], rows: pl.DataFrame, week: date) -> Iterator[Measurement]:
    """Count each column's filled cells and codes. A renamed or remapped code shows as one that has nearly vanished."""
    rows = rows.with_columns(back=pl.col("age") // 7)
    earlier = rows.filter(pl.col("back") >= CHECKED_WEEKS)
    # The mix of work changes over a holiday, so such a week is not judged by itself.
    spans = (4,) if any(is_holiday(week, age) for age in range(7)) else (1, 4)
    for weeks in spans:
        lately = rows.filter(pl.col("back") < weeks)
        volume = min(_patient_weeks(lately) / max(_patient_weeks(earlier), 1), weeks / REFERENCE_WEEKS)
        when = f"in the last {7 * weeks} days"
        for column in columns:
            before, now = earlier.drop_nulls(column), lately.drop_nulls(column)
            expected = volume * _patient_weeks(before)
            measure = f"patient-weeks with a {column} {when}"
            yield Measurement(
                "column_empty", table, measure, _patient_weeks(now), expected, lower_bound(expected, 0.25, weeks)
            )
            usual, found = _by_code(before, column), _by_code(now, column)
            for code in sorted(filter(None, usual)):
                expected = volume * usual[code]
                measure = f"patient-weeks with {column} = {code} {when}"
                lowest = lower_bound(expected, 0.2, weeks)
                yield Measurement("codes_changed", table, measure, found.get(code, 0), expected, lowest)


def _patient_weeks(rows: pl.DataFrame) -> int:
    return rows.n_unique(["patient", "back"])


def _by_code(rows: pl.DataFrame, column: str) -> dict[str, int]:
    return dict(rows.unique(["patient", "back", column]).group_by(column).len().iter_rows())
