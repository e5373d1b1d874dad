"""SHAP values of a sample of test rows, summarised so that no patient's whole row is kept."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from mhmodels.features.catalogue import Catalogue
from mhmodels.models.catalogue import (
    CRISIS_MODELS,
    Input,
    reads,
)
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import NOTE_WORDING
from mhmodels.models.metrics.subgroups import ALL
from mhmodels.reports.small_counts import MIN_COUNT, patients_in

SAMPLE, TOP_FEATURES = "sample", 20
EVERYTHING_ELSE, LOG_ODDS = "everything_else", "log_odds"
_SAMPLE_ROWS, _COHORT_ROWS, _EXAMPLE_FEATURES = 2000, 300, 9


def has_shap_plots(name: str) -> bool:
    """Whether a model gets SHAP plots. A baseline has too few features, and an ensemble's would repeat its members'."""
    spec = CRISIS_MODELS[name]
    return reads(name, Input.FEATURES) and not (spec.is_baseline or spec.builds_on)


def choose_rows(predictions: pl.DataFrame, models: list[str], seed: int) -> pl.DataFrame:
    """Sample rows to explain: `patient_key`, `week`, what each is `chosen_as`, and for which `model` if not all."""
    shuffled = predictions.sample(fraction=1, shuffle=True, seed=seed).with_columns(patient="patient_key")
    chosen = [shuffled.head(_SAMPLE_ROWS).with_columns(chosen_as=pl.lit(ALL))]
    for (cohort,), own in shuffled.group_by("note_cohort").head(_COHORT_ROWS).group_by("note_cohort"):
        chosen.append(own.with_columns(chosen_as=pl.lit(cohort)))
    chosen = [rows for rows in chosen if patients_in(rows) >= MIN_COUNT]
    for model in models if chosen else ():
        ranked = shuffled.head(20 * _SAMPLE_ROWS).sort(model)
        for name, share in ("A high score", 0.99), ("A low score", 0.1):
            chosen.append(
                ranked.slice(int(share * ranked.height), 1).with_columns(chosen_as=pl.lit(name), model=pl.lit(model))
            )
    kept = (rows.select("patient_key", "week", "chosen_as", pl.col("^model$")) for rows in chosen)
    return pl.concat([pl.DataFrame(schema={"chosen_as": pl.String, "model": pl.String}), *kept], how="diagonal")


def shap_tables(
    catalogue: Catalogue, name: str, model: CalibratedModel, rows: Dataset, chosen: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `study.importance` and `study.contributions`. `chosen` has the `index` of each in `rows`."""
    names, shares = model.model.explained, model.contributions(rows)
    structured = rows.columns(model.model.features)
    values = np.pad(structured, [(0, 0), (0, len(names) - structured.shape[1])], constant_values=np.nan)
    groups = {
        key: own["index"].to_numpy() for (key,), own in chosen.filter(pl.col("model").is_null()).group_by("chosen_as")
    }
    importance = pl.concat(
        pl.DataFrame(
            {
                "note_cohort": cohort,
                "feature": names,
                "category": [_category(catalogue, feature) for feature in names],
                "importance": np.abs(shares[places]).mean(axis=0),
            }
        )
        for cohort, places in groups.items()
    )
    sample, log_odds = groups[ALL], model.sigmoid.slope * model.model.margin(rows) + model.sigmoid.intercept
    frames = list(_sampled(names, values[sample], shares[sample]))
    typical = np.nan_to_num(pl.DataFrame(values[sample]).fill_nan(None).median().to_numpy()[0].astype(np.float64))
    for example, place in chosen.filter(model=name).select("chosen_as", "index").iter_rows():
        frames.append(_example(example, names, np.sign(values[place] - typical), shares[place], log_odds[place]))
    contributions = pl.concat(frames, how="vertical_relaxed").fill_nan(None)
    return importance.with_columns(model=pl.lit(name)), contributions.with_columns(model=pl.lit(name))


def _category(catalogue: Catalogue, feature: str) -> str:
    return "note wording" if feature == NOTE_WORDING else catalogue[feature].source.category


def _sampled(names: tuple[str, ...], values: np.ndarray, shares: np.ndarray) -> Iterator[pl.DataFrame]:
    """The top features' values and SHAP values. Extreme values are clipped, as they could identify a patient."""
    for at in np.argsort(-np.abs(shares).mean(axis=0))[:TOP_FEATURES]:
        own = pl.Series(values[:, at]).fill_nan(None)
        yield pl.DataFrame(
            {
                "example": SAMPLE,
                "number": np.arange(len(own)),
                "feature": names[at],
                "value": own.clip(own.quantile(0.01), own.quantile(0.99)),
                "contribution": shares[:, at],
            }
        )


def _example(name: str, names: tuple[str, ...], sides: np.ndarray, shares: np.ndarray, log_odds: float) -> pl.DataFrame:
    """One example's top SHAP values. In place of each feature's value it has only its side of the median."""
    top = np.argsort(-np.abs(shares))[:_EXAMPLE_FEATURES]
    return pl.DataFrame(
        {
            "example": name,
            "number": 0,
            "feature": [*(names[at] for at in top), EVERYTHING_ELSE, LOG_ODDS],
            "value": np.append(sides[top], [np.nan, np.nan]),
            "contribution": np.append(shares[top], [shares.sum() - shares[top].sum(), log_odds]),
        }
    )
