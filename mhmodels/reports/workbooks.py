"""Excel workbooks in which text is never read as a formula."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from mhmodels.core.files import atomic_write

_MAX_CELL_LENGTH = 32_767
_LINE_HEIGHT, _MAX_ROW_HEIGHT = 15, 409  # in points


@dataclass(frozen=True)
class WorkbookColumn:
    title: str
    width: int = 14
    number_format: str = "General"
    choices: Sequence[str] = ()  # for a column that the reader fills in
    is_printed: bool = True  # those that are not come last


# `forget` finds a row by one of these.
PATIENT_ID, ITEM = WorkbookColumn("Patient id", is_printed=False), WorkbookColumn("Item")


@contextmanager
def workbook(file: Path) -> Iterator[Any]:
    with atomic_write(file) as draft, Workbook(str(draft), {"in_memory": True}) as book:  # or drafts go to /tmp
        yield book


def add_sheet(
    book: Any, name: str, preamble: Sequence[str], columns: Sequence[WorkbookColumn], rows: Sequence[Sequence[object]]
) -> None:
    sheet, top = book.add_worksheet(name), len(preamble) + 1
    cell = {"text_wrap": True, "valign": "top", "align": "left", "border": 4}
    for line, text in enumerate(preamble):
        sheet.write_string(line, 0, text[:_MAX_CELL_LENGTH], book.add_format({"bold": line == 0, "quote_prefix": True}))
    for at, column in enumerate(columns):
        sheet.set_column(at, at, column.width)
        sheet.write_string(top, at, column.title, book.add_format(cell | {"bold": True, "bg_color": "#E8E8E8"}))
        as_text = book.add_format(cell | {"quote_prefix": True})
        as_date = book.add_format(cell | {"num_format": "d mmm yyyy"})
        as_number = book.add_format(cell | {"num_format": column.number_format})
        for line, row in enumerate(rows, top + 1):
            if isinstance(content := row[at], str):
                sheet.write_string(line, at, content[:_MAX_CELL_LENGTH], as_text)
            else:
                sheet.write(line, at, content, as_date if isinstance(content, date) else as_number)
        if column.choices and rows:
            sheet.data_validation(
                top + 1, at, top + len(rows), at, {"validate": "list", "source": list(column.choices)}
            )
    for line, row in enumerate(
        [[column.title for column in columns], *rows], top
    ):  # LibreOffice does not fit them itself
        sheet.set_row(line, min(_LINE_HEIGHT * max(map(_lines, row, columns, strict=True)), _MAX_ROW_HEIGHT))
    sheet.autofilter(top, 0, top + len(rows), len(columns) - 1)
    sheet.set_landscape()
    sheet.set_paper(9)
    sheet.set_margins(0.4, 0.4)
    sheet.print_area(0, 0, top + len(rows), max(at for at, column in enumerate(columns) if column.is_printed))
    sheet.fit_to_pages(1, 0)
    for title in preamble[:1]:
        sheet.set_header("&L " + title[:110].replace("&", "&&") + "&RPage &P of &N")
    sheet.repeat_rows(top)


def _lines(content: object, column: WorkbookColumn) -> int:
    parts = content.splitlines() if isinstance(content, str) else []
    return sum(len(textwrap.wrap(part, column.width - 1)) for part in parts) or 1
