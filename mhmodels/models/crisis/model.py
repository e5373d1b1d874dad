"""The interface of a crisis model."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mhmodels.models.crisis.dataset import Dataset

if TYPE_CHECKING:
    from optuna import Trial

Params = Mapping[str, Any]
NOTE_WORDING = "note_wording"  # all that a model reads in the notes' text, as one reason


@dataclass(frozen=True, eq=False)
class FitContext:
    """The data and limits for a fit. `train` may have sampled negatives. `validation` is later, and has them all."""

    train: Dataset
    validation: Dataset
    seed: int = 0
    deadline: float = math.inf  # on the monotonic clock
    report: Callable[[int, float], None] = lambda step, loss: None  # raises, to prune a trial
    base_models: Sequence[Model] = ()  # those that this model builds on, already fitted
    _cache: dict[str, Any] = field(default_factory=dict)

    def is_out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def cached[Kept](self, name: str, make: Callable[[], Kept]) -> Kept:
        """Compute a value once, for work that is the same in every trial."""
        if name not in self._cache:
            self._cache[name] = make()
        kept: Kept = self._cache[name]
        return kept

    def with_rows(self, train: Dataset, validation: Dataset) -> FitContext:
        return replace(self, train=train, validation=validation, _cache={})

    @property
    def early_stopping(self) -> Dataset:
        """The early-stopping set: `validation`, with its negatives subsampled as those of `train` are."""

        def subsample() -> Dataset:
            kept = np.random.default_rng(self.seed).random(len(self.validation)) < self.train.negative_share
            return self.validation.take(kept | (self.validation.labels == 1))

        return self.cached("early_stopping", subsample)


class Model(ABC):
    features: tuple[str, ...]  # the structured features that it reads

    @classmethod
    def defaults(cls, context: FitContext) -> Params:
        return {}

    @classmethod
    def suggest(cls, trial: Trial) -> Params:
        """Hyperparameters for a trial. A model with no defaults has nothing to tune."""
        return {}

    @classmethod
    @abstractmethod
    def fit(cls, context: FitContext, params: Params) -> Self: ...

    @property
    def reads_vectors(self) -> bool:
        return False

    @property
    def reads_text(self) -> bool:
        return False

    @property
    def explained(self) -> tuple[str, ...]:
        return (*self.features, NOTE_WORDING) if self.reads_vectors or self.reads_text else self.features

    @abstractmethod
    def margin(self, rows: Dataset) -> np.ndarray:
        """Each row's score on the scale of log-odds, before calibration."""

    @abstractmethod
    def contributions(self, rows: Dataset) -> np.ndarray:
        """Attributions: a column for each name in `explained`. With one constant for all rows, they sum to `margin`."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...
