"""Precision, recall, F1 and F2, their thresholds, and their bootstrap."""

import numpy as np

from mhmodels.models.metrics.bootstrap import Resamples

BETAS = {"f1": 1, "f2": 2}
SAMPLES = 10_000
_CELLS_PER_BATCH = 10_000_000


def confusion_counts(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Flags by note, then kind (true positive, predicted, labelled), then class."""
    return np.stack([predicted & labels, predicted, labels], axis=1)


def measures(totals: np.ndarray) -> dict[str, np.ndarray]:
    """Metrics from confusion counts summed over notes. The last axis is micro, macro and each class. 0 / 0 is 0.

    The macro average leaves out a class with no labels and no predictions.
    """
    pooled = np.concatenate([totals.sum(axis=-1, keepdims=True), totals], axis=-1, dtype=np.float64)
    hits, predicted, labelled = np.moveaxis(pooled, -2, 0)
    fractions = {"precision": (hits, predicted), "recall": (hits, labelled)}
    fractions |= {name: ((1 + beta**2) * hits, beta**2 * labelled + predicted) for name, beta in BETAS.items()}
    classes, found = np.maximum((predicted + labelled > 0)[..., 1:].sum(axis=-1), 1), {}
    for name, (above, below) in fractions.items():
        shares = above / np.maximum(below, 1)
        found[name] = np.insert(shares, 1, shares[..., 1:].sum(axis=-1) / classes, axis=-1)
    return found


def best_threshold(scores: np.ndarray, labels: np.ndarray, beta: float) -> tuple[float, float]:
    """The one threshold for all classes that gives the best micro F, halfway to the next score down, and that F."""
    levels, level_of = np.unique(-scores.astype(np.float64), return_inverse=True)
    hits, taken = np.bincount(level_of.ravel(), labels.ravel()).cumsum(), np.bincount(level_of.ravel()).cumsum()
    results = (1 + beta**2) * hits / (beta**2 * labels.sum() + taken)
    best = int(results.argmax())
    return float(0 - levels[best : best + 2].mean()), float(results[best])


def resampled(by_note: np.ndarray, patients: np.ndarray, samples: int = SAMPLES) -> np.ndarray:
    """Total confusion counts in each bootstrap resample of patients. Models can share them, along another axis."""
    values, random = by_note.reshape(len(patients), -1), np.random.default_rng(0)
    blocks = np.array_split(np.arange(samples), samples * len(patients) // _CELLS_PER_BATCH + 1)
    numbers = np.unique(patients, return_inverse=True)[1]
    totals = [Resamples(numbers, len(block), random).sums(values) for block in blocks]
    return np.concatenate(totals).reshape(samples, *by_note.shape[1:])
