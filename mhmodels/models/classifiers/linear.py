"""The paper's logistic regression and SVM: one for each label, on TF-IDF weighted words."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from mhmodels.models.arrays import load_arrays
from mhmodels.models.classifiers import tokens
from mhmodels.models.classifiers.classifier import Classifier, ClassifierContext, Texts
from mhmodels.models.classifiers.metrics import best_threshold
from mhmodels.models.classifiers.terms import count_terms, fit_tf_idf
from mhmodels.models.text.tf_idf import TfIdf

_CERTAIN = 3.0  # the margin of a label that all or none of the notes have


def fit_linear(learner: Any, inputs: csr_matrix, labels: np.ndarray) -> np.ndarray:
    """A weight for each input, and then the intercept."""
    if labels.all() or not labels.any():
        return np.append(np.zeros(inputs.shape[1]), _CERTAIN if labels.any() else -_CERTAIN).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        learner.fit(inputs, labels)
    return np.append(learner.coef_[0], learner.intercept_).astype(np.float32)


@dataclass
class _LinearClassifier(Classifier):
    terms: TfIdf
    weights: np.ndarray
    read: ClassVar[Callable[[str], list[str]]]
    c_values: ClassVar[tuple[float, ...]]  # the values of C to choose from, on the validation notes

    @staticmethod
    def learner(c_value: float, seed: int) -> Any:
        raise NotImplementedError

    @classmethod
    def fit(cls, context: ClassifierContext) -> Self:
        counts = count_terms(context.train.texts, cls.read)
        terms = fit_tf_idf(counts)
        inputs, checked = terms.transform(counts), terms.transform(count_terms(context.validation.texts, cls.read))
        tried = [
            np.column_stack(
                [fit_linear(cls.learner(c_value, context.seed), inputs, own) for own in context.train.labels.T]
            )
            for c_value in cls.c_values
        ]
        labels = context.validation.labels
        return cls(terms, max(tried, key=lambda each: best_threshold(checked @ each[:-1] + each[-1], labels, 1)[1]))

    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        return expit(self.terms.transform(count_terms(texts, type(self).read)) @ self.weights[:-1] + self.weights[-1])

    def save(self, folder: Path) -> None:
        save_file({**vars(self.terms), "weights": self.weights}, folder / "linear.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_arrays(folder / "linear.safetensors")
        return cls(TfIdf(arrays["buckets"], arrays["idf"]), arrays["weights"])


class Logistic(_LinearClassifier):
    read, c_values = tokens.words, (1, 10, 100)

    @staticmethod
    def learner(c_value: float, seed: int) -> Any:
        return LogisticRegression(alpha=1 / c_value, solver="newton-cg")


class Svm(_LinearClassifier):
    """A linear SVM. Its probabilities are only a sigmoid of its margins, and are not calibrated."""

    read, c_values = tokens.stems, (0.1, 0.3, 1, 3)

    @staticmethod
    def learner(c_value: float, seed: int) -> Any:
        return LinearSVC(C=c_value, random_state=seed)
