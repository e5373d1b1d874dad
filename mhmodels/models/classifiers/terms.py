"""Counts the hashed terms in notes."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher

from mhmodels.core import Refusal
from mhmodels.models.classifiers.classifier import Texts
from mhmodels.models.text.tf_idf import TfIdf

BUCKETS = 1 << 22


def count_terms(texts: Texts, read: Callable[[str], list[str]]) -> csr_matrix:
    hasher = FeatureHasher(BUCKETS, input_type="string", alternate_sign=False, dtype=np.float32)
    return hasher.transform(map(read, texts))


def fit_tf_idf(counts: csr_matrix, min_notes: int = 1, most: int = 300_000) -> TfIdf:
    """Fit TF-IDF on the commonest terms."""
    notes = np.bincount(counts.indices, minlength=BUCKETS)
    buckets = np.flatnonzero(notes >= min_notes)
    if not len(buckets):
        raise Refusal("The notes to train on have too few words in common to learn from.")
    return TfIdf.fit(counts, np.sort(buckets[np.argsort(-notes[buckets], kind="stable")[:most]]))
