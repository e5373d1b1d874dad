"""The study's charts of one model's SHAP values."""

from typing import Any

import numpy as np
import polars as pl
import shap
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from mhmodels.models.metrics.subgroups import ALL
from mhmodels.reports.charts import drawing
from mhmodels.reports.patient.charts import waterfall
from mhmodels.reports.study.groups import NOTE_COHORTS
from mhmodels.reports.study.shap_values import EVERYTHING_ELSE, LOG_ODDS, SAMPLE

_GREYS = LinearSegmentedColormap.from_list("low_to_high", ["0.8", "0"])
_SIDES = {1: " (high)", -1: " (low)", 0: " (typical)", None: ""}
_DEPENDENCE_PLOTS = 3


def all_charts(importance: pl.DataFrame, contributions: pl.DataFrame) -> dict[str, Any]:
    overall = importance.filter(note_cohort=ALL).sort("importance", descending=True)
    sample = contributions.filter(example=SAMPLE)
    names = overall["feature"].filter(overall["feature"].is_in(sample["feature"].implode())).to_list()
    shares, values = (sample.pivot("feature", index="number", values=each)[names] for each in ("contribution", "value"))
    explanation = shap.Explanation(shares.to_numpy(), data=values.to_numpy(), feature_names=names)
    varied = [name for name in names if values[name].drop_nulls().n_unique() > 1]
    examples = (
        contributions.filter(pl.col("example") != SAMPLE).sort("example").group_by("example", maintain_order=True)
    )
    return {
        "features": _beeswarm(explanation),
        "dependence": _dependence(explanation, varied[:_DEPENDENCE_PLOTS]) if varied else None,
        "categories": _categories(importance),
        "examples": [(name, _example(own)) for (name,), own in examples],
    }


def _beeswarm(explanation: shap.Explanation) -> str:
    features = explanation.shape[1]
    with drawing(9.5, 1 + 0.26 * features) as chart:
        bars, swarm = chart.figure.subplots(1, 2, width_ratios=[1, 2.2])
        shap.plots.beeswarm(explanation, features, color=_GREYS, ax=swarm, show=False, plot_size=None, s=6)
        bars.barh(explanation.feature_names[::-1], explanation.abs.mean(0).values[::-1], color="0.4")
        bars.set(xlabel="Mean absolute SHAP value", ylim=swarm.get_ylim())
        swarm.set_yticks([])
        swarm.set_xlabel("SHAP value, in log-odds", fontsize=9)
        swarm.set_rasterization_zorder(4)
    return chart.source


def _dependence(explanation: shap.Explanation, names: list[str]) -> str:
    """Draw dependence plots. shap shades each by the feature that interacts most with its own."""
    with drawing(11, 3.4) as chart:
        for axes, name in zip(chart.figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
            shap.plots.scatter(
                explanation[:, name], explanation, hist=False, cmap=_GREYS, dot_size=6, ax=axes, show=False
            )
            axes.set_ylabel("SHAP value")
        for text in chart.figure.findobj(Text):
            text.set_fontsize(8)
    return chart.source


def _categories(importance: pl.DataFrame) -> str:
    totals = importance.pivot("note_cohort", index="category", values="importance", aggregate_function="sum")
    totals = totals.sort(ALL, descending=True)
    cohorts = [cohort for cohort in NOTE_COHORTS if cohort in totals.columns]
    with drawing(9.5, 1.2 + 0.24 * totals.height) as chart:
        bars, grid = chart.figure.subplots(1, 2, sharey=True, width_ratios=[1, 1.8])
        bars.barh(totals["category"], totals[ALL], color="0.4")
        bars.set(xlabel="Total of mean absolute SHAP values", ylim=(totals.height - 0.5, -0.5))
        bars.xaxis.set_major_locator(MaxNLocator(4))
        cells = totals.select(cohorts).to_numpy()
        if cohorts:
            grid.pcolormesh(
                np.arange(len(cohorts) + 1) - 0.5,
                np.arange(totals.height + 1) - 0.5,
                cells,
                cmap="Greys",
                vmin=0,
                vmax=2.2 * cells.max(),
            )
        for (row, column), total in np.ndenumerate(cells):
            grid.text(column, row, f"{total:.2f}", ha="center", va="center")
        grid.set_xticks(range(len(cohorts)), cohorts)
        grid.set_xlabel("The same, by share of weeks with a note")
    return chart.source


def _example(own: pl.DataFrame) -> str:
    parts = {name: (side, share) for name, side, share in own.select("feature", "value", "contribution").iter_rows()}
    log_odds, rest = parts.pop(LOG_ODDS)[1], parts.pop(EVERYTHING_ELSE)[1]
    return waterfall([(f"{name}{_SIDES[side]}", share) for name, (side, share) in parts.items()], log_odds, rest)
