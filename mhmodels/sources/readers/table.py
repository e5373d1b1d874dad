"""What every reader gives: a header, and batches of cells."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import normalise_name
from mhmodels.sources.readers import limits

LINES_PER_FILE = 10**10  # a row's number is its line, plus this for each file before its own

_MAX_NAME_LENGTH = 60  # of a column, as a report shows it

# An id such as P000139 is no name, and a line with a number or a date in it is no header.
_NAME = re.compile(r"(?:(?!.*\d{3})[\[#_]?[^\W\d]|\[?[^\W\d]{4}(?!.*\d{5})).{0,100}")
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\W]*+(?:[a-z]{1,9}\W?\d[\d\W]*+)?z?", re.IGNORECASE)

ANY_NAMES: Collection[str] = ("any column",)  # as `wanted`: the header is the line with the most names, and no data
OnProgress = Callable[[float], None]  # is told how many more of the file's bytes have been read


def counted_in(file: str) -> str:
    """What a row's number counts, in this file."""
    return {".parquet": "row", ".json": "entry"}.get(Path(file.lower().removesuffix(".gz")).suffix, "line")


def place_in(source: Path | Origin, number: int) -> str:
    file, line = (source.name, number) if isinstance(source, Path) else source.place(number)
    return f"{file}, {counted_in(file)} {line}"


def refusal(source: Path | Origin, line: int, cause: str) -> Refusal:
    return Refusal(f"{place_in(source, line)}: {cause}")


def truncated(path: Path | Origin, line: int) -> Refusal:
    return refusal(path, line, "the file is truncated: it stops in the middle of a row. Export or copy it again.")


def too_wide(path: Path, line: int) -> Refusal:
    return refusal(path, line, f"there are more than {limits.COLUMNS:,} columns, which is the limit.")


def _any_names(cells: Sequence[str]) -> list[str | None]:
    """The first of each name, if these cells can be a header."""
    firsts = {normalise_name(cell): at for at, cell in reversed(list(enumerate(cells))) if _NAME.fullmatch(cell)}
    filled = [cell for cell in cells if cell]
    is_header = 2 * len(firsts) > len(filled) and not any(map(_NUMBER_OR_DATE.fullmatch, filled))
    return [
        f"_{cell}" if is_header and firsts.get(normalise_name(cell)) == at else None for at, cell in enumerate(cells)
    ]


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    wanted: Collection[str]
    line: int = 1
    unused: Sequence[str] = ()  # of the files behind a mapped table

    @cached_property
    def _matches(self) -> list[str | None]:
        if self.wanted is ANY_NAMES:
            return _any_names([name.strip() for name in self.names])
        spellings = {normalise_name(name): name for name in self.wanted}
        return [spellings.get(normalise_name(name)) for name in self.names]

    @cached_property
    def found(self) -> dict[str, int]:
        """The position of each wanted column."""
        return {name: position for position, name in enumerate(self._matches) if name}

    @property
    def ignored(self) -> list[str]:
        names = (name for name, match in zip(self.names, self._matches, strict=True) if name.strip() and not match)
        return ["".join(filter(str.isprintable, name.strip()[:_MAX_NAME_LENGTH])) for name in (*names, *self.unused)]

    def checked(self, path: Path) -> Header:
        if not self.found and self.wanted is ANY_NAMES:
            raise Refusal(f"{path.name}: none of its first {limits.HEADER_LINES} lines is a row of column names.")
        if not self.found:
            raise Refusal(
                f"{path.name}: none of its first {limits.HEADER_LINES} lines names a column such as "
                f"{' or '.join(name.lstrip('_') for name in list(self.wanted)[:2])}. If it has no header, add one. "
                "If its columns have other names, give a mapping: `mhmodels inspect` writes one to start from."
            )
        if len(self.names) > limits.COLUMNS:
            raise too_wide(path, self.line)
        for name in self.found:
            if self._matches.count(name) > 1:
                raise refusal(path, self.line, f"two columns are named {name.lstrip('_')}. Keep one.")
        return self


@dataclass(frozen=True)
class SourceTable:
    """A header, and batches that have the wanted columns that were found, as text or as times, and two more.

    `line` is where the row starts. `parse_error` says why its cells do not line up with the header, if they do not.
    A batch also has `unterminated` if it ends a text file, to mark a last row with no line break after it.
    """

    header: Header
    batches: Iterator[pl.DataFrame]


@dataclass(frozen=True)
class Origin:
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        names = list(dict.fromkeys(self.files))
        return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} other files"

    def place(self, number: int) -> tuple[str, int]:
        file, line = divmod(number, LINES_PER_FILE)
        return self.files[file], line
