"""How well scores rank. One sort serves any number of resamples, which differ only in their weights."""

import numpy as np


def log_losses(margins: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, margins) - margins * labels


class Ranking:
    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        """Rows fall into steps, one for each distinct score that a positive has, from the highest down."""
        self._positive = labels.astype(bool)
        levels = np.unique(-scores[self._positive])
        self._steps = len(levels)
        self._step = np.searchsorted(levels, -scores)  # the first step whose threshold takes the row in
        self._tied = levels[np.minimum(self._step, self._steps - 1)] == -scores if self._steps else self._positive

    def _by_step(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._step, weights, self._steps + 1)[:-1]

    def auprc(self, weights: np.ndarray | None = None) -> float:
        """Average precision, with no interpolation."""
        weights = np.ones(len(self._step)) if weights is None else weights
        hits, taken = self._by_step(weights * self._positive), self._by_step(weights).cumsum()
        if not hits.any():
            return float("nan")
        return float(hits @ (hits.cumsum() / np.maximum(taken, 1e-12)) / hits.sum())

    def auroc(self, weights: np.ndarray | None = None) -> float:
        weights = np.ones(len(self._step)) if weights is None else weights
        hits, negatives = self._by_step(weights * self._positive), weights * ~self._positive
        if not hits.any() or not negatives.any():
            return float("nan")
        below = negatives.sum() - self._by_step(negatives).cumsum() + self._by_step(negatives * self._tied) / 2
        return float(hits @ below / (hits.sum() * negatives.sum()))
