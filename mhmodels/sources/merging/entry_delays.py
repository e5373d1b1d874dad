"""How late rows are entered, and whether `recorded_at` can mean what it should.

A row is unknown until its `recorded_at`. So the day of a migration, or of a row's last change, would hide it.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

from mhmodels.sources.contract import Table
from mhmodels.store import Connection

_MIN_ROWS = 20
_LATE, _HIDDEN = 14, 91  # days
_SUSPECT = 0.1  # of the rows


@dataclass
class EntryDelays:
    rows: int = 0
    lags: Counter[int] = field(default_factory=Counter)  # days from a row's own date to its stamp
    late_days: Counter[date] = field(default_factory=Counter)  # on which the late rows were stamped
    ended: int = 0  # rows that lasted long enough to tell their start from their end
    stamped_at_end: int = 0

    def add(self, table: Table, rows: pl.DataFrame) -> None:
        self.rows += rows.height
        if not {table.date, "recorded_at"} <= set(rows.columns):
            return
        day, stamp = rows[str(table.date)].cast(pl.Date), rows["recorded_at"].cast(pl.Date)
        lag = (stamp - day).dt.total_days().clip(0)
        self.lags.update(dict(lag.drop_nulls().value_counts().rows()))
        self.late_days.update(dict(stamp.filter(lag > _LATE).value_counts().rows()))
        if table.ending and table.ending[0] in rows.columns:
            end = rows[table.ending[0]].cast(pl.Date)
            lasted = (end - day).dt.total_days() > _LATE
            self.ended += int(lasted.sum())
            self.stamped_at_end += int((lasted & (stamp >= end)).sum())

    def summary(self) -> str | None:
        if not self.lags:
            return None
        days, counts = zip(*self.lags.items(), strict=True)
        half, most, nearly_all = np.quantile(days, [0.5, 0.9, 0.99], weights=counts, method="inverted_cdf")
        return f"days until a row is entered: half within {half}, 90% within {most}, 99% within {nearly_all}"

    def hides_most(self) -> str | None:
        """Why the stamp would hide most of the table's history, if it would."""
        hidden = sum(count for lag, count in self.lags.items() if lag > _HIDDEN)
        if self.rows < _MIN_ROWS or max([hidden, *self.late_days.values()]) <= self.rows / 2:
            return None
        return self._migration() or (
            f"{hidden / self.rows:.0%} of the rows are stamped more than {_HIDDEN} days after their own date, "
            "like a last-changed stamp"
        )

    def recorded_at_warning(self, *, has_versions: bool) -> str | None:
        """Where each change is a new version, a version with an end is rightly stamped at that end."""
        if self.rows < _MIN_ROWS:
            return None
        if not has_versions and self.ended >= _MIN_ROWS and self.stamped_at_end > 0.9 * self.ended:
            return "rows that have ended are stamped at their end, like a last-changed stamp, so none would look open"
        return self.hides_most() or self._migration()

    def _migration(self) -> str | None:
        for day, count in self.late_days.most_common(1):
            if count > max(_SUSPECT * self.rows, _MIN_ROWS / 2):
                return (
                    f"{count / self.rows:.0%} of the rows are stamped on {day}, long after their date, like a migration"
                )
        return None


def stored_delays(connection: Connection, table: Table) -> EntryDelays:
    """With each row's earliest stamp, as the features use it."""
    delays = EntryDelays()
    delays.add(table, connection.read_frame(f"select {table.date}::date, recorded_at::date from raw.{table.name}"))
    return delays
