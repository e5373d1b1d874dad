"""TF-IDF of hashed terms. With no vocabulary, a model's files hold no text from notes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer


@dataclass(frozen=True)
class TfIdf:
    buckets: np.ndarray  # the columns of the terms that it knows
    idf: np.ndarray

    @classmethod
    def fit(cls, counts: csr_matrix | csr_array, buckets: np.ndarray) -> Self:
        return cls(buckets, TfidfTransformer().fit(counts[:, buckets]).idf_)

    def known(self, counts: csr_matrix | csr_array) -> csr_matrix:
        return counts[:, self.buckets]

    def transform(self, counts: csr_matrix | csr_array) -> csr_matrix:
        transformer = TfidfTransformer(sublinear_tf=True)
        transformer.idf_ = self.idf
        return transformer.transform(self.known(counts), copy=False)
