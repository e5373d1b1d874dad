"""The files that a mapping may name, and which of their rows it has taken."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import normalise_name
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.formats import is_readable, open_table, stem
from mhmodels.sources.readers.table import LINES_PER_FILE, Header, OnProgress, SourceTable

_ROWS_PER_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class JoinedTable:
    """A table that a standard format puts together from its files. Its `line` counts as in `Origin`."""

    name: str
    rows: pl.DataFrame
    files: tuple[str, ...]


File = Path | JoinedTable


@dataclass
class Files:
    paths: Sequence[Path]
    encoding: str | None = None
    joined: Mapping[str, JoinedTable] = field(default_factory=dict)
    used: set[Path] = field(default_factory=set)
    _taken: dict[File, np.ndarray] = field(default_factory=dict)  # by row: 1 if seen, 2 if a table took it

    def named(self, pattern: str, *, optional: bool) -> Sequence[File]:
        """The files that match a name, in any case, with or without the extension. Only * or ? may match several."""
        if pattern in self.joined:
            return [self.joined[pattern]]
        found = [
            path
            for path in self.paths
            if is_readable(path)
            and any(fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]")) for name in (path.name, stem(path)))
        ]
        if not found and not optional:
            raise Refusal(f"The mapping names the file {pattern}, which the extract does not have.")
        if len(found) > 1 and not set("*?") & set(pattern):
            raise Refusal(f"{' and '.join(path.name for path in found)} are files for one table. Keep one.")
        for path in found:
            limits.check_file(path)
        self.used.update(found)
        return found

    @contextmanager
    def open(self, file: File, wanted: Collection[str], advance: OnProgress) -> Iterator[SourceTable]:
        if isinstance(file, Path):
            with open_table(file, wanted, advance, self.encoding) as sheet:
                yield sheet
            return
        names = [name for name in file.rows.columns if name != "line"]
        header = Header([name for name in names if normalise_name(name) in map(normalise_name, wanted)], wanted)
        columns = {name: header.names[at] for name, at in header.found.items()}
        rows = file.rows.select("line", parse_error=pl.lit(None, pl.String), **columns)
        yield SourceTable(header, rows.iter_slices(_ROWS_PER_BATCH))

    def mark(self, file: File, start: int, taken: pl.Series) -> None:
        marks, end = self._taken.get(file, np.zeros(0, np.int8)), start + taken.len()
        if len(marks) < end:
            marks = self._taken[file] = np.pad(marks, (0, 2 * end - len(marks)))
        marks[start:end] = np.maximum(marks[start:end], 1 + taken.to_numpy())

    def left_out(self) -> dict[str, int]:
        """The rows of each file that no table's filter took."""
        return {file.name: count for file, marks in self._taken.items() if (count := int((marks == 1).sum()))}


def names_of(file: File) -> tuple[str, ...]:
    return file.files if isinstance(file, JoinedTable) else (file.name,)


def numbered_from(file_number: int) -> pl.Expr:
    return pl.col("line").cast(pl.Int64) + file_number * LINES_PER_FILE
