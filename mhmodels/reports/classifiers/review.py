"""The review study: two clinicians judge a model's errors, blind to its predictions and to the codes."""

import json
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import cohen_kappa_score

from mhmodels.core import Refusal
from mhmodels.core.files import atomic_write
from mhmodels.models.classifiers.key_words import FALSE_NEGATIVE, FALSE_POSITIVE, ExplainedNote
from mhmodels.reports.workbooks import ITEM, WorkbookColumn, add_sheet, workbook
from mhmodels.sources.contract import Category, ColumnKind
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.parsing.forms import read_form
from mhmodels.sources.readers.table import refusal

_COLUMNS = (ITEM, WorkbookColumn("Answer", choices=("Yes", "No", "Not sure")), WorkbookColumn("Note", 130))

KEY, WORKBOOKS = "review-key.json", ("reviewer-1.xlsx", "reviewer-2.xlsx")
_EACH_KIND, _MAX_WORDS = 15, 500
_ANSWERS = {"yes": True, "y": True, "no": False, "n": False, "not_sure": None, "unsure": None}

Answers = Mapping[str, bool | None]


def choose_items(cases: Sequence[ExplainedNote]) -> dict[str, ExplainedNote]:
    """The errors with the strongest key words. Random item codes shuffle them, and tie the answers to their key."""
    short = sorted(
        (case for case in cases if case.key and len(case.text.split()) <= _MAX_WORDS), key=lambda case: -case.strength
    )
    errors = [
        case for kind in (FALSE_POSITIVE, FALSE_NEGATIVE) for case in [c for c in short if c.kind == kind][:_EACH_KIND]
    ]
    return dict(sorted(((f"item-{secrets.token_hex(4)}", case) for case in errors), key=lambda item: item[0]))


def write_key(folder: Path, items: Mapping[str, ExplainedNote]) -> None:
    _store(folder / KEY, {item: {"id": case.id, "error": case.kind} for item, case in items.items()})


@contextmanager
def dropping_items(root: Path, note_ids: Collection[str]) -> Iterator[list[str]]:
    """Yield these notes' items in every review under `root`, and afterwards remove them from the reviews' keys."""
    keys = {file: json.loads(file.read_text()) for file in root.rglob(KEY)}
    dropped = [item for key in keys.values() for item, about in key.items() if about["id"] in note_ids]
    yield dropped
    for file, key in keys.items() if dropped else ():
        _store(file, {item: about for item, about in key.items() if item not in dropped})


def _store(file: Path, key: Mapping[str, Mapping[str, str]]) -> None:
    with atomic_write(file) as draft:
        draft.write_text(json.dumps(key, indent=1))


@dataclass(frozen=True)
class Review:
    notes: int
    sure: int  # notes that both reviewers answered with yes or no
    kappa: float | None
    miscoded: Mapping[str, Sequence[bool]]  # by kind of error, for each note that they agree on


def read_review(folder: Path, files: Sequence[Path], calendar: DateContext) -> Review:
    if not (folder / KEY).is_file():
        raise Refusal(f"{folder} has no {KEY}. Give the folder that `mhmodels notes explain` wrote.")
    files = files or [folder / name for name in WORKBOOKS]
    if len({file.resolve() for file in files}) != 2:
        raise Refusal("Give two files, one from each reviewer.")
    errors = {item: about["error"] for item, about in json.loads((folder / KEY).read_text()).items()}
    return summarise(errors, *(_read_answers(file, errors, calendar) for file in files))


def summarise(errors: Mapping[str, str], first: Answers, second: Answers) -> Review:
    sure = [item for item in errors if None not in (first[item], second[item])]
    answers = np.array([[own[item] for item in sure] for own in (first, second)])
    miscoded = {
        kind: [
            first[item] == (kind == FALSE_POSITIVE)
            for item in sure
            if first[item] == second[item] and errors[item] == kind
        ]
        for kind in (FALSE_POSITIVE, FALSE_NEGATIVE)
    }
    return Review(
        len(errors), len(sure), cohen_kappa_score(*answers) if len(np.unique(answers)) > 1 else None, miscoded
    )


def _read_answers(file: Path, items: Mapping[str, str], calendar: DateContext) -> Answers:
    form, answers = read_form(file, {"item": ColumnKind.KEY, "answer": Category(" ".join(_ANSWERS))}, calendar), {}
    for line, item, answer in form.select("line", form["item"].str.to_lowercase(), "answer").iter_rows():
        if item not in items or item in answers:
            raise refusal(file, line, "this item is not of this review, or is here twice.")
        if answer is None:
            raise refusal(file, line, "there is no answer. Put Yes, No or Not sure.")
        answers[item] = _ANSWERS[answer]
    if len(answers) < len(items):
        raise Refusal(f"{file.name} lacks {len(items) - len(answers)} of the review's {len(items)} items.")
    return answers


def write_review_workbooks(folder: Path, label: str, items: Mapping[str, ExplainedNote]) -> None:
    question = f"Going by each note alone, should the patient have a code for: {label.replace('_', ' ')}?"
    rows = [(item, None, case.text) for item, case in items.items()]
    for name in WORKBOOKS:
        with workbook(folder / name) as book:
            add_sheet(book, "Review", [question, "Answer Yes, No or Not sure, without conferring."], _COLUMNS, rows)
