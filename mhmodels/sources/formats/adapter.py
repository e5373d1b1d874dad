"""What a standard format's adapter is given, and what it gives."""

import io
import os
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mhmodels.sources.contract import EVENT_CODES, Table
from mhmodels.sources.manifest import Manifest
from mhmodels.sources.mapping.files import ROWS_PER_BATCH, Files, JoinedTable
from mhmodels.sources.mapping.schema import MappingFile
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.parsing.times import is_placeholder
from mhmodels.store import Connection

UNCODED = "Conditions with no ICD or SNOMED CT code, which count in no diagnosis group"


class Spool:
    """Batches that wait on disk, in a file with no name, so that even a killed load leaves nothing behind."""

    def __init__(self, folder: Path, batches: Iterable[pl.DataFrame] = ()) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._places: list[tuple[int, int]] = []
        weakref.finalize(self, self._file.close)
        for batch in batches:
            self.add(batch)

    def add(self, batch: pl.DataFrame) -> None:
        for rows in batch.iter_slices(ROWS_PER_BATCH) if batch.height else [batch]:
            rows.write_ipc(data := io.BytesIO(), compression="lz4")
            self._places.append((data.tell(), self._file.tell()))
            self._file.write(data.getbuffer())
        self._file.flush()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (pl.read_ipc(os.pread(self._file.fileno(), *place)) for place in self._places)


@dataclass
class Adapter:
    """Puts a format's files together into the tables that its mapping names."""

    files: Files
    manifest: Manifest
    rules: MappingFile
    calendar: DateContext
    connection: Connection  # to what is stored, which a delta continues
    home: Path
    remarks: Counter[str] = field(default_factory=Counter)  # for the load report, each with its number of rows
    amendments: dict[str, pl.DataFrame] = field(default_factory=dict)  # by table: see MappedSource
    providers: list[str] = field(default_factory=list)

    def is_wanted(self, name: str) -> bool:
        """Whether the mapping reads this table."""
        return any(part.file == name for parts in self.rules.tables.values() for part in parts)

    def spool(self, batches: Iterable[pl.DataFrame] = ()) -> Spool:
        return Spool(self.home, batches)

    def give(self, name: str, files: tuple[str, ...], rows: pl.DataFrame | Spool) -> None:
        """A spool needs at least one batch, which may be empty."""
        if isinstance(rows, pl.DataFrame):
            self.files.joined[name] = JoinedTable.of(name, files, rows)
        else:
            self.files.joined[name] = JoinedTable(name, files, next(iter(rows)).columns, rows.__iter__)

    def name_codes(self, files: tuple[str, ...], names: pl.DataFrame) -> None:
        """Give the `name` of each event's `code`, unless the trust names them in a file of its own."""
        names = names.drop_nulls().unique("code", keep="last").sort("code")
        if names.height and not any(path.name.lower().startswith(f"{EVENT_CODES.name}.") for path in self.files.paths):
            self.give("names of codes", files, names.with_columns(line=pl.int_range(1, pl.len() + 1)))

    def stored(self, table: Table, condition: str = "true", **parameters: object) -> pl.DataFrame:
        """Stored rows as text. There are none unless the extract is a delta."""
        columns = ", ".join(f"{name}::text" for name in (table.key, *table.values))
        return self.connection.read_frame(
            f"select {columns} from raw.{table.name} where {self.manifest.delta} and ({condition})", parameters
        )

    def days(self, name: str) -> pl.Expr:
        """A column as ISO dates, which sort. A timestamp's date is as written, and an unreadable one stays."""

        def iso(cells: pl.Series) -> pl.Series:
            distinct = cells.drop_nulls().unique()
            read = self.calendar.read(distinct.str.replace(r"[T ]\d\d?:\d\d.*$", ""))
            days = read.dt.to_string("%Y-%m-%d").fill_null(distinct).set(is_placeholder(read), None)
            return cells.replace(distinct, days)

        return pl.col(name).map_batches(iso, pl.String)


def as_date(days: str | pl.Expr) -> pl.Expr:
    return (pl.col(days) if isinstance(days, str) else days).str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False)


def left_join(rows: pl.DataFrame, other: pl.DataFrame, *key: str) -> pl.DataFrame:
    return rows.join(other, on=key, how="left", maintain_order="left")
