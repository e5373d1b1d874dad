"""Classifiers' results on the test notes, with intervals from the same resamples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mhmodels.models.classifiers.corpus import Corpus
from mhmodels.models.classifiers.metrics import confusion_counts, measures, resampled
from mhmodels.models.classifiers.trained import TrainedClassifier

PAPER = "paper"
_THRESHOLDS = ("f1", "f2", PAPER)
_ENDS = (0.025, 0.975)


@dataclass(frozen=True)
class Predictions:
    name: str
    seconds: float
    thresholds: Mapping[str, float]
    probabilities: np.ndarray

    @classmethod
    def of(cls, trained: TrainedClassifier, test: Corpus) -> Predictions:
        thresholds = {**trained.thresholds, PAPER: trained.classifier.paper_threshold}
        return cls(trained.name, trained.seconds, thresholds, trained.classifier.probabilities(test.texts))

    def predicted(self, threshold: str) -> np.ndarray:
        return self.probabilities >= np.float64(self.thresholds[threshold])

    def micro_f1(self, labels: np.ndarray) -> float:
        return float(measures(confusion_counts(self.predicted("f1"), labels).sum(axis=0))["f1"][0])


@dataclass(frozen=True)
class ClassifierResult:
    """A classifier's metrics. Each has rows for estimate, low and high, and columns for micro, macro and each class."""

    name: str
    seconds: float
    thresholds: Mapping[str, float]
    tuned: Mapping[str, np.ndarray]  # F2 is at its own threshold, and the others at F1's
    fixed: Mapping[str, np.ndarray]  # at the paper's
    behind: np.ndarray  # the best model's micro F1 less this one's: estimate, low and high


def compare(tested: Sequence[Predictions], test: Corpus) -> list[ClassifierResult]:
    by_note = np.stack([[confusion_counts(own.predicted(name), test.labels) for name in _THRESHOLDS] for own in tested])
    totals = by_note.sum(axis=2)
    samples = resampled(np.moveaxis(by_note, 2, 0), test.patients)
    best = int(measures(totals[:, 0])["f1"][:, 0].argmax())
    best_f1 = measures(totals[best, 0])["f1"][0], measures(samples[:, best, 0])["f1"][:, 0]
    results = []
    for at, own in enumerate(tested):
        found, drawn = measures(totals[at]), measures(samples[:, at])
        ranged = {name: np.stack([found[name], *np.quantile(drawn[name], _ENDS, axis=0)], axis=1) for name in found}
        behind = np.array([best_f1[0] - found["f1"][0, 0], *np.quantile(best_f1[1] - drawn["f1"][:, 0, 0], _ENDS)])
        tuned = {name: each[int(name == "f2")] for name, each in ranged.items()}
        results.append(
            ClassifierResult(own.name, own.seconds, own.thresholds, tuned, {n: e[2] for n, e in ranged.items()}, behind)
        )
    return results
