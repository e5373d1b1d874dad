"""The files that a mapping may name, and which of their rows it has taken."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import normalise_name
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.formats import ENDINGS, is_readable, open_table, stem
from mhmodels.sources.readers.table import LINES_PER_FILE, Header, OnProgress, SourceTable

ROWS_PER_BATCH = 100_000
_SHARD_NUMBER = re.compile(r"(?:[-_.]?0\d{4,}(?:-of-\d+)?|\.\d{3})$")


@dataclass(frozen=True, eq=False)
class JoinedTable:
    """A table that a standard format puts together from its files. Its `line` counts as in `Origin`."""

    name: str
    files: tuple[str, ...]
    columns: Sequence[str]
    batches: Callable[[], Iterable[pl.DataFrame]]

    @classmethod
    def of(cls, name: str, files: tuple[str, ...], rows: pl.DataFrame) -> JoinedTable:
        return cls(name, files, rows.columns, lambda: rows.iter_slices(ROWS_PER_BATCH))


File = Path | JoinedTable


@dataclass
class Files:
    folder: Path
    paths: Sequence[Path]
    encoding: str | None = None
    empty: Sequence[str] = ()  # further ways to write an empty cell
    joined: dict[str, JoinedTable] = field(default_factory=dict)
    used: set[Path] = field(default_factory=set)
    _taken: dict[File, np.ndarray] = field(default_factory=dict)  # by row: 1 if seen, 2 if a table took it

    def name_of(self, file: File) -> str:
        return file.relative_to(self.folder).as_posix() if isinstance(file, Path) else file.name

    def names_of(self, file: File) -> tuple[str, ...]:
        return file.files if isinstance(file, JoinedTable) else (self.name_of(file),)

    def table_of(self, path: Path) -> str:
        """The name that a table's shards share: that of their folder, or theirs without its number."""
        top = self.folder / path.relative_to(self.folder).parts[0]
        name = stem(top) if is_readable(top) else top.name
        return _SHARD_NUMBER.sub("", name) if top == path else name

    @cached_property
    def tables(self) -> dict[str, list[Path]]:
        tables = defaultdict(list)
        for path in self.paths:
            tables[self.table_of(path)].append(path)
        return tables

    @cached_property
    def _readable(self) -> list[tuple[str, Path]]:
        """Each file that can be read, by its name with and without the extension."""
        names = {path: self.name_of(path) for path in self.paths if is_readable(path)}
        return [
            (each, path) for path, name in names.items() for each in (name, name.removesuffix(path.name) + stem(path))
        ]

    def named(self, pattern: str, *, optional: bool) -> Sequence[File]:
        return [self.joined[pattern]] if pattern in self.joined else self.matching(pattern, optional=optional)

    def matching(self, pattern: str, *, optional: bool) -> list[Path]:
        """The files that match a name, in any case, with or without the extension, or else a table's shards.

        Only * or ? may match several files that are not shards.
        """

        def matches(name: str) -> bool:
            return name.count("/") == pattern.count("/") and fnmatchcase(
                name.lower(), pattern.lower().replace("[", "[[]")
            )

        found = sorted({path for name, path in self._readable if matches(name)})
        if len(found) > 1 and not set("*?") & set(pattern):
            raise Refusal(f"{' and '.join(path.name for path in found)} are files for one table. Keep one.")
        found = self.take(found) or self.shards(matches)
        if not found and not optional:
            raise Refusal(f"The mapping names the file {pattern}, which the extract does not have.")
        return found

    def shards(self, is_named: Callable[[str], bool]) -> list[Path]:
        """Spark writes an empty file for a shard with no rows."""
        found = [path for table, paths in self.tables.items() if is_named(table) for path in paths]
        for path in found:
            limits.check_file(path)
            if not is_readable(path) and path.stat().st_size:
                raise Refusal(f"{self.name_of(path)} is not in a form that can be read. It must end in {ENDINGS}.")
        return [path for path in self.take(found) if path.stat().st_size]

    def take(self, paths: list[Path]) -> list[Path]:
        for path in paths:
            limits.check_file(path)
        self.used.update(paths)
        return paths

    def unused(self) -> list[str]:
        """Files that could have been meant as tables. A folder stands for its files."""
        unused = dict.fromkeys(
            self.name_of(path).partition("/")[:2] for path in self.paths if path not in self.used and is_readable(path)
        )
        return [top + slash for top, slash in unused]

    @contextmanager
    def open(self, file: File, wanted: Collection[str], advance: OnProgress) -> Iterator[SourceTable]:
        if isinstance(file, Path):
            with open_table(file, wanted, advance, self.encoding) as sheet:
                yield SourceTable(sheet.header, map(self.emptied, sheet.batches))
            return
        names = [name for name in file.columns if name not in ("line", "parse_error")]
        header = Header([name for name in names if normalise_name(name) in map(normalise_name, wanted)], wanted)
        columns = {name: header.names[at] for name, at in header.found.items()}
        fault = pl.col("parse_error") if "parse_error" in file.columns else pl.lit(None, pl.String)
        yield SourceTable(header, (rows.select("line", parse_error=fault, **columns) for rows in file.batches()))

    def mark(self, file: File, start: int, taken: pl.Series) -> None:
        marks, end = self._taken.get(file, np.zeros(0, np.int8)), start + taken.len()
        if len(marks) < end:
            marks = self._taken[file] = np.pad(marks, (0, 2 * end - len(marks)))
        marks[start:end] = np.maximum(marks[start:end], 1 + taken.to_numpy())

    def left_out(self) -> dict[str, int]:
        """The rows of each file that no table's filter took. A joined table's column `about` says what they were."""
        counts = Counter[str]()
        for file, marks in self._taken.items():
            name = (
                self.name_of(file)
                if isinstance(file, JoinedTable) or file.parent == self.folder
                else f"{self.table_of(file)}/"
            )
            if isinstance(file, JoinedTable) and "about" in file.columns and (marks == 1).any():
                start = 0
                for rows in file.batches():
                    left = rows["about"].filter(marks[start : (start := start + rows.height)] == 1)
                    counts.update(
                        {f"{name} ({about})": count for about, count in left.value_counts().sort("about").rows()}
                    )
            else:
                counts[name] += int((marks == 1).sum())
        return dict(+counts)

    def emptied(self, cells: pl.DataFrame) -> pl.DataFrame:
        text = pl.col(pl.String)
        return cells.with_columns(pl.when(~text.is_in(self.empty)).then(text)) if self.empty else cells


def numbered_from(file_number: int) -> pl.Expr:
    return pl.col("line").cast(pl.Int64) + file_number * LINES_PER_FILE
