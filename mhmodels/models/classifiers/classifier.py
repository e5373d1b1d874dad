"""The interface of a note classifier."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mhmodels.models.classifiers.corpus import Corpus

Texts = Sequence[str] | np.ndarray


@dataclass(frozen=True, eq=False)
class ClassifierContext:
    """The data, settings and time limit for fitting a classifier."""

    train: Corpus
    validation: Corpus
    seed: int = 0
    deadline: float = math.inf  # on the monotonic clock
    trials: int = 0
    encoder: str = ""  # that `bert` fine-tunes
    frozen_encoders: Sequence[str] = ()  # `fusion` takes the first that is quick enough
    word_vectors: Path | None = None
    remark: Callable[[str], None] = lambda _: None
    say: Callable[[str], None] = lambda _: None  # progress
    budget: float = math.inf  # its share of --minutes, in seconds, however long other models took
    shared: dict[Any, Any] = field(default_factory=dict)  # a cache of work that several models share

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


class Classifier(ABC):
    paper_threshold: ClassVar[float] = 0.5

    @classmethod
    @abstractmethod
    def fit(cls, context: ClassifierContext) -> Self: ...

    @abstractmethod
    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        """Predict a column for each label. Given `patients`, a model that can do so predicts out of fold."""

    def held_out(self, context: ClassifierContext) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and labels of notes that it was not fitted on, by which to choose thresholds."""
        return self.probabilities(context.validation.texts), context.validation.labels

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...
