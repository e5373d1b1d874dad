"""Bootstrap intervals that resample patients, because one patient's weeks are not independent."""

import numpy as np
from scipy.sparse import csr_array

RESAMPLES = 400


class Resamples:
    """How many times each patient is drawn in each resample. The same seed gives the same resamples."""

    def __init__(self, patients: np.ndarray, count: int = RESAMPLES, seed: int | np.random.Generator = 0) -> None:
        distinct, self.patient_of_row = np.unique(patients, return_inverse=True)
        random, size = np.random.default_rng(seed), len(distinct)
        self.draws = np.empty((size, count), np.float32)
        for column in self.draws.T:
            column[:] = np.bincount(random.integers(size, size=size), minlength=size)

    def totals(self, values: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
        """The sum of the rows' values, by bin and resample."""
        used = np.flatnonzero(values)
        places = (bins[used], self.patient_of_row[used])
        by_patient = csr_array((values[used].astype(np.float32), places), (size, len(self.draws)))
        return (by_patient @ self.draws).astype(np.float64)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of each column of the rows' values, by resample."""
        rows = np.arange(len(values))
        return self.draws.T @ (csr_array((np.ones(len(rows), np.float32), (self.patient_of_row, rows))) @ values)

    def ratios(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """The sum of one value over the sum of another, in each resample."""
        one_bin = np.zeros(len(above), np.int32)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.totals(above, one_bin, 1)[0] / self.totals(below, one_bin, 1)[0]


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval, over the resamples in which the statistic is defined."""
    found = resampled[np.isfinite(resampled)]
    low, high = np.quantile(found, [0.025, 0.975]) if len(found) else (np.nan, np.nan)
    return float(low), float(high)
