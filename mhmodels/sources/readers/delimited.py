"""Text separated by commas, semicolons, tabs or pipes.

Python's reader is the authority, since only it is strict about quotes and knows a row's line. Arrow is ten times as
fast, and takes the blocks that leave no room to differ: those with no quote and one full row on each line.
"""

import csv
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv

from mhmodels.core.formulas import unescape_frame
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.grid import Row, as_grids, cell, data_rows
from mhmodels.sources.readers.table import Header, OnProgress, SourceTable, refusal, too_wide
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
        candidates = (
            (Header(_leniently(line[: limits.MB // 10], delimiter), wanted, number), delimiter)
            for number, line in enumerate(top or [""], 1)
            for delimiter in _DELIMITERS
        )
        header, delimiter = max(candidates, key=lambda candidate: len(candidate[0].found))
        grids = _grids(text, "".join(top[header.line :]), header, delimiter)
        yield SourceTable(header.checked(path), map(unescape_frame, data_rows(path, header, grids)))


def _leniently(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _grids(text: TextStream, start: str, header: Header, delimiter: str) -> Iterator[pl.DataFrame]:
    width, before = len(header.names), header.line
    while block := start + text.read(limits.BATCH_BYTES):
        plain = _plain(block, range(before + 1, text.line + 1), width, delimiter)
        rows = [] if plain else list(_rows(text, block, before, delimiter))
        last = rows[-1][0] if rows else text.line
        for grid in plain or as_grids(rows, width):
            yield grid.with_columns(unterminated=pl.col("line") == last) if text.unterminated else grid
        start, before = "", text.line


def _plain(block: str, lines: range, width: int, delimiter: str) -> list[pl.DataFrame]:
    names = [cell(position) for position in range(width)]
    if '"' not in block:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * limits.BATCH_BYTES),
                pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
            if table.num_rows == len(lines):
                numbers = pl.int_range(lines.start, lines.stop)
                return [pl.DataFrame(table).with_columns(line=numbers, width=width, overflows=False)]
    return []


def _rows(text: TextStream, block: str, before: int, delimiter: str) -> Iterator[Row]:
    lines = [line + "\n" for line in block.split("\n")[:-1]]
    done = 0

    def overrun() -> Iterator[str]:
        """The rest of a quoted cell that runs past the block."""
        length = 0
        while length < limits.ROW_BYTES and (line := text.read()):
            length += max(len(line), 40)  # so that millions of short lines are not read one by one
            yield line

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
