"""Ridge regressions that give each note a few scores, from its words and its vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from mhmodels.models.crisis.notes import Notes
from mhmodels.models.crisis.words import BUCKETS, bags_of_words
from mhmodels.models.text.tf_idf import TfIdf

FOLDS = 4
_BLOCK = 20_000
_MIN_PATIENTS = 5  # who must share a word, so that a name or a street is not learnt
_VECTOR_WEIGHT = 0.5  # a typical vector's norm, where the words' is 1
_STEPS = 12
_L2_PENALTY = 100.0


@dataclass(frozen=True)
class NoteScorer:
    """One linear model for each target and fold of patients."""

    buckets: np.ndarray  # the hashed words that it knows
    idf: np.ndarray  # their inverse document frequencies
    vector_scale: np.ndarray  # each dimension's mean and then its divisor; no columns if it reads no vectors
    weights: np.ndarray  # by input (words, dimensions, a constant), fold and target

    def scores(self, notes: Notes, chosen: np.ndarray, *, out_of_fold: bool = False) -> np.ndarray:
        """Score the chosen notes. Patients that it was trained on must be scored out of fold."""
        flat, blocks = self.weights.reshape(len(self.weights), -1), []
        for block in np.array_split(chosen, len(chosen) // _BLOCK + 1):
            distinct, copies = _distinct(notes, block)
            inputs = _Inputs(self._words(_bags(notes, distinct)), self._dense(notes, distinct))
            by_fold = inputs.times(flat)[copies].reshape(len(block), *self.weights.shape[1:])
            blocks.append(by_fold[np.arange(len(block)), _fold(notes, block)] if out_of_fold else by_fold.mean(axis=1))
        return np.concatenate(blocks)

    def _words(self, bags: csr_array) -> csr_array:
        return csr_array(TfIdf(self.buckets, self.idf).transform(bags))

    def _dense(self, notes: Notes, chosen: np.ndarray) -> np.ndarray:
        """The scaled vectors and a constant. A note that is not encoded yet counts as having the average vector."""
        mean, divisor = self.vector_scale
        dense = np.zeros((len(chosen), len(mean) + 1), np.float32)
        if len(mean):
            encoded = notes.vector_of[chosen] >= 0
            dense[encoded, :-1] = (notes.vectors[notes.vector_of[chosen][encoded]] - mean) / divisor
        dense[:, -1] = 1
        return dense

    @classmethod
    def fit(cls, notes: Notes, chosen: np.ndarray, targets: np.ndarray, *, with_vectors: bool) -> NoteScorer:
        """Fit all folds and targets. `targets` has a row for each chosen note, with NaN where one does not apply."""
        blocks = [_bags(notes, block) for block in np.array_split(chosen, len(chosen) // _BLOCK + 1)]
        bags = vstack(blocks, format="csr")
        blocks.clear()
        _, patient = np.unique(notes.patients[chosen], return_inverse=True)
        by_patient = csr_array((np.ones(len(chosen), np.float32), (patient, np.arange(len(chosen))))) @ bags
        buckets = np.flatnonzero(np.bincount(by_patient.indices, minlength=BUCKETS) >= _MIN_PATIENTS)
        idf = TfIdf.fit(bags, buckets).idf
        vector_scale = np.zeros((2, 0), np.float32)
        if with_vectors:
            known = notes.vector_of[chosen][notes.vector_of[chosen] >= 0]
            sample = notes.vectors[known[:: len(known) // _BLOCK + 1]].astype(np.float32)
            divisor = (sample.std(axis=0) + 1e-6) * sample.shape[1] ** 0.5 / _VECTOR_WEIGHT
            vector_scale = np.stack([sample.mean(axis=0), divisor])
        unfitted = cls(buckets, idf, vector_scale, np.empty(0))
        inputs = _Inputs(unfitted._words(bags), unfitted._dense(notes, chosen))

        in_train = (_fold(notes, chosen)[:, None] != np.arange(FOLDS))[:, :, None] & ~np.isnan(targets)[:, None, :]
        centred = np.nan_to_num(
            targets - np.nansum(targets, axis=0) / np.maximum((~np.isnan(targets)).sum(axis=0), 1)
        ).astype(np.float32)
        mask, wanted = in_train.reshape(len(chosen), -1), (in_train * centred[:, None, :]).reshape(len(chosen), -1)
        weights = _conjugate_gradients(
            lambda trial: inputs.transposed_times(mask * inputs.times(trial)) + np.float32(_L2_PENALTY) * trial,
            inputs.transposed_times(wanted),
        )
        fitted = inputs.times(weights)
        weights[-1] -= fitted.mean(axis=0)
        weights /= fitted.std(axis=0) + 1e-9
        return cls(buckets, idf, vector_scale, weights.reshape(len(weights), FOLDS, -1))


@dataclass(frozen=True)
class _Inputs:
    """Sparse words beside dense columns, as one matrix."""

    words: csr_array
    dense: np.ndarray

    def times(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(self.words @ weights[: self.words.shape[1]] + self.dense @ weights[self.words.shape[1] :])

    def transposed_times(self, columns: np.ndarray) -> np.ndarray:
        return np.vstack([self.words.T @ columns, self.dense.T @ columns])


def _conjugate_gradients(apply: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray) -> np.ndarray:
    """Solve for every fold and target in the same passes over the notes. SciPy's solver takes one column at a time."""
    solution, residual, direction = np.zeros_like(wanted), wanted.copy(), wanted.copy()
    size = (residual**2).sum(axis=0)
    for _ in range(_STEPS):
        applied = apply(direction)
        step = size / ((direction * applied).sum(axis=0) + 1e-30)
        solution += step * direction
        residual -= step * applied
        size, earlier = (residual**2).sum(axis=0), size
        direction = residual + size / (earlier + 1e-30) * direction
    return solution


def _distinct(notes: Notes, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One note for each text and vector, and which of them each chosen note is a copy of."""
    assert notes.texts is not None
    keys = notes.texts.gather(chosen).hash().to_numpy() + notes.vector_of[chosen].astype(np.uint64)
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return chosen[first], copies


def _bags(notes: Notes, chosen: np.ndarray) -> csr_array:
    assert notes.texts is not None
    return bags_of_words(notes.texts.gather(chosen))


def _fold(notes: Notes, chosen: np.ndarray) -> np.ndarray:
    return np.asarray(notes.patients[chosen] % FOLDS)
