"""One measured number, and the range that would be no surprise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import nbinom

# A year's checks make some ten thousand comparisons, and none should stop a list by chance.
_CHANCE = 1e-6


@dataclass(frozen=True)
class Measurement:
    check_name: str
    subject: str  # a table, a team or a source of features. A waiver names `check_name:subject`.
    measure: str
    observed: float
    expected: float | None = None
    lowest: float | None = None
    highest: float | None = None


def dispersion(counts: Sequence[float] | np.ndarray) -> float:
    """Variance over mean, from medians so that a holiday or an earlier fault does not widen it."""
    middle = float(np.median(counts))
    spread = 1.4826 * float(np.median(np.abs(np.asarray(counts) - middle)))
    return spread**2 / max(middle, 1)


def _by_chance(quantile: float, expected: float, dispersion: float) -> float:
    """Counts of people vary more than Poisson's, and the dispersion is itself an estimate, so it is widened."""
    dispersion = max(1.5 * dispersion, 1.25)
    return float(nbinom.ppf(quantile, max(expected, 0.5) / (dispersion - 1), 1 / dispersion))


def lower_bound(expected: float, share: float, dispersion: float = 1) -> float:
    """A count is too low only if it is under this share of the usual, and also past what chance would give."""
    return min(share * expected, _by_chance(_CHANCE, expected, dispersion))


def upper_bound(expected: float, multiple: float, dispersion: float = 1) -> float:
    return max(multiple * expected, _by_chance(1 - _CHANCE, expected, dispersion))
