"""What one table's source holds, read as a load would read it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import Category, Column, Kind, Level
from mhmodels.sources.extract import Source
from mhmodels.sources.loader import require_columns
from mhmodels.sources.mapping.columns import UNMAPPED
from mhmodels.sources.merging.entry_delays import Stamps
from mhmodels.sources.parsing.cells import Calendar, read_cells, tidied
from mhmodels.sources.parsing.rows import RowReader
from mhmodels.sources.readers.sheet import Advance, Header

_MOST_VALUES, _LONGEST_CODE = 20, 40
_TOO_VARIED = 200  # distinct values, past which a column holds no codes, and may hold names


def is_coded(column: Column) -> bool:
    return isinstance(column, Category | Level) or column in (Kind.YES_NO, Kind.SAFEGUARD)


def codes_among(values: Counter[str]) -> list[tuple[str, int]]:
    """The commonest of the values that look like codes. Free text is never shown."""
    short = ((each, count) for each, count in values.most_common() if len(each) <= _LONGEST_CODE and each.isprintable())
    return list(short) if len(values) <= _TOO_VARIED else []


@dataclass
class Profile:
    source: Source
    header: Header | None = None
    rows: int = 0
    days: list[date] = field(default_factory=list)  # each batch's first and last
    stamps: Stamps = field(default_factory=Stamps)
    has_versions: bool = False
    faults: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    unknown: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    refusal: str | None = None

    def read(self, calendar: Calendar, advance: Advance, *, delta: bool) -> Profile:
        table, origin = self.source.table, self.source.origin
        try:
            with self.source.open(calendar, advance) as sheet:
                self.header = sheet.header
                require_columns(table, origin, sheet.header, delta=delta)
                for cells in sheet.batches:
                    everyone = tidied(cells["patient_id"], Kind.KEY) if "patient_id" in cells.columns else pl.Series()
                    self._add(cells, RowReader(origin, table, sheet.header.found, calendar, everyone, delta))
        except Refusal as refusal:
            self.refusal = str(refusal)
        return self

    def unknown_codes(self, column: str) -> list[tuple[str, int]]:
        return codes_among(self.unknown[column])[:_MOST_VALUES]

    def doubt(self) -> str | None:
        return None if self.source.is_stamp_confirmed else self.stamps.doubt(has_versions=self.has_versions)

    def _add(self, cells: pl.DataFrame, reader: RowReader) -> None:
        batch, table = reader.read(cells), self.source.table
        self.rows += cells.height
        self.days += batch.days.drop_nulls().sort().gather([0, -1]).to_list() if batch.days.count() else []
        self.stamps.add(table, batch.rows)
        self.has_versions |= batch.rows[table.key].drop_nulls().is_duplicated().any()
        self.faults.update(batch.rejects.select("column_name", "cause").rows())
        for name in reader.found:
            if is_coded(column := table.columns[name]) and len(self.unknown[name]) <= _TOO_VARIED:
                given = tidied(cells.filter(pl.col("misfit").is_null())[name], column)
                failed = given.filter(read_cells(given, column, reader.calendar).failed)
                self.unknown[name].update(dict(failed.str.strip_prefix(UNMAPPED).value_counts().rows()))
