"""Random draws over whole arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Rng = np.random.Generator
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Shares = Mapping[str, float]

EMPTY = ""  # as a key of Shares, the share of cells left empty


class Choices:
    """Draws a column of `weights` for each given row. A row's weights need not sum to one."""

    def __init__(self, weights: ArrayLike) -> None:
        totals = np.cumsum(np.asarray(weights, dtype=np.float64), axis=1)
        self._width = totals.shape[1]
        # Row r takes up (r, r + 1] of one sorted array, so one binary search serves every row.
        self._edges = (totals / totals[:, -1:] + np.arange(len(totals))[:, None]).ravel()

    def draw(self, rng: Rng, rows: Ints) -> Ints:
        found = np.searchsorted(self._edges, rows + rng.random(len(rows)), side="right")
        return np.asarray(np.minimum(found - rows.astype(np.int64) * self._width, self._width - 1))


def pick_by(rng: Rng, case: Ints | Flags, shares: Sequence[Shares]) -> pl.Series:
    """One category for each element of `case`, drawn from `shares[case]`."""
    names = list(dict.fromkeys(name for option in shares for name in option))
    choices = Choices([[option.get(name, 0) for name in names] for option in shares])
    values = pl.Series([name or None for name in names], dtype=pl.String)
    return values.gather(choices.draw(rng, case.astype(np.int64)))


def pick(rng: Rng, size: int, shares: Shares) -> pl.Series:
    return pick_by(rng, np.zeros(size, dtype=np.int64), [shares])


def happens(rng: Rng, chance: Floats) -> Flags:
    return rng.random(len(chance)) < chance


def sometimes_empty(rng: Rng, values: pl.Series | NDArray[Any], share: float) -> pl.Series:
    return pl.Series(values).clone().scatter(np.flatnonzero(rng.random(len(values)) < share), None)


def repeats(counts: Ints) -> tuple[Ints, Ints]:
    """Each index repeated `counts` times, and each repeat's number from 0."""
    parent = np.repeat(np.arange(len(counts)), counts)
    return parent, np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]


def codes(prefix: str, numbers: Ints, digits: int) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String).str.zfill(digits)
