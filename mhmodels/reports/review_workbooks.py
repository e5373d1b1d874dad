"""The workbooks in which two clinicians judge a model's errors."""

from collections.abc import Mapping
from pathlib import Path

from mhmodels.coding.review import WORKBOOKS
from mhmodels.diagnosis.key_words import Case
from mhmodels.reports.workbooks import ITEM, Column, add_sheet, workbook

_COLUMNS = (ITEM, Column("Answer", choices=("Yes", "No", "Not sure")), Column("Note", 130))


def write_review_workbooks(folder: Path, label: str, items: Mapping[str, Case]) -> None:
    question = f"Going by each note alone, should the patient have a code for: {label.replace('_', ' ')}?"
    rows = [(item, None, case.text) for item, case in items.items()]
    for name in WORKBOOKS:
        with workbook(folder / name) as book:
            add_sheet(book, "Review", [question, "Answer Yes, No or Not sure, without conferring."], _COLUMNS, rows)
