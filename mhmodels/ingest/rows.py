"""A batch of cells, sorted into the rows that can be stored and the rejects."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mhmodels.ingest import times
from mhmodels.ingest.cells import Calendar, is_time, read_cells, tidied
from mhmodels.ingest.contract import Kind, Table
from mhmodels.ingest.readers import limits
from mhmodels.ingest.readers.sheet import cut_short, refusal

_FAULT = pl.Schema({"line": pl.Int64, "column_name": pl.String, "cause": pl.String, "set_aside": pl.Boolean})


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame  # line, deleted, and the contract's columns that the file has
    rejects: pl.DataFrame  # line, column_name, cause, set_aside, key, day
    days: pl.Series  # the own date of every row, stored or not
    placeholders: int


@dataclass(frozen=True)
class RowReader:
    path: Path
    table: Table
    found: Collection[str]  # in the file's order
    calendar: Calendar
    patients: pl.Series
    delta: bool

    def read(self, cells: pl.DataFrame) -> Batch:
        lines = cells["line"]
        faults = [_faults(lines, cells["misfit"].is_not_null(), None, cells["misfit"].drop_nulls())]
        fits = cells["misfit"].is_null()
        values, empty, placeholders = {"line": lines, "deleted": pl.repeat(False, len(lines), eager=True)}, {}, 0
        for name in self.found:
            column = self.table.columns[name]
            given = tidied(cells[name], column)
            reading = read_cells(given, column, self.calendar)
            failed = reading.failed & fits
            self._check(name, given, failed, cells)
            faults.append(_faults(lines, failed, name, reading.cause, set_aside=reading.sets_aside))
            values[name] = reading.values
            if is_time(column):
                unknown = times.is_placeholder(reading.values)
                placeholders += int(unknown.sum())
                values[name] = reading.values.set(unknown, None)
            empty[name] = values[name].is_null() & ~reading.failed & fits
        rows = pl.DataFrame(values).with_columns(
            pl.col("deleted").fill_null(False),
            *(pl.col(name).dt.date() for name in self.found if self.table.columns[name] is Kind.BIRTH_DATE),
            *([] if self.table.key in values else [pl.lit(None, pl.String).alias(self.table.key)]),
        )
        key = rows[self.table.key]
        # The key is enough to withdraw a row.
        withdrawal = rows["deleted"] & key.is_not_null()
        for name in empty.keys() & {*self.table.required, *([self.table.key] if self.delta else [])}:
            cause = "empty, or a placeholder" if name == self.table.date else "empty"
            faults.append(_faults(lines, empty[name] & ~withdrawal, name, cause))
        if self.table.date and "patient_id" in values:
            stranger = ~rows["patient_id"].is_in(self.patients.implode()) & fits & ~withdrawal
            faults.append(_faults(lines, stranger, "patient_id", "names no known patient"))
        return self._sorted(rows, pl.concat(faults), placeholders)

    def _sorted(self, rows: pl.DataFrame, faults: pl.DataFrame, placeholders: int) -> Batch:
        # A row whose own date is unreadable is placed in time by its recorded_at.
        dates = [pl.col(name).dt.date() for name in (self.table.date, "recorded_at") if name and name in rows.columns]
        places = rows.select("line", key=self.table.key, day=pl.coalesce(*dates, pl.lit(None, pl.Date)))
        set_aside = faults.filter("set_aside")["line"]
        if set_aside.len():
            rows = rows.filter(~pl.col("line").is_in(set_aside.implode()))
        return Batch(rows, faults.join(places, on="line") if faults.height else faults, places["day"], placeholders)

    def _check(self, name: str, given: pl.Series, failed: pl.Series, cells: pl.DataFrame) -> None:
        """The faults of a cell that put the whole file in doubt."""
        if given.dtype != pl.String:
            return
        for line in cells["line"].filter(given.str.len_bytes() > limits.CELL_BYTES):
            raise refusal(
                self.path, line, f"column {name} is longer than {limits.CELL_BYTES // limits.MB} MB, a cell's limit."
            )
        if not failed.any():
            return
        if "unterminated" in cells.columns and name == list(self.found)[-1]:
            for line in cells["line"].filter(failed & cells["unterminated"]):
                raise cut_short(self.path, line)
        if is_time(column := self.table.columns[name]):
            swapped = times.is_month_first(given.filter(failed), self.calendar.zone, self.calendar.latest_year(column))
            for line in cells["line"].filter(failed).filter(swapped):
                raise refusal(
                    self.path,
                    line,
                    f"column {name} has a month-first date, so the file's other dates would be misread. "
                    "Export dates as YYYY-MM-DD.",
                )


def _faults(
    lines: pl.Series, where: pl.Series, column: str | None, cause: str | pl.Series, *, set_aside: bool = True
) -> pl.DataFrame:
    if not where.any():
        return _FAULT.to_frame()
    return pl.DataFrame({"line": lines.filter(where)}).with_columns(
        column_name=pl.lit(column, pl.String), cause=pl.lit(cause), set_aside=set_aside
    )
