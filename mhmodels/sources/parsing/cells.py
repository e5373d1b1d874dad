"""One column's cells, read as the contract's type."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial

import polars as pl

from mhmodels.core.settings import Settings
from mhmodels.sources.contract import Category, Column, ColumnKind, IntRange, normalise_name
from mhmodels.sources.parsing import diagnoses, numbers, times
from mhmodels.sources.parsing.markup import plain_notes

MAX_KEY_LENGTH = 200
_NULLS = ["", "NULL", "null", "Null"]
# How R, pandas, Excel and database dumps write an empty cell. Where text is allowed, they are text.
MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "\\N"]
_NOT_RATED = (99, 888, 999)
_LOWEST_SCORE, _HIGHEST_SCORE = -5, 48  # a standard score can be negative, and all twelve items add up to 48
_LARGEST_NUMBER = 1e30  # features have single precision
_YES_NO = dict.fromkeys(("yes", "y", "true", "t", "1"), True) | dict.fromkeys(("no", "n", "false", "f", "0"), False)
_YEARS_BOOKED_AHEAD = 10


@dataclass(frozen=True)
class DateContext:
    zone: str
    today: date
    cutoff: date | None = None  # as stated

    @classmethod
    def of(cls, settings: Settings, cutoff: date | None = None) -> DateContext:
        return cls(settings.timezone.key, settings.today(), cutoff)

    @property
    def future(self) -> datetime:
        """The first day on which nothing can have happened yet. It allows a day for clocks and time zones."""
        return datetime.combine(max(self.today, self.cutoff or self.today) + timedelta(days=2), time())

    def latest_year(self, column: Column) -> int:
        return self.today.year + (0 if column is ColumnKind.BIRTH_DATE else _YEARS_BOOKED_AHEAD)

    def read(self, cells: pl.Series, column: Column = ColumnKind.TIME) -> pl.Series:
        if column is ColumnKind.BIRTH_DATE:
            return times.read_birth_dates(cells, self.zone, self.latest_year(column))
        return times.read_times(cells, self.zone, self.latest_year(column), keep_order=column is ColumnKind.RECORDED_AT)


@dataclass(frozen=True)
class ParsedCells:
    values: pl.Series
    failed: pl.Series  # where a cell held something that could not be read; its value is null
    cause: str
    sets_aside: bool  # whether a failure rejects the whole row, or only the cell
    placeholders: int = 0  # dates that stand for unknown or still open; their value is null


def is_time(column: Column) -> bool:
    return column in (ColumnKind.TIME, ColumnKind.RECORDED_AT, ColumnKind.BIRTH_DATE)


def clean_cells(cells: pl.Series, column: Column) -> pl.Series:
    """Strip surrounding spaces and NULs, which Postgres cannot store, and make empty cells null."""
    if cells.dtype != pl.String:
        if is_time(column):
            return cells
        cells = cells.cast(pl.String)
    if cells.str.contains("\0", literal=True).any():
        cells = cells.str.replace_all("\0", "", literal=True)
    cells = cells.str.strip_chars()
    if column in (ColumnKind.KEY, ColumnKind.TEXT):
        cells = numbers.in_full(cells)
    return _emptied(cells, cells.is_in(_NULLS))


def parse_cells(cells: pl.Series, column: Column, calendar: DateContext) -> ParsedCells:
    def parsed(values: pl.Series, cause: str, *, sets_aside: bool = True) -> ParsedCells:
        failed = values.is_null() & cells.is_not_null()
        if cells.dtype == pl.String and failed.any():
            failed &= ~cells.is_in(MISSING)
        return ParsedCells(values.alias(cells.name), failed, cause, sets_aside)

    match column:
        case Category(values):
            spellings = {normalise_name(value): value for value in values.split()}
            found = _each_distinct(cells, lambda cell: spellings.get(normalise_name(cell)), pl.String())
            return parsed(found, "not one of the known categories", sets_aside=False)
        case IntRange(lowest, highest, unknown):
            found = _each_distinct(cells, partial(_level, column), pl.Int32())
            read = parsed(found, f"not a whole number from {lowest} to {highest}", sets_aside=False)
            return read if unknown is None else _without(read, found.is_in([unknown, *_NOT_RATED]))
        case ColumnKind.YES_NO | ColumnKind.STRICT_YES_NO:
            found = _each_distinct(cells, lambda cell: _YES_NO.get(_whole(cell).lower()), pl.Boolean())
            return parsed(found, "not yes or no", sets_aside=column is ColumnKind.STRICT_YES_NO)
        case ColumnKind.TIME | ColumnKind.RECORDED_AT | ColumnKind.BIRTH_DATE:
            found = calendar.read(cells, column)
            placeholders = times.is_placeholder(found)
            read = parsed(found.dt.date() if column is ColumnKind.BIRTH_DATE else found, "not a date")
            return replace(_without(read, placeholders), placeholders=int(placeholders.sum()))
        case ColumnKind.SCORE:
            found = _number(cells)
            is_unknown = found.is_in([float(code) for code in _NOT_RATED])
            found = _emptied(found, ~(found.is_between(_LOWEST_SCORE, _HIGHEST_SCORE) | is_unknown))
            cause = f"not a number from {_LOWEST_SCORE} to {_HIGHEST_SCORE}"
            return _without(parsed(found, cause, sets_aside=False), is_unknown)
        case ColumnKind.NUMBER:
            found = _number(cells)
            return parsed(_emptied(found, ~(found.abs() < _LARGEST_NUMBER)), "not a number", sets_aside=False)
        case ColumnKind.KEY:
            return parsed(
                _emptied(cells, cells.str.len_bytes() > MAX_KEY_LENGTH), f"longer than {MAX_KEY_LENGTH} bytes"
            )
        case ColumnKind.DIAGNOSIS:
            codes = diagnoses.read_codes(_emptied(cells, cells.is_in(MISSING)))
            return _without(parsed(codes, ""), codes == "")
        case ColumnKind.NOTE:
            notes = plain_notes(cells)
            return _without(parsed(notes, "HTML or RTF that cannot be read"), notes == "")
        case ColumnKind.LABEL:
            return parsed(cells.str.to_lowercase().str.replace_all(r"[\s-]+", "_"), "")
        case ColumnKind.TEXT:
            return parsed(cells, "")


def _number(cells: pl.Series) -> pl.Series:
    """A comma is the decimal mark, unless it could part thousands."""
    return (
        cells.str.replace(r"^(-?\d+),(\d\d?|\d{4,})$|^(-?0),(\d+)$", "$1$3.$2$4")
        .cast(pl.Float64, strict=False)
        .round(12)
    )


def _emptied(values: pl.Series, where: pl.Series) -> pl.Series:
    return values.set(where.fill_null(False), None) if where.any() else values


def _without(parsed: ParsedCells, unknown: pl.Series) -> ParsedCells:
    return replace(parsed, values=_emptied(parsed.values, unknown))


def _each_distinct(cells: pl.Series, read: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
    distinct = cells.drop_nulls().unique()
    if distinct.is_empty():
        return pl.repeat(None, cells.len(), dtype=dtype, eager=True)
    return cells.replace_strict(distinct, pl.Series(map(read, distinct), dtype=dtype), return_dtype=dtype)


def _whole(cell: str) -> str:
    """Drop a zero fraction, since a column with gaps is often saved as floating-point: 2.0 for 2."""
    return re.sub(r"[.,](?:00?|0{4,})$|\.000$", "", cell)


def _level(level: IntRange, cell: str) -> int | None:
    digits = _whole(cell)
    number = int(digits) if re.fullmatch("[0-9]{1,9}", digits) else -1
    is_unknown = level.unknown is not None and number in (level.unknown, *_NOT_RATED)
    return number if level.lowest <= number <= level.highest or is_unknown else None
