"""Signs that dates which read well have their day and month exchanged."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from mhmodels.sources.contract import Table

_MIN_DATES, _MIN_DAYS, _MIN_MONTHS = 20, 6, 3  # some systems keep only the month, and a delta may span a week
_FEW_ROWS, _SHARE = 5, 0.02


@dataclass
class DayOrder:
    days: defaultdict[str, set[date]] = field(default_factory=lambda: defaultdict(set))  # while none is past the 12th
    sound: set[str] = field(default_factory=set)
    ended: int = 0
    reversed: int = 0  # rows that end before they start
    mended: int = 0  # of those, by exchanging day and month

    def add(self, table: Table, rows: pl.DataFrame) -> None:
        for name in {name for name, kind in rows.schema.items() if kind.is_temporal()} - self.sound:
            if (rows[name].dt.day() > 12).any():
                self.sound.add(name)
                self.days.pop(name, None)
            else:
                self.days[name].update(rows[name].cast(pl.Date).drop_nulls().unique())
        if table.date and table.ending and {table.date, table.ending[0]} <= set(rows.columns):
            start, end = (pl.col(name).cast(pl.Date) for name in (table.date, table.ending[0]))
            backwards = rows.filter(end < start)
            self.ended += rows[table.ending[0]].count()
            self.reversed += backwards.height
            self.mended += backwards.select((_exchanged(end) >= _exchanged(start)).sum()).item()

    def faults(self) -> Iterator[str]:
        """What chance or slips would not explain."""
        advice = "Are day and month swapped? Export dates as YYYY-MM-DD."
        for name, days in sorted(self.days.items()):
            of_month, months = len({day.day for day in days}), len({day.replace(day=1) for day in days})
            if len(days) >= _MIN_DATES and of_month >= _MIN_DAYS and months >= _MIN_MONTHS:
                yield f"column {name}: none of its {len(days):,} dates is after the 12th of its month. {advice}"
        if self.mended > max(_FEW_ROWS, _SHARE * self.ended, 0.8 * self.reversed):
            yield f"{self.reversed:,} of the {self.ended:,} rows with an end have it before their start. {advice}"


def _exchanged(day: pl.Expr) -> pl.Expr:
    """As Excel leaves them: it exchanges only those that can be."""
    other = pl.date(day.dt.year(), day.dt.day().clip(upper_bound=12), day.dt.month())
    return pl.when(day.dt.day() <= 12).then(other).otherwise(day)
