"""Excel workbooks, streamed a row at a time."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import polars as pl
from openpyxl.utils.escape import unescape

from mhmodels.core import Refusal
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.grid import Row, as_grids, data_rows
from mhmodels.sources.readers.table import Header, OnProgress, SourceTable, refusal


@contextmanager
def open_workbook(path: Path, wanted: Collection[str], advance: OnProgress) -> Iterator[SourceTable]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=UserWarning))  # they can quote cells
        file = stack.enter_context(path.open("rb"))
        with _refusing_damage(path):
            _check_size(path)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        stack.enter_context(closing(book))
        headed = [(_header(path, sheet, wanted), sheet) for sheet in book.worksheets]
        header, sheet = max(headed, key=lambda pair: len(pair[0].found))
        if sum(other.found.keys() == header.checked(path).found.keys() for other, _ in headed) > 1:
            raise Refusal(f"{path.name} has the table on more than one worksheet. Join them, or export it as CSV.")
        yield SourceTable(header, data_rows(path, header, _grids(path, sheet, header)))
    advance(path.stat().st_size)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception:  # a damaged workbook can raise anything, and its message can quote a cell
        raise Refusal(f"{path.name} is truncated, damaged, locked or not an .xlsx workbook. Save it again.") from None


def _check_size(path: Path) -> None:
    """Refuse a workbook that is too large. Its stated sizes can be trusted, since `zipfile` reads no further."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
    limits.check_size(path, sum(part.file_size for part in parts), path.stat().st_size)
    if sum(part.file_size for part in parts if "worksheets/" not in part.filename) > limits.WORKBOOK_MEMORY_BYTES:
        raise Refusal(
            f"{path.name} holds more than {limits.WORKBOOK_MEMORY_BYTES // limits.MB} MB of text, the limit for a "
            "workbook. Export it as CSV."
        )


def _header(path: Path, sheet: Any, wanted: Collection[str]) -> Header:
    top = (Header(cells, wanted, line) for line, cells in islice(_rows(path, sheet), limits.HEADER_LINES))
    return max(top, key=lambda header: len(header.found), default=Header([], wanted))


def _grids(path: Path, sheet: Any, header: Header) -> Iterator[pl.DataFrame]:
    width = len(header.names)
    rows: list[Row] = []
    size = 0
    for line, cells in islice(_rows(path, sheet), header.line, None):
        if any(cells):
            # A worksheet stores no trailing empty cells, and a remark beside the table shifts none.
            rows.append((line, cells[:width] + [""] * (width - len(cells))))
            size += sum(map(len, cells)) + width
        if size > limits.BATCH_BYTES:
            yield from as_grids(rows, width)
            rows, size = [], 0
    yield from as_grids(rows, width)


def _rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    with _refusing_damage(path):
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if line > limits.WORKBOOK_ROWS:
                raise refusal(path, line, f"there are more than {limits.WORKBOOK_ROWS:,} rows, a worksheet's limit.")
            yield line, [_as_shown(cell) for cell in cells[: limits.COLUMNS + 1]]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value).encode(errors="ignore").decode()
    if type(value) in (int, float) and abs(value) >= 1e15:  # Excel keeps fifteen digits
        return f"{value:E}"
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        padded = re.fullmatch("0+", cell.number_format or "")  # how Excel shows a number with leading zeros
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return str(value)
