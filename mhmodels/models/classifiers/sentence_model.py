"""A multiple-instance linear model, trained on notes' labels: a note's odds are the sum of its sentences' odds.

One sentence usually decides a note's label, and a bag of the whole note's words dilutes it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

_L2_PENALTY, _STEPS, _LABELS_PER_BATCH = 0.5, 30, 32
_START, _INTERCEPT_SCALE = -5.0, 3.0


@dataclass(frozen=True)
class Sentences:
    terms: csr_matrix
    vectors: np.ndarray  # with no columns if there is no encoder
    of_notes: csr_matrix  # 1 where a note has a sentence

    def take(self, notes: np.ndarray) -> Sentences:
        of_notes = self.of_notes[notes]
        kept = np.sort(of_notes.indices)
        return Sentences(self.terms[kept], self.vectors[kept], of_notes[:, kept])

    def odds(self, weights: np.ndarray) -> np.ndarray:
        """Each sentence's odds. `weights` has rows for terms, dimensions and intercept, and a column per label."""
        terms = self.terms.shape[1]
        return np.exp((self.terms @ weights[:terms] + self.vectors @ weights[terms:-1] + weights[-1]).clip(-30, 30))

    def log_odds(self, weights: np.ndarray) -> np.ndarray:
        return np.log(self.of_notes @ self.odds(weights))


def naive_bayes_ratios(present: csr_matrix, labels: np.ndarray) -> np.ndarray:
    """For each term and label, the log of how much commoner the term is in notes with the label."""
    with_it, without = (1 + present.T @ own.astype(np.float32) for own in (labels, ~labels))
    return np.log(with_it / with_it.sum(axis=0) / (without / without.sum(axis=0)))


def fit_sentences(sentences: Sentences, labels: np.ndarray) -> np.ndarray:
    blocks = np.array_split(labels, -(-labels.shape[1] // _LABELS_PER_BATCH), axis=1)
    return np.hstack([_fit(sentences, block) for block in blocks])


def _fit(sentences: Sentences, labels: np.ndarray) -> np.ndarray:
    """Fit weights for a block of labels. A term with a large naive Bayes ratio for a label is penalised less."""
    count, by_term = labels.shape[1], sentences.terms.T.tocsr()
    log_ratios = np.abs(naive_bayes_ratios((sentences.of_notes @ sentences.terms).sign(), labels))
    scales = np.vstack([log_ratios, np.ones((sentences.vectors.shape[1], count)), np.full(count, _INTERCEPT_SCALE)])
    scales = scales.astype(np.float32)

    def weights_of(flat: np.ndarray) -> np.ndarray:
        weights = flat.reshape(-1, count).astype(np.float32) * scales
        weights[-1] += _START
        return weights

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        odds = sentences.odds(weights_of(flat))
        totals = sentences.of_notes @ odds
        log_odds, penalised = np.log(totals), flat[:-count]
        errors = odds * (sentences.of_notes.T @ ((expit(log_odds) - labels) / totals))
        gradient = (np.vstack([by_term @ errors, sentences.vectors.T @ errors, errors.sum(axis=0)]) * scales).ravel()
        gradient = gradient.astype(np.float64)
        gradient[:-count] += _L2_PENALTY * penalised
        fit = (np.logaddexp(0, log_odds) - labels * log_odds).sum(dtype=np.float64)
        return float(fit + _L2_PENALTY / 2 * penalised @ penalised), gradient

    options = {"maxiter": _STEPS, "maxcor": 4}
    return weights_of(minimize(loss, np.zeros(scales.size), jac=True, method="L-BFGS-B", options=options).x)
