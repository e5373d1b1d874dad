"""What every reader gives: a header, and batches of cells."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from mhmodels.errors import Refusal
from mhmodels.ingest.contract import folded
from mhmodels.ingest.readers import limits

_LONGEST_NAME = 60  # of a column, as a report shows it

Advance = Callable[[float], None]  # is told how many more of the file's bytes have been read


def refusal(path: Path, line: int, cause: str) -> Refusal:
    place = "row" if path.suffix.lower() == ".parquet" else "line"
    return Refusal(f"{path.name}, {place} {line}: {cause}")


def cut_short(path: Path, line: int) -> Refusal:
    return refusal(path, line, "the file is truncated: it stops in the middle of a row. Export or copy it again.")


def too_wide(path: Path, line: int) -> Refusal:
    return refusal(path, line, f"there are more than {limits.COLUMNS:,} columns, which is the limit.")


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    wanted: Collection[str]
    line: int = 1

    @cached_property
    def _matches(self) -> list[str | None]:
        spellings = {folded(name): name for name in self.wanted}
        return [spellings.get(folded(name)) for name in self.names]

    @cached_property
    def found(self) -> dict[str, int]:
        """The position of each wanted column."""
        return {name: position for position, name in enumerate(self._matches) if name}

    @property
    def ignored(self) -> list[str]:
        names = (name for name, match in zip(self.names, self._matches, strict=True) if name.strip() and not match)
        return ["".join(filter(str.isprintable, name.strip()[:_LONGEST_NAME])) for name in names]

    def checked(self, path: Path) -> "Header":
        if not self.found:
            raise Refusal(
                f"{path.name} has no header: none of its first {limits.HEADER_LINES} lines names a column such as "
                f"{' or '.join(list(self.wanted)[:2])}."
            )
        if len(self.names) > limits.COLUMNS:
            raise too_wide(path, self.line)
        for name in self.found:
            if self._matches.count(name) > 1:
                raise refusal(path, self.line, f"two columns are named {name}. Keep one.")
        return self


@dataclass(frozen=True)
class Sheet:
    """Each batch has the wanted columns that were found, as text or as times, and two more.

    `line` is where the row starts. `misfit` says why its cells do not line up with the header, and is usually null.
    A batch also has `unterminated` if it ends a text file, to mark a last row with no line break after it.
    """

    header: Header
    batches: Iterator[pl.DataFrame]
