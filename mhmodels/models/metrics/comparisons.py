"""The paper's significance tests of one model against another."""

import numpy as np
from scipy import stats

from mhmodels.models.metrics.ranking import Ranking

_CATEGORIES = 1000


def paired_t_test(first: np.ndarray, second: np.ndarray) -> float:
    """The two-sided p-value, over the weeks in which both have a result."""
    gaps = (first - second)[np.isfinite(first - second)]
    return float(stats.ttest_1samp(gaps, 0).pvalue) if len(gaps) > 1 and np.ptp(gaps) else np.nan


def delong_test(first: Ranking, second: Ranking) -> float:
    """The two-sided p-value that two AUROCs on the same rows are equal."""
    gaps = [ours - theirs for ours, theirs in zip(first.placements(), second.placements(), strict=True)]
    variance = sum(gap.var(ddof=1) / len(gap) for gap in gaps) if min(map(len, gaps)) > 1 else 0
    return float(2 * stats.norm.sf(abs(gaps[0].mean()) / variance**0.5)) if variance else np.nan


def net_reclassification(new: np.ndarray, old: np.ndarray, labels: np.ndarray) -> float:
    """NRI from each model's risk categories: the net share of positives moved up, plus that of negatives moved down."""
    moves, positive = np.sign(new - old), labels.astype(bool)
    return float(moves[positive].mean() - moves[~positive].mean()) if 0 < positive.sum() < len(labels) else np.nan


def percentile_categories(scores: np.ndarray) -> np.ndarray:
    return np.ceil(stats.rankdata(scores) * _CATEGORIES / len(scores))
