"""A measurement and its acceptable range."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import nbinom

# A year's checks make some ten thousand comparisons, and none should stop a list by chance.
_ALPHA = 1e-6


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


def _count_quantile(quantile: float, expected: float, dispersion: float) -> float:
    """A negative binomial quantile. Dispersion is widened: it is an estimate, and such counts are overdispersed."""
    dispersion = max(1.5 * dispersion, 1.25)
    return float(nbinom.ppf(quantile, max(expected, 0.5) / (dispersion - 1), 1 / dispersion))


def lower_bound(expected: float, share: float, dispersion: float = 1) -> float:
    """The lowest acceptable count. Too low is both under this share of the expected, and beyond chance."""
    return min(share * expected, _count_quantile(_ALPHA, expected, dispersion))


def upper_bound(expected: float, multiple: float, dispersion: float = 1) -> float:
    return max(multiple * expected, _count_quantile(1 - _ALPHA, expected, dispersion))
