"""The study's charts of accuracy."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.ticker import PercentFormatter

from mhmodels.reports.charts import drawing, series
from mhmodels.reports.study.groups import NOTE_COHORTS
from mhmodels.reports.study.note_cohorts import OWN

_MEASURES = {"auprc": "AUPRC", "auroc": "AUROC"}


def _column(rows: pl.DataFrame, model: str, name: str) -> np.ndarray:
    return rows.filter(model=model)[name].to_numpy()


def weekly(rows: pl.DataFrame, models: Sequence[str]) -> str:
    with drawing(9, 1 + 0.3 * len(models)) as chart:
        for axes, (name, title) in zip(chart.figure.subplots(1, 2, sharey=True), _MEASURES.items(), strict=True):
            weeks = [own[np.isfinite(own)] for own in (_column(rows, model, name) for model in models)]
            style = {"medianprops": {"color": "k"}, "flierprops": {"markersize": 3}}
            axes.boxplot(weeks, orientation="horizontal", positions=range(len(models)), **style)
            axes.set_yticks(range(len(models)), models)
            axes.set(xlabel=f"{title} in each test week", ylim=(len(models) - 0.5, -0.5))
    return chart.source


def note_cohorts(rows: pl.DataFrame) -> str | None:
    own = rows.filter(trained_on=OWN)
    drawn = [model for model in dict.fromkeys(own["model"]) if np.isfinite(_column(own, model, "auprc_mean")).any()]
    if not drawn:
        return None
    with drawing(9, 3.2) as chart:
        for axes, (name, title) in zip(chart.figure.subplots(1, 2), _MEASURES.items(), strict=True):
            for at, model in enumerate(drawn):
                means, spreads = (_column(own, model, f"{name}_{statistic}") for statistic in ("mean", "sd"))
                axes.errorbar(np.arange(len(means)) + 0.12 * (at - 1), means, spreads, label=model, **series(at))
            axes.set_xticks(range(len(NOTE_COHORTS)), [cohort.replace(" ", "\n", 1) for cohort in NOTE_COHORTS])
            axes.set(xlabel="Weeks with a note", ylabel=f"{title}: mean and SD of weeks", xlim=(-0.5, 5.5))
        chart.figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return chart.source


def calibration(rows: pl.DataFrame, models: Sequence[str]) -> str:
    with drawing(9, 3) as chart:
        panels = chart.figure.subplots(1, len(models), sharex=True, sharey=True, squeeze=False)[0]
        for axes, model in zip(panels, models, strict=True):
            predicted, seen, low, high = (
                _column(rows, model, name) for name in ("predicted", "observed", "observed_low", "observed_high")
            )
            axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
            axes.vlines(predicted, low, high, "k", linewidth=1)
            axes.plot(predicted, seen, "ko", markersize=3.5)
            axes.set(title=model, xlabel="Predicted")
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.locator_params("x", nbins=4)
        panels[0].set_ylabel("Observed, with 95% interval")
        panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    return chart.source


def decision_curves(rows: pl.DataFrame, models: Sequence[str]) -> str:
    with drawing(7, 3.2) as chart:
        axes, thresholds = chart.figure.subplots(), _column(rows, "everyone", "threshold")
        for at, model in enumerate(models):
            axes.plot(thresholds, 1000 * _column(rows, model, "net_benefit"), label=model, **series(at))
        everyone = 1000 * _column(rows, "everyone", "net_benefit")
        axes.plot(thresholds, everyone, color="0.7", linewidth=3, label="review everyone", zorder=0)
        axes.axhline(0, color="k", linewidth=0.6, label="review nobody")
        top = 1.1 * 1000 * max(rows["net_benefit"].fill_null(0)) + 0.1
        axes.set(ylim=(-0.15 * top, top), xlabel="Review above this chance", ylabel="Net benefit for 1,000 patients")
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.legend()
    return chart.source
