"""Copies feature rows out of a build, as the arrays that models take."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core.frames import as_matrix
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import week_number
from mhmodels.features.catalogue import features
from mhmodels.features.computed_weeks import stream_computed
from mhmodels.features.read import TRAINABLE_ROWS, RowFilter, sampled
from mhmodels.features.tasks.views import TaskViews
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.split import MAX_LATER_ROWS, Period
from mhmodels.store import Build, Connection, Warehouse
from mhmodels.store.vectors import StoredEncoder, read_notes

_NEGATIVES_PER_POSITIVE = (2, 7)  # the higher, unless that would pass:
_MAX_ROWS = 2_000_000
_MIN_NEGATIVES = 20_000


def input_names(settings: Settings, build: Build) -> tuple[str, ...]:
    return tuple(
        name
        for name, feature in features(build.declared).items()
        if settings.ethnicity_as_input or not feature.is_ethnicity
    )


def to_rows(frame: pl.DataFrame, names: Sequence[str]) -> Dataset:
    return _dataset(frame, names, as_matrix(frame, names))


def _dataset(frame: pl.DataFrame, names: Sequence[str], values: np.ndarray | pl.DataFrame) -> Dataset:
    weeks = frame["week"].replace_strict({week: week_number(week) for week in frame["week"].unique()}, default=None)
    labels = frame["label"].cast(pl.Int8).to_numpy() if "label" in frame else np.zeros(frame.height, np.int8)
    return Dataset(tuple(names), values, frame["patient_key"].to_numpy(), weeks.cast(pl.Int32).to_numpy(), labels)


def read_period(
    warehouse: Warehouse,
    build: Build,
    views: TaskViews,
    period: Period,
    names: Sequence[str],
    title: str,
    *,
    sample_seed: int | None = None,
) -> Dataset:
    """Every row that may be learnt from or, given a seed, every positive and a sample of the negatives.

    Where those are too many to hold, they are the rows of a sample of the patients.
    """
    weeks = ", ".join(f"'{week}'" for week in period.weeks)
    condition, share, max_rows = f"{TRAINABLE_ROWS} and week in ({weeks})", 1.0, MAX_LATER_ROWS
    if sample_seed is not None:
        fewest, most = (each * period.positives for each in _NEGATIVES_PER_POSITIVE)
        share = min(1.0, max(min(most, _MAX_ROWS - period.positives), fewest, _MIN_NEGATIVES) / period.negatives)
        condition, max_rows = f"{condition} and (label = 1 or {sampled(share, sample_seed)})", _MAX_ROWS
    if (rows := int(period.positives + share * period.negatives)) > max_rows:
        condition += f" and {sampled(max_rows / rows, 0, by='hashtextextended(patient_id, 0)')}"
    blocks = stream_computed(
        warehouse, build, RowFilter(views, period.first, period.last, condition), ["label", *names], title
    )
    frame = pl.concat(blocks, how="vertical_relaxed", rechunk=False)
    return replace(_dataset(frame, names, frame.select(names)), negative_share=share)


def read_model_notes(
    connection: Connection,
    encoder: StoredEncoder | None,
    week: date,
    *,
    with_text: bool,
    recent_weeks: int | None = None,
    patients: Sequence[int] | None = None,
) -> Notes:
    frame, vectors = read_notes(
        connection, encoder, before_week=week, recent_weeks=recent_weeks, patients=patients, with_text=with_text
    )
    crisis_weeks = connection.read_frame(
        "select distinct patient_key, event_week, true as in_crisis from derived.crisis_weeks where until_week is null"
    )
    frame = frame.join(crisis_weeks, on=["patient_key", "event_week"], how="left", maintain_order="left")
    return Notes(
        patients=frame["patient_key"].to_numpy(),
        event_weeks=frame["event_week"].to_numpy(),
        known_weeks=frame["known_week"].to_numpy(),
        in_crisis=frame["in_crisis"].fill_null(False).to_numpy(),
        vector_of=frame["vector"].to_numpy(),
        vectors=vectors,
        texts=frame["text"] if with_text else None,
        until_weeks=frame["until_week"].fill_null(2**31 - 1).to_numpy(),
        event_days=frame["event_day"].to_numpy(),
    )
