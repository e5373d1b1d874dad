"""Data frames as arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl


def as_matrix(frame: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    return frame.select(pl.col(names).cast(pl.Float32)).to_numpy(order="c").reshape(frame.height, len(names))
