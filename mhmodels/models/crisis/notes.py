"""Patients' notes as arrays, and which of them each patient-week may read."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

if TYPE_CHECKING:
    import polars as pl

HISTORY_WEEKS = 104  # no model reads further back, except for the latest week with a note
_WEEKS = 1 << 20  # above any week number, so that patient and week make one sortable key


@dataclass(frozen=True)
class NotePairs:
    """Each row with each note that it may read, in the order of rows and then of time."""

    row: np.ndarray
    note: np.ndarray
    age: np.ndarray  # in weeks; 0 for the 7 days before the row's Monday


@dataclass(frozen=True, eq=False)
class Notes:
    """Sorted by patient and then own week."""

    patients: np.ndarray
    event_weeks: np.ndarray
    known_weeks: np.ndarray
    in_crisis: np.ndarray  # whether its own week held a crisis day. It uses hindsight: a target, never an input
    vector_of: np.ndarray  # a row of `vectors`, or -1 for a note that is not encoded
    vectors: np.ndarray  # float16
    texts: pl.Series | None = None
    event_days: np.ndarray | None = None  # counted from 0001-01-01
    until_weeks: np.ndarray | None = None  # from which each version of a note is superseded

    def __len__(self) -> int:
        return len(self.patients)

    @cached_property
    def _keys(self) -> np.ndarray:
        return key(self.patients, self.event_weeks)

    @cached_property
    def _latest(self) -> tuple[np.ndarray, np.ndarray]:
        return self._running_latest(np.ones(len(self), np.bool_))

    @cached_property
    def _latest_encoded(self) -> tuple[np.ndarray, np.ndarray]:
        return self._running_latest(self.vector_of >= 0)

    def _running_latest(self, usable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When each note became known, in order, and the latest note that was known before each and after the last."""
        known = key(self.patients, self.known_weeks)[usable]
        order = np.argsort(known, kind="stable")
        return known[order], np.concatenate([[-1], np.maximum.accumulate(self._keys[usable][order])])

    def between(
        self, patients: np.ndarray, weeks: np.ndarray, oldest: np.ndarray | int, newest: np.ndarray | int = 0
    ) -> NotePairs:
        """The notes of these ages that were known before each row's Monday."""
        first = np.searchsorted(self._keys, key(patients, weeks - oldest))
        counts = np.searchsorted(self._keys, key(patients, weeks - newest), side="right") - first
        row = np.repeat(np.arange(len(patients)), counts)
        note = np.arange(len(row)) + np.repeat(first - (counts.cumsum() - counts), counts)
        known = self.known_weeks[note] <= weeks[row]
        if self.until_weeks is not None:
            known &= weeks[row] < self.until_weeks[note]
        row, note = row[known], note[known]
        return NotePairs(row, note, weeks[row] - self.event_weeks[note])

    def age_of_latest(self, patients: np.ndarray, weeks: np.ndarray, *, encoded: bool) -> np.ndarray:
        """Weeks since the latest note that was known, or the latest that is also encoded. -1 if there is none."""
        known, latest = self._latest_encoded if encoded else self._latest
        found = latest[np.searchsorted(known, key(patients, weeks), side="right")]
        return np.where(found // _WEEKS == patients, weeks - found % _WEEKS, -1)

    def latest_week(self, patients: np.ndarray, weeks: np.ndarray) -> tuple[csr_array, np.ndarray]:
        """The paper's input: weights that average the vectors of the latest week with a note, and that week's age."""
        age = self.age_of_latest(patients, weeks, encoded=True)
        pairs = self.between(patients, weeks, age, age)
        kept = (self.vector_of[pairs.note] >= 0) & (age[pairs.row] >= 0)
        row, vector = pairs.row[kept], self.vector_of[pairs.note[kept]]
        weights = (1 / np.bincount(row, minlength=len(patients))[row]).astype(np.float32)
        return csr_array((weights, (row, vector)), shape=(len(patients), len(self.vectors))), age

    def is_waiting(self, patients: np.ndarray, weeks: np.ndarray) -> np.ndarray:
        """Whether a note of each row's latest week with notes is still to be encoded."""
        age = self.age_of_latest(patients, weeks, encoded=False)
        pairs = self.between(patients, weeks, age, age)
        return np.bincount(pairs.row, self.vector_of[pairs.note] < 0, len(patients)) > 0

    def weeks_with_a_note(self, patients: np.ndarray, weeks: np.ndarray) -> np.ndarray:
        """How many of each patient's weeks were known to hold a note, before each row's Monday."""
        known, before = self._weeks_known, key(patients, np.zeros_like(weeks))
        return np.searchsorted(known, key(patients, weeks), side="right") - np.searchsorted(known, before)

    @cached_property
    def _weeks_known(self) -> np.ndarray:
        firsts = np.flatnonzero(np.diff(self._keys, prepend=-1))
        return np.sort(np.minimum.reduceat(key(self.patients, self.known_weeks), firsts))

    def mean_vectors(self, weights: csr_array) -> np.ndarray:
        """Only the vectors that these rows use are widened from float16."""
        used = self.vectors[weights.indices].astype(np.float32)
        compact = csr_array((weights.data, np.arange(len(used)), weights.indptr), shape=(weights.shape[0], len(used)))
        return np.asarray(compact @ used)


def key(patients: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    keys: np.ndarray = patients.astype(np.int64) * _WEEKS + weeks
    return keys
