"""Models' metrics on some test rows: week by week as in the paper, and pooled with intervals over patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from mhmodels.models.metrics.bootstrap import Resamples, interval
from mhmodels.models.metrics.comparisons import delong_test, paired_t_test
from mhmodels.models.metrics.ranking import Ranking

Figures = dict[str, float]


def with_interval(name: str, estimate: float, resampled: np.ndarray) -> Figures:
    low, high = interval(resampled)
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}


class TestSample:
    """Test rows and their bootstrap resamples. Every model shares them, so differences are paired."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows, self.labels = rows, rows["crisis"].to_numpy()
        self.resamples = Resamples(rows["patient"].to_numpy())

    @cached_property
    def weeks(self) -> list[np.ndarray]:
        """The indices of each week's rows."""
        by_week = self.rows.select("week").with_row_index().group_by("week").agg("index").sort("week")
        return [places.to_numpy() for places in by_week["index"]]

    def of(self, column: str) -> ModelScores:
        return ModelScores(self, self.rows[column].to_numpy())

    def ratio(self, name: str, above: np.ndarray, below: np.ndarray) -> Figures:
        estimate = float(above.sum(dtype=np.float64) / below.sum(dtype=np.float64))
        return with_interval(name, estimate, self.resamples.ratios(above, below))


@dataclass(frozen=True, eq=False)
class ModelScores:
    sample: TestSample
    scores: np.ndarray

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.scores, self.sample.labels)

    @cached_property
    def auprcs(self) -> np.ndarray:
        return self.ranking.auprcs(self.sample.resamples)

    @cached_property
    def aurocs(self) -> np.ndarray:
        return self.ranking.aurocs(self.sample.resamples)

    @cached_property
    def weekly(self) -> dict[str, np.ndarray]:
        """Each week's AUPRC and AUROC, which are NaN in a week with no crisis."""
        rankings = [Ranking(self.scores[week], self.sample.labels[week]) for week in self.sample.weeks]
        return {
            "auprc": np.array([ranking.auprc() for ranking in rankings]),
            "auroc": np.array([ranking.auroc() for ranking in rankings]),
        }

    def over_weeks(self) -> Figures:
        figures = {}
        for name, weekly in self.weekly.items():
            found = weekly[np.isfinite(weekly)]
            figures[f"{name}_mean"] = float(found.mean()) if len(found) else np.nan
            figures[f"{name}_sd"] = float(found.std(ddof=1)) if len(found) > 1 else np.nan
        return figures

    def pooled(self) -> Figures:
        return {
            **with_interval("auprc", self.ranking.auprc(), self.auprcs),
            **with_interval("auroc", self.ranking.auroc(), self.aurocs),
            **self.sample.ratio("observed_over_expected", self.sample.labels, self.scores),
        }

    def against(self, other: ModelScores) -> Figures:
        return {
            **with_interval("auprc_gain", self.ranking.auprc() - other.ranking.auprc(), self.auprcs - other.auprcs),
            **with_interval("auroc_gain", self.ranking.auroc() - other.ranking.auroc(), self.aurocs - other.aurocs),
            "t_test_p": paired_t_test(self.weekly["auprc"], other.weekly["auprc"]),
            "delong_p": delong_test(self.ranking, other.ranking),
        }
