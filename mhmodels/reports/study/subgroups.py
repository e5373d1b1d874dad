"""Each model in each subgroup: its accuracy, who its lists name, and whose crises they catch."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from mhmodels.core.weeks import WEEK
from mhmodels.models.metrics.bootstrap import Resamples
from mhmodels.models.metrics.subgroups import ALL, AUDITED, each_subgroup
from mhmodels.reports.small_counts import MIN_COUNT, has_enough_crises, is_small, patients_in, sizes
from mhmodels.reports.study.accuracy import TableRows
from mhmodels.reports.study.metrics import Figures, TestSample, with_interval

_SAME_CRISIS = ("patient", "onset")


def listed_by(model: str) -> str:
    return f"listed_{model}"


def subgroup_table(rows: pl.DataFrame, not_scored: pl.DataFrame, models: Sequence[str], horizon: int) -> TableRows:
    crises = warned_crises(rows, not_scored, models, horizon)
    by_subgroup = {tuple(named.values()): group for named, group in each_subgroup(crises)}
    for named, group in each_subgroup(rows):
        sample, counts = TestSample(group) if has_enough_crises(group) else None, sizes(group)
        own = by_subgroup.get(tuple(named.values()), crises.clear())
        for model in models:
            figures: dict[str, object] = {**named, **counts, "model": model}
            listed = group.select("patient", listed_by(model)).filter(listed_by(model))
            if counts["patients"] and not is_small(patients_in(listed)):
                figures["listed_share"] = listed.height / group.height
            yield figures | (sample.of(model).pooled() | _yield(sample, own, model) if sample else {})


def by_crises_caught(subgroups: Sequence[Mapping[str, Any]]) -> dict[str, list[Mapping[str, Any]]]:
    """The groups whose whole interval of crises caught is below everyone's share, and those too small to judge."""
    overall = next((row["caught_share"] for row in subgroups if row["characteristic"] == ALL), None) or 0
    groups = [row for row in subgroups if row["characteristic"] != ALL]
    return {
        "served_worse": [row for row in groups if (row["caught_share_high"] or 1) < overall],
        "not_judged": [row for row in groups if row["caught_share"] is None],
    }


def warned_crises(rows: pl.DataFrame, not_scored: pl.DataFrame, models: Sequence[str], horizon: int) -> pl.DataFrame:
    """One row for each crisis, scored or not, with the days from each model's first listing of the patient to it.

    A crisis counts only if all of the Mondays that could have warned of it are test weeks.
    """
    weeks: list[date] = rows["week"].unique().to_list()
    covered = [week for week in weeks if all(week - back * WEEK in weeks for back in range(horizon))]
    notice = (pl.col("onset") - pl.col("week")).dt.total_days()
    scored = (
        rows.filter("crisis")
        .group_by(_SAME_CRISIS)
        .agg(
            pl.col(AUDITED).sort_by("week").last().cast(pl.String),
            *(notice.filter(pl.col(listed_by(model))).max().alias(f"warning_{model}") for model in models),
        )
    )
    parts = scored.with_columns(was_scored=True), not_scored.with_columns(was_scored=False)
    return pl.concat(parts, how="diagonal").filter(pl.col("onset").dt.truncate("1w").is_in(covered)).sort(_SAME_CRISIS)


def _yield(sample: TestSample, crises: pl.DataFrame, model: str) -> Figures:
    warning, listed = crises[f"warning_{model}"], sample.rows[listed_by(model)].to_numpy()
    caught = warning.is_not_null()
    if patients_in(crises.filter(caught)) < MIN_COUNT or is_small(patients_in(crises.filter(~caught))):
        return {}
    lower, median, upper = np.quantile(warning.drop_nulls(), [0.25, 0.5, 0.75])
    shares = Resamples(crises["patient"].to_numpy()).ratios(caught.to_numpy(), np.ones(crises.height))
    not_scored = crises.filter(~pl.col("was_scored"))
    return {
        **with_interval("caught_share", int(caught.sum()) / crises.height, shares),
        **({} if is_small(patients_in(not_scored)) else {"scored_share": 1 - not_scored.height / crises.height}),
        **sample.ratio("number_to_review", listed, listed & sample.labels),
        "warning_days": median,
        "warning_days_q1": lower,
        "warning_days_q3": upper,
    }
