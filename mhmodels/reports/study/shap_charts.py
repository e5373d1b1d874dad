"""The study's charts of one model's SHAP values."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from mhmodels.models.metrics.subgroups import ALL
from mhmodels.reports.charts import drawing
from mhmodels.reports.patient.charts import waterfall
from mhmodels.reports.study.groups import NOTE_COHORTS
from mhmodels.reports.study.shap_values import EVERYTHING_ELSE, LOG_ODDS, SAMPLE

_GREYS = LinearSegmentedColormap.from_list("low_to_high", ["0.8", "0"])
_DOTS: dict[str, Any] = {"s": 5, "linewidths": 0, "cmap": _GREYS, "vmin": 0, "vmax": 1, "rasterized": True}
_EMPTY: dict[str, Any] = {"s": 9, "marker": "x", "color": "0.45", "linewidths": 0.4, "rasterized": True}
_SIDES = {1: " (high)", -1: " (low)", 0: " (typical)", None: ""}
_DEPENDENCE_PLOTS = 3


def all_charts(importance: pl.DataFrame, contributions: pl.DataFrame) -> dict[str, Any]:
    overall = importance.filter(note_cohort=ALL).sort("importance", descending=True)
    by_feature = contributions.filter(example=SAMPLE).partition_by("feature", as_dict=True)
    sample = {name: by_feature[name,] for name in overall["feature"] if (name,) in by_feature}
    examples = (
        contributions.filter(pl.col("example") != SAMPLE).sort("example").group_by("example", maintain_order=True)
    )
    return {
        "features": _top_features(overall, sample),
        "dependence": _dependence(sample),
        "categories": _categories(importance),
        "examples": [(name, _example(own)) for (name,), own in examples],
    }


def _shade(values: pl.Series) -> np.ndarray:
    """From 0 for the lowest to 1 for the highest, by rank. NaN where empty."""
    ranks = values.rank().to_numpy()
    return (ranks - np.nanmin(ranks)) / (np.nanmax(ranks) - np.nanmin(ranks) + 1e-9) if values.count() else ranks


def _top_features(overall: pl.DataFrame, sample: dict[str, pl.DataFrame]) -> str:
    random = np.random.default_rng(0)
    with drawing(9.5, 1 + 0.24 * len(sample)) as chart:
        bars, swarm = chart.figure.subplots(1, 2, sharey=True, width_ratios=[1, 2.2])
        bars.barh(list(sample), overall.filter(pl.col("feature").is_in(list(sample)))["importance"], color="0.4")
        bars.set(xlabel="Mean absolute SHAP value", ylim=(len(sample) - 0.4, -0.6))
        for place, own in enumerate(sample.values()):
            shares, shade = own["contribution"].to_numpy(), _shade(own["value"])
            counts, edges = np.histogram(shares, 40)
            crowding = (counts / counts.max())[np.searchsorted(edges[1:-1], shares, side="right")] ** 0.5
            heights, empty = place + 0.42 * crowding * random.uniform(-1, 1, len(shares)), np.isnan(shade)
            swarm.scatter(shares[empty], heights[empty], **_EMPTY)
            dots = swarm.scatter(shares[~empty], heights[~empty], c=shade[~empty], **_DOTS)
        swarm.axvline(0, color="0.5", linewidth=0.6)
        swarm.set_xlabel("SHAP value, in log-odds. A cross has no value.")
        chart.figure.colorbar(dots, ax=swarm, aspect=40, label="The feature's value").set_ticks(
            [0, 1], labels=["low", "high"]
        )
    return chart.source


def _dependence(sample: dict[str, pl.DataFrame]) -> str | None:
    valued = {name: own for name, own in sample.items() if own["value"].drop_nulls().n_unique() > 1}
    if len(valued) < 2:
        return None
    drawn = list(valued)[:_DEPENDENCE_PLOTS]
    with drawing(9.5, 3) as chart:
        for axes, name in zip(chart.figure.subplots(1, len(drawn)), drawn, strict=True):
            own, partner = valued[name], _partner(name, valued)
            shade = np.nan_to_num(_shade(valued[partner]["value"]), nan=0.5)
            axes.scatter(own["value"], own["contribution"], c=shade, **_DOTS)
            axes.set(xlabel=name, ylabel="SHAP value")
            axes.set_title(f"Darker: higher\n{partner}", fontsize=8)
    return chart.source


def _partner(name: str, sample: dict[str, pl.DataFrame]) -> str:
    """The top feature that best explains how this one's SHAP values differ at about the same value of its own."""
    band = (pl.col("value").rank("min") * 20 // pl.len()).alias("band")
    rest = sample[name].with_columns(band).select(pl.col("contribution") - pl.col("contribution").mean().over("band"))

    def agreement(other: str) -> float:
        shade = np.nan_to_num(_shade(sample[other]["value"]), nan=0.5)
        paired = rest.with_columns(band=sample[name].select(band)["band"], shade=shade)
        within = paired.group_by("band").agg(pl.cov("contribution", "shade").abs() * pl.len())
        return float(within["contribution"].fill_nan(0).sum())

    return max((other for other in sample if other != name), key=agreement)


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
