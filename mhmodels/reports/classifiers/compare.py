"""Compares the note classifiers."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mhmodels.core import Refusal, progress
from mhmodels.core.files import atomic_write
from mhmodels.core.formulas import escape
from mhmodels.models.catalogue import NOTE_CLASSIFIERS, parse_names
from mhmodels.models.classifier_training.notes import LabelledNotes, TrainingOptions, train_classifiers, used_splits
from mhmodels.models.classifiers.comparison import ClassifierResult, Predictions, compare
from mhmodels.models.classifiers.corpus import Corpus
from mhmodels.reports.classifiers.pages import write_comparison


@dataclass(frozen=True)
class Comparison:
    results: Sequence[ClassifierResult]
    remarks: Sequence[str]
    is_simulated: bool
    page: Path


def compare_classifiers(
    source: LabelledNotes, models: Sequence[str], options: TrainingOptions, out: Path | None
) -> Comparison:
    names, splits, remarks = (
        parse_names(models, NOTE_CLASSIFIERS) or list(NOTE_CLASSIFIERS),
        used_splits(source, options),
        list[str](),
    )
    out = out or source.settings.folder("reports", "classifiers")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    tested = [Predictions.of(trained, splits.test) for trained in train_classifiers(source, names, options, remarks)]
    if not tested:
        raise Refusal(" ".join(remarks))
    with progress.bar("Resampling"):
        results = compare(tested, splits.test)
    _write_predictions(out / "predictions.csv", tested, splits.test)
    write_comparison(page := out / "report.html", source.name, source.is_simulated, splits, results, remarks)
    return Comparison(results, remarks, source.is_simulated, page)


def _write_predictions(file: Path, tested: Sequence[Predictions], test: Corpus) -> None:
    names = np.array(test.names, object)
    with atomic_write(file) as draft, draft.open("w", encoding="utf-8", newline="") as lines:
        writer = csv.writer(lines, lineterminator="\n")
        writer.writerow(["id", "model", "labels_f1", "labels_f2"])
        for own in tested:
            for note, *flags in zip(test.ids, own.predicted("f1"), own.predicted("f2"), strict=True):
                writer.writerow(map(escape, [note, own.name, *(";".join(names[each]) for each in flags)]))
