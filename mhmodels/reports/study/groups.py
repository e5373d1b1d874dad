"""The groups by which results are split."""

from collections.abc import Iterable

import numpy as np

from mhmodels.models.catalogue import (
    CRISIS_MODELS,
)
from mhmodels.models.crisis.dataset import Dataset

NOTE_COHORTS = ("0 to 10%", "10 to 20%", "20 to 30%", "30 to 40%", "40 to 50%", "50% or more")


def note_cohorts(rows: Dataset) -> np.ndarray:
    """Each row's cohort, by the share of weeks so far with a note. The whole record's share would leak the future."""
    assert rows.notes is not None
    weeks = np.nan_to_num(rows.columns(["weeks_since_first_seen"])[:, 0]).astype(np.int64) + 1
    return np.minimum(10 * rows.notes.weeks_with_a_note(rows.patients, rows.weeks) // weeks, len(NOTE_COHORTS) - 1)


def cohort_models(names: Iterable[str]) -> list[str]:
    """Those of these models that are trained again in each note cohort."""
    return [name for name in names if CRISIS_MODELS[name].is_trained_by_note_cohort]
