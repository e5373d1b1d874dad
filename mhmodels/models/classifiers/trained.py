"""Classifiers with their thresholds, trained one after another within a time budget."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mhmodels.core import Refusal
from mhmodels.models.classifiers.classifier import Classifier, Course
from mhmodels.models.classifiers.families import family
from mhmodels.models.classifiers.measures import BETAS, best_threshold

_SHARES = {"keyword": 0.1, "lr": 0.1, "svm": 0.1, "fusion": 4}  # of the time, beside 1 for each network


@dataclass(frozen=True)
class Trained:
    name: str
    classifier: Classifier
    labels: Sequence[str]
    thresholds: dict[str, float]  # for f1 and for f2
    seconds: float

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        described = {"labels": self.labels, "thresholds": self.thresholds, "seconds": self.seconds}
        (folder / "labels.json").write_text(json.dumps(described))

    @classmethod
    def load(cls, name: str, folder: Path) -> Trained:
        return cls(name, family(name).load(folder), **json.loads((folder / "labels.json").read_text()))


def train_each(names: Sequence[str], course: Course) -> Iterator[Trained]:
    """A model that cannot be trained is left out with a remark, unless it is the only one."""
    for done, name in enumerate(names):
        course.say(f"Training {name} ...")
        started, shares = time.monotonic(), [_SHARES.get(each, 1) for each in names[done:]]
        own = replace(
            course,
            deadline=started + course.seconds_left() * shares[0] / sum(shares),
            budget=course.budget * shares[0] / sum(_SHARES.get(each, 1) for each in names),
            remark=lambda text, name=name: course.remark(f"{name} {text}"),  # type: ignore[misc]
        )
        try:
            classifier = family(name).fit(own)
        except Refusal as refusal:
            if len(names) == 1:
                raise
            own.remark(f"is left out. {refusal}")
            continue
        seconds, (scores, labels) = time.monotonic() - started, classifier.held_out(own)
        thresholds = {measure: best_threshold(scores, labels, beta)[0] for measure, beta in BETAS.items()}
        yield Trained(name, classifier, course.train.names, thresholds, round(seconds, 1))
