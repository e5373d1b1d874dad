"""Intervals that resample patients, because one patient's weeks are not independent."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 400


def over_patients(statistic: Callable[[np.ndarray], float], patients: np.ndarray, seed: int = 0) -> np.ndarray:
    """The statistic of each resample, given as a weight for each row. The same seed gives the same resamples."""
    distinct, patient_of_row = np.unique(patients, return_inverse=True)
    random, count = np.random.default_rng(seed), len(distinct)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    results = np.array([statistic(times.astype(np.float64)[patient_of_row]) for times in draws])
    return results[~np.isnan(results)]
