"""What every crisis model can do."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mhmodels.crisis.rows import Rows

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Lesson:
    """What a model learns from. `fit` may have sampled negatives. `tune` is later, and at the true prevalence."""

    fit: Rows
    tune: Rows
    seed: int = 0
    deadline: float = math.inf  # on the monotonic clock

    def is_out_of_time(self) -> bool:
        return time.monotonic() > self.deadline


class Model(ABC):
    defaults: ClassVar[Params] = {}
    features: tuple[str, ...]

    @classmethod
    @abstractmethod
    def fit(cls, lesson: Lesson, params: Params) -> Self: ...

    @abstractmethod
    def margin(self, rows: Rows) -> np.ndarray:
        """Each row's score on the scale of log-odds, before calibration."""

    @abstractmethod
    def contributions(self, rows: Rows) -> np.ndarray:
        """A column for each of `features`. With one constant for all rows, they add up to the margin."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...
