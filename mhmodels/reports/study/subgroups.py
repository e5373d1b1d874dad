"""Each model in each subgroup: its accuracy, who its lists name, and whose crises they catch."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core.weeks import HORIZON, WEEK
from mhmodels.models.metrics.subgroups import each_subgroup
from mhmodels.reports.small_counts import MIN_COUNT, has_enough_crises, is_small, patients_in, sizes
from mhmodels.reports.study.accuracy import TableRows
from mhmodels.reports.study.metrics import Figures, TestSample

_SAME_CRISIS = ("patient", "onset")


def listed_by(model: str) -> str:
    return f"listed_{model}"


def subgroup_table(rows: pl.DataFrame, models: Sequence[str]) -> TableRows:
    rows = with_warnings(rows, models)
    for named, group in each_subgroup(rows):
        sample, counts = TestSample(group) if has_enough_crises(group) else None, sizes(group)
        for model in models:
            figures: dict[str, object] = {**named, **counts, "model": model}
            listed = group.select("patient", listed_by(model)).filter(listed_by(model))
            if counts["patients"] and not is_small(patients_in(listed)):
                figures["listed_share"] = listed.height / group.height
            yield figures | (sample.of(model).pooled() | _yield(sample, model) if sample else {})


def with_warnings(rows: pl.DataFrame, models: Sequence[str]) -> pl.DataFrame:
    """Marks one row for each crisis, and gives it the days from each model's first listing of the patient to it.

    A crisis counts only if all four of the Mondays that could have warned of it are test weeks.
    """
    weeks: list[date] = rows["week"].unique().to_list()
    covered = [week for week in weeks if all(week - back * WEEK in weeks for back in range(HORIZON // WEEK))]
    crises = rows.with_row_index().filter("crisis", pl.col("onset").dt.truncate("1w").is_in(covered))
    notice = (pl.col("onset") - pl.col("week")).dt.total_days()
    firsts = crises.group_by(_SAME_CRISIS).agg(
        pl.col("index").sort_by("week").last(),
        *(notice.filter(pl.col(listed_by(model))).max().alias(f"warning_{model}") for model in models),
    )
    return (
        rows.with_row_index()
        .join(firsts.drop(_SAME_CRISIS).with_columns(counts=True), on="index", how="left", maintain_order="left")
        .with_columns(pl.col("counts").fill_null(False))
        .drop("index")
    )


def _yield(sample: TestSample, model: str) -> Figures:
    rows, warning = sample.rows, sample.rows[f"warning_{model}"]
    listed, caught, counts = (
        flags.to_numpy() for flags in (rows[listed_by(model)], warning.is_not_null(), rows["counts"])
    )
    patients = sample.resamples.patient_of_row
    caught_patients, missed_patients = (len(np.unique(patients[each])) for each in (caught, counts & ~caught))
    if caught_patients < MIN_COUNT or is_small(missed_patients):
        return {}
    lower, median, upper = np.quantile(warning.drop_nulls(), [0.25, 0.5, 0.75])
    return {
        **sample.ratio("caught_share", caught, counts),
        **sample.ratio("number_to_review", listed, listed & sample.labels),
        "warning_days": median,
        "warning_days_q1": lower,
        "warning_days_q3": upper,
    }
