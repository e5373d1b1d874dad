"""A batch of cells, sorted into the rows that can be stored and the rejects."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from mhmodels.sources.contract import DIAGNOSES, Category, ColumnKind, Table
from mhmodels.sources.parsing import diagnoses, numbers, times
from mhmodels.sources.parsing.cells import DateContext, clean_cells, is_time, parse_cells
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.table import Origin, refusal, truncated

_FUTURE = "in the future, so the row counts as entered on its own date"
_SNOMED = "a SNOMED CT code where ICD is expected, and no snomed_map file has it"
_FAULT = pl.Schema({"line": pl.Int64, "column_name": pl.String, "cause": pl.String, "set_aside": pl.Boolean})


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame  # line, deleted, and the contract's columns that the file has
    rejects: pl.DataFrame  # line, column_name, cause, set_aside, key, day
    days: pl.Series  # the event date of every row, stored or not
    placeholders: int


@dataclass(frozen=True)
class RowReader:
    origin: Origin
    table: Table
    found: Collection[str]  # in the file's order
    calendar: DateContext
    patients: pl.Series
    delta: bool
    oldest_note: date | None = None

    def read(self, cells: pl.DataFrame) -> Batch:
        lines, fits = cells["line"], cells["parse_error"].is_null()
        faults = [_faults(lines, ~fits, None, cells["parse_error"].drop_nulls())]
        rows = cells.select("line", pl.lit(None, pl.String).alias(self.table.key), deleted=False)
        empty, placeholders = {}, 0
        for name in self.found:
            column = self.table.columns[name]
            given = clean_cells(cells[name], column)
            parsed = parse_cells(given, column, self.calendar)
            self._check(name, given, parsed.failed & fits, cells)
            faults.append(_faults(lines, parsed.failed & fits, name, parsed.cause, set_aside=parsed.sets_aside))
            rows = rows.with_columns(parsed.values)
            empty[name] = parsed.values.is_null() & ~parsed.failed
            placeholders += parsed.placeholders
        rows = rows.with_columns(pl.col("deleted").fill_null(False))
        if self.oldest_note and {"text", "written_at"} <= set(rows.columns):
            rows = rows.with_columns(text=pl.when(pl.col("written_at") >= self.oldest_note).then("text"))
        if "recorded_at" in rows.columns and (is_future := rows["recorded_at"] >= self.calendar.future).any():
            faults.append(_faults(lines, is_future.fill_null(False) & fits, "recorded_at", _FUTURE, set_aside=False))
            rows = rows.with_columns(recorded_at=pl.when(is_future).then(self._own_date(rows)).otherwise("recorded_at"))
        if self.table is DIAGNOSES and "code" in rows.columns and (is_snomed := _is_undeclared_snomed(rows)).any():
            faults.append(_faults(lines, is_snomed & fits, "code", _SNOMED, set_aside=False))
            rows = rows.with_columns(code=pl.when(~is_snomed).then("code"))
        faults += self._incomplete(rows, empty, fits)
        return self._sorted(rows, pl.concat(faults), placeholders)

    def _own_date(self, rows: pl.DataFrame) -> pl.Expr:
        """The event date, to replace a future recorded_at, which would hide its row and outrank later versions."""
        dates = [pl.col(name) for name in (self.table.date, *self.table.ending[:1]) if name and name in rows.columns]
        past = (pl.when(each < self.calendar.future).then(each) for each in dates)
        return pl.max_horizontal(*past, pl.lit(None, times.LOCAL))

    def _incomplete(self, rows: pl.DataFrame, empty: dict[str, pl.Series], fits: pl.Series) -> Iterator[pl.DataFrame]:
        table, lines = self.table, rows["line"]
        judged = fits & ~(rows["deleted"] & rows[table.key].is_not_null())  # the key is enough to withdraw a row
        for name in empty.keys() & {*table.required, *([table.key] if self.delta else [])}:
            yield _faults(
                lines, empty[name] & judged, name, "empty, or a placeholder" if name == table.date else "empty"
            )
        if table.date and "patient_id" in self.found:
            known = rows["patient_id"].is_in(self.patients.implode())
            yield _faults(lines, ~known & judged, "patient_id", "names no known patient")

    def _sorted(self, rows: pl.DataFrame, faults: pl.DataFrame, placeholders: int) -> Batch:
        # A row whose event date is unreadable is placed in time by its recorded_at.
        dates = [pl.col(name).dt.date() for name in (self.table.date, "recorded_at") if name and name in rows.columns]
        places = rows.select("line", key=self.table.key, day=pl.coalesce(*dates, pl.lit(None, pl.Date)))
        set_aside = faults.filter("set_aside")["line"]
        if set_aside.len():
            rows = rows.filter(~pl.col("line").is_in(set_aside.implode()))
        return Batch(rows, faults.join(places, on="line") if faults.height else faults, places["day"], placeholders)

    def _check(self, name: str, given: pl.Series, failed: pl.Series, cells: pl.DataFrame) -> None:
        """Refuse the whole file for an oversized cell, a rounded id, a truncated last row or a month-first date."""
        if given.dtype != pl.String:
            return
        for line in cells["line"].filter(given.str.len_bytes() > limits.CELL_BYTES):
            raise refusal(
                self.origin, line, f"column {name} is longer than {limits.CELL_BYTES // limits.MB} MB, a cell's limit."
            )
        column = self.table.columns[name]
        if column in (ColumnKind.KEY, ColumnKind.DIAGNOSIS) and (row := numbers.first_rounded(given)) is not None:
            raise refusal(self.origin, cells["line"][row], f"column {name} {numbers.ROUNDED}")
        if not failed.any():
            return
        if "unterminated" in cells.columns and name == list(self.found)[-1]:
            for row in (failed & cells["unterminated"]).arg_true():
                if not isinstance(column, Category) or column.has_one_starting(given[row]):
                    raise truncated(self.origin, cells["line"][row])
        if is_time(column):
            swapped = times.is_month_first(given.filter(failed), self.calendar.zone, self.calendar.latest_year(column))
            for line in cells["line"].filter(failed).filter(swapped):
                raise refusal(
                    self.origin,
                    line,
                    f"column {name} has a month-first date, so the file's other dates would be misread. "
                    "Export dates as YYYY-MM-DD.",
                )


def _is_undeclared_snomed(rows: pl.DataFrame) -> pl.Series:
    is_snomed = diagnoses.snomed_ids(rows["code"]).is_not_null()
    return is_snomed & (rows["system"].fill_null("icd10") == "icd10") if "system" in rows.columns else is_snomed


def _faults(
    lines: pl.Series, where: pl.Series, column: str | None, cause: str | pl.Series, *, set_aside: bool = True
) -> pl.DataFrame:
    if not where.any():
        return _FAULT.to_frame()
    return pl.DataFrame({"line": lines.filter(where)}).with_columns(
        column_name=pl.lit(column, pl.String), cause=pl.lit(cause), set_aside=set_aside
    )
