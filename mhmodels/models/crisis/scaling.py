"""Imputes and standardises features, for the models that are not trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhmodels.models.crisis.dataset import Dataset

_SAMPLE = 30_000
_MAX_Z_SCORE = 6.0  # standard deviations; a rare flag would otherwise reach 100


@dataclass(frozen=True)
class Scaler:
    """Imputes, logs and standardises. A null time since an event is longer than any seen, and any other null is 0."""

    fill: np.ndarray
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, names: Sequence[str], rows: Dataset) -> Scaler:
        values = rows.columns(names, slice(None, None, len(rows) // _SAMPLE + 1))
        longest = np.fmax.reduce(values, axis=0, initial=0)
        fill = np.where([name.startswith("weeks_since") for name in names], 2 * longest + 1, 0).astype(np.float32)
        logged = _logged(values, fill)
        mean, spread = logged.mean(axis=0, dtype=np.float64), logged.std(axis=0, dtype=np.float64)
        # A feature that was constant in training stays 0, whatever it later becomes.
        return cls(fill, mean.astype(np.float32), np.where(spread > 1e-6, spread, np.inf).astype(np.float32))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scaled = _logged(values, self.fill)
        scaled -= self.mean
        scaled /= self.spread
        return scaled.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE, out=scaled)


def _logged(values: np.ndarray, fill: np.ndarray) -> np.ndarray:
    filled = np.where(np.isnan(values), fill, values)
    logged: np.ndarray = np.copysign(np.log(np.abs(filled) + 1), filled)
    return logged
