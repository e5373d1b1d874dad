"""Classifiers with their thresholds, trained one after another within a time budget."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.models.catalogue import (
    NOTE_CLASSIFIERS,
    classifier_class,
    time_share,
)
from mhmodels.models.classifiers.classifier import Classifier, ClassifierContext
from mhmodels.models.classifiers.metrics import BETAS, best_threshold


@dataclass(frozen=True)
class TrainedClassifier:
    name: str
    classifier: Classifier
    labels: Sequence[str]
    thresholds: dict[str, float]  # for f1 and for f2
    seconds: float
    validation_f1: float | None = None  # known only straight after training

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        described = {"labels": self.labels, "thresholds": self.thresholds, "seconds": self.seconds}
        (folder / "labels.json").write_text(json.dumps(described))

    @classmethod
    def load(cls, name: str, folder: Path) -> TrainedClassifier:
        return cls(name, classifier_class(name).load(folder), **json.loads((folder / "labels.json").read_text()))


def train_each(names: Sequence[str], context: ClassifierContext) -> Iterator[TrainedClassifier]:
    """Train each classifier. One that cannot be trained is left out with a remark, unless it is the only one."""
    for done, name in enumerate(names):
        context.say(f"Training {name} ...")
        started = time.monotonic()
        own = replace(
            context,
            deadline=started + context.seconds_left() * time_share(name, names[done:], NOTE_CLASSIFIERS),
            budget=context.budget * time_share(name, names, NOTE_CLASSIFIERS),
            remark=lambda text, name=name: context.remark(f"{name} {text}"),  # type: ignore[misc]
        )
        try:
            classifier = classifier_class(name).fit(own)
        except Refusal as refusal:
            if len(names) == 1:
                raise
            own.remark(f"is left out. {refusal}")
            continue
        seconds, (scores, labels) = time.monotonic() - started, classifier.held_out(own)
        best = {measure: best_threshold(scores, labels, beta) for measure, beta in BETAS.items()}
        thresholds = {measure: threshold for measure, (threshold, _) in best.items()}
        yield TrainedClassifier(name, classifier, context.train.names, thresholds, round(seconds, 1), best["f1"][1])
