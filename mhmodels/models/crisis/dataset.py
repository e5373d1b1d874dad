"""Patient-weeks as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mhmodels.models.crisis.notes import Notes

RowIndex = np.ndarray | slice


@dataclass(frozen=True, eq=False)
class Dataset:
    names: tuple[str, ...]  # the columns of `values`, and then those of `added`
    values: np.ndarray  # float32, one row for each patient-week, NaN where a feature is empty
    patients: np.ndarray  # a number for each row's patient
    weeks: np.ndarray  # each row's week number
    labels: np.ndarray  # 0 or 1; meaningless in a week that is being scored
    negative_share: float = 1.0  # the share of negatives that sampling kept
    notes: Notes | None = None
    added: np.ndarray | None = None  # a model's own columns, kept apart so that gigabytes are not copied to add them

    def __len__(self) -> int:
        return len(self.values)

    def columns(self, names: Sequence[str], chosen: RowIndex = slice(None)) -> np.ndarray:
        values = self.values[chosen] if self.added is None else np.hstack([self.values[chosen], self.added[chosen]])
        if tuple(names) == self.names:
            return values
        places = {name: place for place, name in enumerate(self.names)}
        return values[:, [places[name] for name in names]]

    def blocks(self, size: int = 20_000) -> Iterator[slice]:
        return (slice(start, start + size) for start in range(0, max(len(self), 1), size))

    def take(self, chosen: RowIndex) -> Dataset:
        return replace(
            self,
            values=self.values[chosen],
            patients=self.patients[chosen],
            weeks=self.weeks[chosen],
            labels=self.labels[chosen],
            added=None if self.added is None else self.added[chosen],
        )

    def adding(self, names: Sequence[str], added: np.ndarray) -> Dataset:
        return replace(self, names=(*self.names, *names), added=added)
