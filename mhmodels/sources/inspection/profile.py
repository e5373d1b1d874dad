"""Profiles one table's source, read as a load would read it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import Category, Column, ColumnKind, IntRange
from mhmodels.sources.extract import Extract, TableSource
from mhmodels.sources.loader import require_columns
from mhmodels.sources.mapping.columns import UNMAPPED
from mhmodels.sources.merging.entry_delays import EntryDelays
from mhmodels.sources.parsing.cells import clean_cells, parse_cells
from mhmodels.sources.parsing.day_order import DayOrder
from mhmodels.sources.parsing.rows import RowReader
from mhmodels.sources.readers.table import Header, OnProgress

_MAX_VALUES, _MAX_CODE_LENGTH = 20, 40
_MAX_DISTINCT_CODES = 200  # a column with more distinct values is not coded, and may hold names


def is_coded(column: Column) -> bool:
    return isinstance(column, Category | IntRange) or column in (ColumnKind.YES_NO, ColumnKind.STRICT_YES_NO)


def codes_among(values: Counter[str]) -> list[tuple[str, int]]:
    """The commonest of the values that look like codes. Free text is never shown."""
    short = (
        (each, count) for each, count in values.most_common() if len(each) <= _MAX_CODE_LENGTH and each.isprintable()
    )
    return list(short) if len(values) <= _MAX_DISTINCT_CODES else []


@dataclass
class TableProfile:
    source: TableSource
    header: Header | None = None
    rows: int = 0
    days: list[date] = field(default_factory=list)  # each batch's first and last
    delays: EntryDelays = field(default_factory=EntryDelays)
    day_order: DayOrder = field(default_factory=DayOrder)
    placeholders: int = 0
    keys: list[pl.Series] = field(default_factory=list)  # hashed, to find versions of a row in any batch or file
    faults: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    unknown: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    refusal: str | None = None

    def read(self, extract: Extract, advance: OnProgress) -> TableProfile:
        table, origin, calendar, delta = (
            self.source.table,
            self.source.origin,
            extract.adapter.calendar,
            extract.manifest.delta,
        )
        try:
            with extract.open(self.source, advance) as sheet:
                self.header = sheet.header
                require_columns(table, origin, sheet.header, delta=delta)
                for cells in sheet.batches:
                    everyone = (
                        clean_cells(cells["patient_id"], ColumnKind.KEY)
                        if "patient_id" in cells.columns
                        else pl.Series()
                    )
                    self._add(cells, RowReader(origin, table, sheet.header.found, calendar, everyone, delta))
        except Refusal as refusal:
            self.refusal = str(refusal)
        return self

    def unknown_codes(self, column: str) -> list[tuple[str, int]]:
        return codes_among(self.unknown[column])[:_MAX_VALUES]

    @cached_property
    def recorded_at_warning(self) -> str | None:
        if self.source.is_recorded_at_confirmed or not self.keys:
            return None
        keys = pl.concat(self.keys)
        return self.delays.recorded_at_warning(has_versions=keys.n_unique() < keys.len())

    def _add(self, cells: pl.DataFrame, reader: RowReader) -> None:
        batch, table = reader.read(cells), self.source.table
        self.rows += cells.height
        self.days += batch.days.drop_nulls().sort().gather([0, -1]).to_list() if batch.days.count() else []
        self.delays.add(table, batch.rows)
        self.day_order.add(table, batch.rows)
        self.placeholders += batch.placeholders
        self.keys.append(batch.rows[table.key].drop_nulls().hash())
        self.faults.update(batch.rejects.select("column_name", "cause").rows())
        for name in reader.found:
            if is_coded(column := table.columns[name]) and len(self.unknown[name]) <= _MAX_DISTINCT_CODES:
                given = clean_cells(cells.filter(pl.col("parse_error").is_null())[name], column)
                failed = given.filter(parse_cells(given, column, reader.calendar).failed)
                self.unknown[name].update(dict(failed.str.strip_prefix(UNMAPPED).value_counts().rows()))
