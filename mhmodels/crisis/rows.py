"""Patient-weeks as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Rows:
    names: tuple[str, ...]
    values: np.ndarray  # float32, one row for each patient-week, NaN where a feature is empty
    patients: np.ndarray  # a number for each row's patient
    weeks: np.ndarray  # each row's week number
    labels: np.ndarray  # 0 or 1; meaningless in a week that is being scored
    negative_share: float = 1.0  # the share of negatives that sampling kept

    def __len__(self) -> int:
        return len(self.values)

    def columns(self, names: Sequence[str]) -> np.ndarray:
        if tuple(names) == self.names:
            return self.values
        places = {name: place for place, name in enumerate(self.names)}
        return self.values[:, [places[name] for name in names]]

    def take(self, chosen: np.ndarray | slice) -> "Rows":
        return replace(
            self,
            values=self.values[chosen],
            patients=self.patients[chosen],
            weeks=self.weeks[chosen],
            labels=self.labels[chosen],
        )
