"""AUPRC and AUROC. One sort serves any number of resamples, which differ only in their weights."""

import numpy as np

from mhmodels.models.metrics.bootstrap import Resamples


def log_losses(margins: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, margins) - margins * labels


class Ranking:
    """Ranking metrics for one set of scores. Each is NaN where it needs a positive or a negative and there is none."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        """Bin the rows into steps, one for each distinct score that a positive has, from the highest down."""
        self._positive = labels.astype(bool)
        levels = np.unique(-scores[self._positive])
        self._steps = len(levels)
        self._step = np.searchsorted(levels, -scores)  # the first step whose threshold includes the row
        self._tied = levels[np.minimum(self._step, self._steps - 1)] == -scores if self._steps else self._positive

    def auprc(self) -> float:
        """Average precision, with no interpolation."""
        return float(self.auprcs()[0])

    def auroc(self) -> float:
        return float(self.aurocs()[0])

    def auprcs(self, resamples: Resamples | None = None) -> np.ndarray:
        hits = self._by_step(self._positive, resamples)
        taken = (hits + self._by_step(~self._positive, resamples)).cumsum(axis=0)
        with np.errstate(invalid="ignore"):
            return (hits * hits.cumsum(axis=0) / np.maximum(taken, 1)).sum(axis=0) / hits.sum(axis=0)

    def aurocs(self, resamples: Resamples | None = None) -> np.ndarray:
        hits = self._by_step(self._positive, resamples)
        with np.errstate(invalid="ignore"):
            return (hits * self._negatives_below(resamples)).sum(axis=0) / hits.sum(axis=0)

    def placements(self) -> tuple[np.ndarray, np.ndarray]:
        """For each positive the share of negatives below it, and for each negative the share of positives above."""
        hits, step = self._by_step(self._positive, None)[:, 0], self._step[~self._positive]
        above = (hits.cumsum() - hits)[step] + self._tied[~self._positive] * hits[step] / 2
        return self._negatives_below(None)[self._step[self._positive], 0], above / hits.sum()

    def _negatives_below(self, resamples: Resamples | None) -> np.ndarray:
        """The share of negatives below each step. A tie counts as a half."""
        taken = self._by_step(~self._positive, resamples).cumsum(axis=0)
        return 1 - (taken - self._by_step(~self._positive & self._tied, resamples) / 2) / taken[-1]

    def _by_step(self, counted: np.ndarray, resamples: Resamples | None) -> np.ndarray:
        """Counts with a row for each step and one for the scores below them all, and a column for each resample."""
        if resamples:
            return resamples.totals(counted, self._step, self._steps + 1)
        return np.bincount(self._step, counted, self._steps + 1)[:, None]
