"""Each model's accuracy, calibration and net benefit on all the test rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from mhmodels.models.crisis.calibration import Sigmoid
from mhmodels.models.metrics.comparisons import net_reclassification, percentile_categories
from mhmodels.reports.small_counts import is_small
from mhmodels.reports.study.metrics import ModelScores, TestSample, with_interval

TableRows = Iterator[dict[str, Any]]
_BANDS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.98, 1)  # quantiles, closer at the top, where lists are made
_THRESHOLDS = (0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3)


def accuracy_tables(rows: pl.DataFrame, models: Sequence[str], best: str) -> dict[str, TableRows]:
    sample = TestSample(rows)
    scores_by_model = {model: sample.of(model) for model in models}
    return {
        "accuracy": _accuracy(scores_by_model),
        "weekly": _weekly(scores_by_model, rows["week"].unique().sort()),
        "comparisons": _comparisons(scores_by_model, best),
        "calibration": _calibration(scores_by_model),
        "decision_curves": _decision_curves(sample, scores_by_model),
    }


def net_benefit(flagged: np.ndarray, labels: np.ndarray, threshold: float) -> float:
    """Net benefit per patient: true positives, less false positives weighted by the threshold's odds."""
    found = np.count_nonzero(flagged & labels)
    return float(found - (np.count_nonzero(flagged) - found) * threshold / (1 - threshold)) / len(labels)


def _accuracy(scores_by_model: Mapping[str, ModelScores]) -> TableRows:
    for model, own in scores_by_model.items():
        labels, scores = own.sample.labels, own.scores.astype(np.float64)
        yield {
            "model": model,
            **own.over_weeks(),
            **own.pooled(),
            "calibration_slope": Sigmoid.fit(logit(scores.clip(1e-9, 1 - 1e-9)), labels).slope,
            "brier": float(np.mean((scores - labels) ** 2)),
        }


def _weekly(scores_by_model: Mapping[str, ModelScores], weeks: pl.Series) -> TableRows:
    for model, own in scores_by_model.items():
        yield from pl.DataFrame({"model": model, "week": weeks, **own.weekly}).iter_rows(named=True)


def _comparisons(scores_by_model: Mapping[str, ModelScores], name: str) -> TableRows:
    best = scores_by_model[name]
    weeks, labels = best.sample.weeks, best.sample.labels
    categories = [percentile_categories(best.scores[week]) for week in weeks]
    for model, other in scores_by_model.items():
        if other is not best:
            moved = [
                net_reclassification(new, percentile_categories(other.scores[week]), labels[week])
                for week, new in zip(weeks, categories, strict=True)
            ]
            yield {"model": name, "against": model, **best.against(other), "nri": float(np.nanmean(moved))}


def _calibration(scores_by_model: Mapping[str, ModelScores]) -> TableRows:
    for model, own in scores_by_model.items():
        labels, resamples = own.sample.labels, own.sample.resamples
        bands = np.searchsorted(np.quantile(own.scores, _BANDS[1:-1]), own.scores)
        crises, rows = (resamples.totals(values, bands, len(_BANDS)) for values in (labels, np.ones_like(labels)))
        for band, _ in enumerate(pairwise(_BANDS)):
            if (inside := bands == band).any():
                figures = {"model": model, "band": band + 1, "predicted": float(own.scores[inside].mean())}
                if not _is_small(own.sample, inside):
                    drawn = rows[band] > 0
                    figures |= with_interval("observed", labels[inside].mean(), crises[band, drawn] / rows[band, drawn])
                yield figures


def _decision_curves(sample: TestSample, scores_by_model: Mapping[str, ModelScores]) -> TableRows:
    for model, scores in {
        "everyone": np.ones(len(sample.labels)),
        **{n: j.scores for n, j in scores_by_model.items()},
    }.items():
        for threshold in _THRESHOLDS:
            flagged = scores >= threshold
            benefit = None if _is_small(sample, flagged) else net_benefit(flagged, sample.labels, threshold)
            yield {"model": model, "threshold": threshold, "net_benefit": benefit}


def _is_small(sample: TestSample, chosen: np.ndarray) -> bool:
    """Whether few patients are among the chosen rows, or few with a crisis."""
    patients = sample.resamples.patient_of_row
    return any(is_small(len(np.flatnonzero(np.bincount(patients[rows])))) for rows in (chosen & sample.labels, chosen))
