"""The feature sets of `fusion`: stems, bigrams, character n-grams and sentence vectors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.preprocessing import normalize

from mhmodels.models.classifiers.classifier import Texts
from mhmodels.models.classifiers.sentence_model import Sentences
from mhmodels.models.classifiers.terms import count_terms, fit_tf_idf
from mhmodels.models.classifiers.tokens import stems, words
from mhmodels.models.text.sentences import sentences
from mhmodels.models.text.tf_idf import TfIdf

Encode = Callable[[Sequence[str]], np.ndarray]
_NGRAM_LENGTH, _NGRAM_WEIGHT, _VECTOR_WEIGHT, _MAX_TERMS = 5, 0.4, 2.0, 100_000


def _bigrams(text: str) -> list[str]:
    own = stems(text)
    return [*own, *map(" ".join, pairwise(own))]


@lru_cache(maxsize=200_000)
def _word_ngrams(word: str) -> tuple[str, ...]:
    spaced = f" {word[:60]} "
    return tuple(spaced[at : at + _NGRAM_LENGTH] for at in range(max(1, len(spaced) - _NGRAM_LENGTH + 1)))


def _char_ngrams(text: str) -> list[str]:
    return list(chain.from_iterable(map(_word_ngrams, words(text))))


TOKENIZERS = {"stems": stems, "bigrams": _bigrams, "char_ngrams": _char_ngrams}


@dataclass(frozen=True)
class SentenceCounts:
    """Term counts and vectors for each sentence of some notes, before any fitting."""

    counts: Mapping[str, csr_matrix]
    vectors: np.ndarray
    of_notes: csr_matrix

    @classmethod
    def of(cls, texts: Texts, encode: Encode | None) -> SentenceCounts:
        parts = [sentences(text) or [""] for text in texts]
        flat, starts = list(chain.from_iterable(parts)), np.cumsum([0, *map(len, parts)])
        return cls(
            {name: count_terms(flat, read) for name, read in TOKENIZERS.items()},
            encode(flat).astype(np.float32) if encode else np.zeros((len(flat), 0), np.float32),
            csr_matrix((np.ones(len(flat), np.float32), np.arange(len(flat)), starts)),
        )

    def terms(self) -> dict[str, TfIdf]:
        return {name: fit_tf_idf(self.of_notes @ counts, 2, _MAX_TERMS) for name, counts in self.counts.items()}


@dataclass(frozen=True)
class FeatureSets:
    reading: SentenceCounts
    terms: Mapping[str, TfIdf]
    centre: np.ndarray  # the mean vector

    @cached_property
    def sentences(self) -> Sentences:
        bigrams, char_ngrams = (
            self.terms[name].known(self.reading.counts[name]).sign() for name in ("bigrams", "char_ngrams")
        )
        vectors = _VECTOR_WEIGHT * _unit(self.reading.vectors - self.centre)
        return Sentences(hstack([bigrams, _NGRAM_WEIGHT * char_ngrams], "csr"), vectors, self.reading.of_notes)

    def of_notes(self, name: str) -> csr_matrix:
        if name == "vector":
            return csr_matrix(_unit(self.reading.of_notes @ self.sentences.vectors))
        counts = self.reading.of_notes @ self.reading.counts[name]
        return self.terms[name].known(counts).sign() if name == "bigrams" else self.terms[name].transform(counts)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return normalize(vectors) if vectors.size else vectors
