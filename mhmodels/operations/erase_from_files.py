"""Erases a patient from the pages and workbooks already written. The rest of each, and any answers, stay."""

import os
import re
import shutil
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.sax.saxutils import escape

import markupsafe
import openpyxl
from lxml import html

from mhmodels.core import Refusal
from mhmodels.core.files import atomic_write
from mhmodels.reports.workbooks import ITEM, PATIENT_ID

_KEY_COLUMNS = (PATIENT_ID.title, ITEM.title)
_ERASED = "This record has been erased."


def erase_from_files(folders: Iterable[Path], marks: Collection[str]) -> int:
    """Erase the patients, notes and review items with the ids in `marks`, and return how many files changed."""
    erasers = {".html": _from_page, ".xlsx": _from_workbook, ".csv": _from_predictions}
    files = (file for folder in folders for file in sorted(folder.rglob("[!.~]*")) if file.suffix in erasers)
    return sum(erasers[file.suffix](file, marks) for file in files)


@contextmanager
def _rewriting(file: Path) -> Iterator[Path]:
    """Replace a file atomically, keeping its mode, access control list, group and, for root, its owner."""
    with atomic_write(file) as draft:
        yield draft
        was = file.stat()
        shutil.copystat(file, draft)
        for owner in (-1, was.st_gid), (was.st_uid, -1):
            with suppress(PermissionError):
                os.chown(draft, *owner)


def _from_page(file: Path, marks: Collection[str]) -> bool:
    text = file.read_text(encoding="utf-8")
    if not any(f'data-of="{markupsafe.escape(mark)}"' in text for mark in marks):
        return False
    page = html.document_fromstring(text)
    for part in [part for part in page.xpath("//*[@data-of]") if part.get("data-of") in marks]:
        part.clear()
        said = page.makeelement("td", colspan="6") if part.tag == "tr" else page.makeelement("p")
        said.text = _ERASED
        part.append(said)
    with _rewriting(file) as draft:
        draft.write_bytes(
            html.tostring(page, doctype="<!doctype html>", encoding="utf-8", include_meta_content_type=True)
        )
    return True


def _from_workbook(file: Path, marks: Collection[str]) -> bool:
    """Blank the marked rows. A byte search comes first, so that of years of workbooks only likely ones are parsed."""
    try:
        with zipfile.ZipFile(file) as archive:
            content = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
    except zipfile.BadZipFile:
        raise Refusal(
            f"{file} is damaged or has a password, so it cannot be searched. Move it, and try again."
        ) from None
    if not any(f">{escape(mark)}<".encode() in content for mark in marks):
        return False
    book, erased = openpyxl.load_workbook(file), False
    for sheet in book:
        keys = {cell.column - 1 for row in sheet.iter_rows() for cell in row if cell.value in _KEY_COLUMNS}
        for row in sheet.iter_rows():
            if any(str(row[at].value) in marks for at in keys):
                erased = True
                for cell in row:
                    cell.value = None
    if erased:
        with _rewriting(file) as draft:
            book.save(draft)
    return erased


def _from_predictions(file: Path, marks: Collection[str]) -> bool:
    lines = file.read_text(encoding="utf-8").splitlines(keepends=True) if file.name == "predictions.csv" else []
    kept = [line for line in lines if not (re.match(r"[0-9a-f-]{36},", line) and line[:36] in marks)]
    if kept != lines:
        with _rewriting(file) as draft:
            draft.write_text("".join(kept), encoding="utf-8")
    return kept != lines
