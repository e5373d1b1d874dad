"""Patient-weeks as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mhmodels.core.frames import as_matrix
from mhmodels.models.crisis.notes import Notes

RowIndex = np.ndarray | slice


@dataclass(frozen=True, eq=False)
class Dataset:
    names: tuple[str, ...]  # the columns of `values`, and then those of `added`
    # One row for each patient-week: float32 with NaN where a feature is empty, or a frame, in a third of the memory.
    values: np.ndarray | pl.DataFrame
    patients: np.ndarray  # a number for each row's patient
    weeks: np.ndarray  # each row's week number
    labels: np.ndarray  # 0 or 1; meaningless in a week that is being scored
    negative_share: float = 1.0  # the share of negatives that sampling kept
    horizon: int = 4  # of the labels, in weeks
    notes: Notes | None = None
    added: np.ndarray | None = None  # a model's own columns, kept apart so that gigabytes are not copied to add them

    def __len__(self) -> int:
        return len(self.values)

    def columns(self, names: Sequence[str], chosen: RowIndex = slice(None)) -> np.ndarray:
        if isinstance(self.values, pl.DataFrame):
            held = [name for name in names if name in self.values]
            # Selecting takes time for each of a frame's chunks, of which a large trust has thousands.
            frame = self.values if isinstance(chosen, slice) else self.values.select(held or self.names[0])
            values = as_matrix(_take(frame, chosen), held)
            held += self.names[self.values.width :]
        else:
            values, held = self.values[chosen], list(self.names)
        values = values if self.added is None else np.hstack([values, self.added[chosen]])
        if list(names) == held:
            return values
        places = {name: place for place, name in enumerate(held)}
        return values[:, [places[name] for name in names]]

    def blocks(self, size: int = 20_000) -> Iterator[slice]:
        return (slice(start, start + size) for start in range(0, max(len(self), 1), size))

    def take(self, chosen: RowIndex) -> Dataset:
        return replace(
            self,
            values=_take(self.values, chosen) if isinstance(self.values, pl.DataFrame) else self.values[chosen],
            patients=self.patients[chosen],
            weeks=self.weeks[chosen],
            labels=self.labels[chosen],
            added=None if self.added is None else self.added[chosen],
        )

    def for_random_access(self) -> Dataset:
        """With `values` as an array, from which scattered rows are far quicker to read."""
        if isinstance(self.values, np.ndarray):
            return self
        values = np.empty(self.values.shape, np.float32)
        for block in self.blocks():
            values[block] = as_matrix(self.values[block], self.values.columns)
        return replace(self, values=values)

    def adding(self, names: Sequence[str], added: np.ndarray) -> Dataset:
        return replace(self, names=(*self.names, *names), added=added)


def _take(frame: pl.DataFrame, chosen: RowIndex) -> pl.DataFrame:
    return frame[np.flatnonzero(chosen) if isinstance(chosen, np.ndarray) and chosen.dtype == bool else chosen]
