"""Copies feature rows out of a build, as the arrays that models take."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from mhmodels.crisis.rows import Rows
from mhmodels.crisis.split import Part
from mhmodels.features.catalogue import LABEL, features
from mhmodels.features.rows import LEARNABLE, Selection, as_matrix, sampled, stream
from mhmodels.settings import Settings
from mhmodels.warehouse.connection import Warehouse
from mhmodels.weeks import week_number

KEYS = ("patient_key", LABEL)
_NEGATIVES_A_POSITIVE = 7
_FEWEST_NEGATIVES = 100_000


def input_names(settings: Settings) -> tuple[str, ...]:
    return tuple(
        name for name, feature in features().items() if settings.ethnicity_as_input or not feature.is_ethnicity
    )


def to_rows(frames: Iterable[pl.DataFrame], names: Sequence[str], negative_share: float = 1.0) -> Rows:
    blocks, keys = deque[np.ndarray](), []
    for frame in frames:
        blocks.append(as_matrix(frame, names))
        keys.append(frame.select("week", *KEYS))
    joined = pl.concat(keys)
    # Each block is freed as it is copied, so the matrix is never held twice.
    values, filled = np.empty((joined.height, len(names)), np.float32), 0
    while blocks:
        block = blocks.popleft()
        values[filled : filled + len(block)] = block
        filled += len(block)
    weeks = joined["week"].replace_strict({week: week_number(week) for week in joined["week"].unique()}, default=None)
    labels = joined[LABEL].fill_null(0).cast(pl.Int8).to_numpy()
    return Rows(
        tuple(names), values, joined["patient_key"].to_numpy(), weeks.cast(pl.Int32).to_numpy(), labels, negative_share
    )


def read_part(
    warehouse: Warehouse, part: Part, names: Sequence[str], title: str, *, sample_seed: int | None = None
) -> Rows:
    """Every row that may be learnt from or, given a seed, every positive and a sample of the negatives."""
    condition, share = LEARNABLE, 1.0
    if sample_seed is not None:
        share = min(1.0, max(_NEGATIVES_A_POSITIVE * part.positives, _FEWEST_NEGATIVES) / part.negatives)
        condition += f" and ({LABEL} = 1 or {sampled(share, sample_seed)})"
    selection = Selection(part.first, part.last, condition, share)
    return to_rows(stream(warehouse, selection, [*KEYS, *names], title), names, share)
