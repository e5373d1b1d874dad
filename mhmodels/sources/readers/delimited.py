"""Text separated by commas, semicolons, tabs or pipes.

Python's reader is the authority, since only it is strict about quotes and knows a row's line. Arrow is ten times as
fast, and takes the blocks that leave no room to differ: those with one full row on each line.
"""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv

from mhmodels.core.formulas import unescape_frame
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.grid import Row, as_grids, cell, data_rows
from mhmodels.sources.readers.table import ANY_NAMES, Header, OnProgress, SourceTable, refusal, too_wide
from mhmodels.sources.readers.text import TextStream, open_text

_DELIMITERS = ",;\t|"


@contextmanager
def open_delimited(
    path: Path, wanted: Collection[str], advance: OnProgress, encoding: str | None = None
) -> Iterator[SourceTable]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    with open_text(path, advance, encoding) as text:
        top: list[str] = []
        while len(top) < limits.HEADER_LINES and sum(map(len, top)) < limits.BATCH_BYTES and (line := text.read()):
            top.append(line.lstrip("\ufeff"))
        header, delimiter = _header(top or [""], wanted)
        grids = _grids(text, "".join(top[header.line :]), header, delimiter)
        yield SourceTable(header.checked(path), data_rows(path, header, grids))


def _header(top: Sequence[str], wanted: Collection[str]) -> tuple[Header, str]:
    """The line with the most wanted names, up to the first that has several and is as wide as the next.

    So no row of data is taken for a header where any names will do.
    """
    candidates = []
    for number, (line, following) in enumerate(zip_longest(top, top[1:], fillvalue=""), 1):
        for delimiter in _DELIMITERS:
            header = Header(_leniently(line[: limits.MB // 10], delimiter), wanted, number)
            candidates.append((header, delimiter))
            enough = max(len(header.names) // 2, 1) if wanted is ANY_NAMES else 1
            if len(header.found) > enough and len(header.names) == len(
                _leniently(following[: limits.MB // 10], delimiter)
            ):
                return header, delimiter
    return max(candidates, key=lambda candidate: len(candidate[0].found))


def _leniently(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _grids(text: TextStream, start: str, header: Header, delimiter: str) -> Iterator[pl.DataFrame]:
    width, before, is_escaped = len(header.names), header.line, False

    def doubled(lines: str) -> str:
        """Spark escapes a quote with a backslash, which the standard way cannot have before a letter or a digit."""
        nonlocal is_escaped
        is_escaped = is_escaped or ('\\"' in lines and re.search(r'\\"\w', lines) is not None)
        return re.sub(r'\\(["\\])', lambda found: '""' if found[1] == '"' else "\\", lines) if is_escaped else lines

    while block := start + text.read(limits.BATCH_BYTES):
        if delimiter == "\t" and _ends_in_a_quote(block):  # the next line shows whether it opens a cell
            block += text.read()
        block = doubled(block)
        is_cut = text.unterminated and _ends_in_a_quote(block)
        plain = [] if is_cut else _plain(block, range(before + 1, text.line + 1), width, delimiter)
        rows = [] if plain else list(_rows(text, block, before, delimiter, doubled))
        last = rows[-1][0] if rows else text.line
        grids = plain or as_grids(rows, width)
        for grid in map(unescape_frame, grids) if rows or "'" in block else grids:
            yield grid.with_columns(unterminated=pl.col("line") == last) if text.unterminated else grid
        start, before = "", text.line


def _ends_in_a_quote(block: str) -> bool:
    return block.count('"', block.rfind("\n", 0, -1) + 1) % 2 == 1


def _plain(block: str, lines: range, width: int, delimiter: str) -> list[pl.DataFrame]:
    """Split at every separator, if that fills each row. Between tabs a stray quote is text, as in Athena's files."""
    names = [cell(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * limits.BATCH_BYTES),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    grid = pl.DataFrame(table)
    if grid.height != len(lines):
        return []
    if '"' in block:
        cells = pl.all().str.strip_chars_start(" ")
        is_quoted = cells.str.contains(r'^"(?:[^"]|"")*"$')
        if (delimiter != "\t" or width == 1) and any(
            grid.select((cells.str.starts_with('"') & ~is_quoted).any()).row(0)
        ):
            return []
        inner = cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
        grid = grid.select(pl.when(is_quoted).then(inner).otherwise(cells))
    return [grid.with_columns(line=pl.int_range(lines.start, lines.stop), width=width, overflows=False)]


def _rows(text: TextStream, block: str, before: int, delimiter: str, doubled: Callable[[str], str]) -> Iterator[Row]:
    lines = [line + "\n" for line in block.split("\n")[:-1]]
    done = 0

    def overrun() -> Iterator[str]:
        """The rest of a quoted cell that runs past the block."""
        length = 0
        while length < limits.ROW_BYTES and (line := text.read()):
            length += max(len(line), 40)  # so that millions of short lines are not read one by one
            yield doubled(line)

    reader = csv.reader(chain(lines, overrun()), delimiter=delimiter, skipinitialspace=True, strict=True)
    while done < len(lines):
        try:
            row = next(reader)
        except csv.Error:
            # Quotes that pair up within one line swallow no rows: `"Fine" she said`, or a space after a quoted cell.
            if reader.line_num > done + 1 or lines[done].count('"') % 2:
                raise refusal(
                    text.path,
                    before + done + 1,
                    "a quote opens in this row and is not closed properly, so the rows after it cannot be told apart. "
                    "The file is truncated, or a quote inside a cell is not doubled.",
                ) from None
            if len(lines[done]) > limits.ROW_BYTES:
                raise text.too_long(before + done + 1) from None
            row = _leniently(lines[done], delimiter)
        if len(row) > limits.COLUMNS:
            raise too_wide(text.path, before + done + 1)
        if row:
            yield before + done + 1, row
        done = reader.line_num
