"""Notes as weighted bags of terms. Terms are hashed, so a model's files hold no one's words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from mhmodels.core import Refusal
from mhmodels.models.classifiers.classifier import Texts

BUCKETS = 1 << 22


def count_terms(texts: Texts, read: Callable[[str], list[str]]) -> csr_matrix:
    hasher = FeatureHasher(BUCKETS, input_type="string", alternate_sign=False, dtype=np.float32)
    return hasher.transform(map(read, texts))


@dataclass(frozen=True)
class Terms:
    buckets: np.ndarray
    rarity: np.ndarray  # inverse document frequencies

    @classmethod
    def fit(cls, counts: csr_matrix, fewest_notes: int = 1, most: int = 300_000) -> Terms:
        notes = np.bincount(counts.indices, minlength=BUCKETS)
        buckets = np.flatnonzero(notes >= fewest_notes)
        buckets = np.sort(buckets[np.argsort(-notes[buckets], kind="stable")[:most]])
        if not len(buckets):
            raise Refusal("The notes to train on have too few words in common to learn from.")
        return cls(buckets, 1 + np.log((1 + counts.shape[0]) / (1 + notes[buckets]), dtype=np.float32))

    def known(self, counts: csr_matrix) -> csr_matrix:
        return counts[:, self.buckets]

    def tf_idf(self, counts: csr_matrix) -> csr_matrix:
        known = self.known(counts)
        known.data = (1 + np.log(known.data)) * self.rarity[known.indices]
        return normalize(known, copy=False)
