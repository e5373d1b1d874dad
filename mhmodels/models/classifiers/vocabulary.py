"""The networks' vocabulary, and the word vectors that they start from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np

from mhmodels.core import Refusal
from mhmodels.models.classifiers.corpus import hashes
from mhmodels.models.classifiers.tokens import stem

PADDING, UNKNOWN = 0, 1
MAX_WORDS, MAX_NOTE_LENGTH = 40_000, 512
_WORDS_TO_READ, MAX_READINGS = 5_000_000, 20  # a small corpus gets more epochs
_MAX_IN_A_FILE = 1_000_000
_EMBEDDING_STD = 0.3

Stems = Sequence[Sequence[str]]


def most_common_words(notes: Stems) -> list[str]:
    counts = Counter(chain.from_iterable(notes))
    return [word for word, count in counts.most_common(MAX_WORDS) if count > 1]


@dataclass(frozen=True)
class Vocabulary:
    """Maps words to token ids. It stores only the words' hashes."""

    hashes: np.ndarray

    def __len__(self) -> int:
        return UNKNOWN + 1 + len(self.hashes)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {own: number for number, own in enumerate(self.hashes.tolist(), UNKNOWN + 1)}

    def numbered(self, notes: Stems) -> list[list[int]]:
        """Convert notes to token ids. As in the paper, a long note keeps its end."""
        distinct = list(set(chain.from_iterable(notes)))
        numbers = {
            word: self._numbers.get(own, UNKNOWN) for word, own in zip(distinct, hashes(distinct).tolist(), strict=True)
        }
        return [list(map(numbers.__getitem__, note[-MAX_NOTE_LENGTH:])) or [UNKNOWN] for note in notes]


def word_vectors(words: Sequence[str], notes: Stems, size: int, file: Path | None, seed: int) -> np.ndarray:
    """A row for each number in the vocabulary: from a word2vec file, at its own size, or else trained on the notes."""
    if not find_spec("gensim"):
        raise Refusal(
            "Its word vectors need gensim, which is not installed. With this environment active, run "
            "`scripts/install-gensim` in a clone of mhmodels. It needs a C++ compiler."
        )
    known = _read(file) if file else _trained(notes, size, seed) if words else {}
    size = len(next(iter(known.values()))) if known else size
    vectors = np.random.default_rng(seed).normal(0, _EMBEDDING_STD, (UNKNOWN + 1 + len(words), size)).astype(np.float32)
    if found := [number for number, word in enumerate(words) if word in known]:
        given = np.array([known[words[number]] for number in found])
        given -= given.mean(axis=0)
        vectors[UNKNOWN + 1 + np.array(found)] = given * _EMBEDDING_STD / (given.std() + 1e-9)
    elif file:
        raise Refusal(f"{file.name} has none of the notes' words.")
    vectors[PADDING] = 0
    return vectors


def _trained(notes: Stems, size: int, seed: int) -> dict[str, np.ndarray]:
    from gensim.models import Word2Vec

    total = sum(map(len, notes))
    epochs = min(max(_WORDS_TO_READ // total, 1), MAX_READINGS)
    # Word2Vec is deterministic only with one worker.
    learnt = Word2Vec(notes, vector_size=size, min_count=2, epochs=epochs, workers=1, seed=seed).wv
    return dict(zip(learnt.index_to_key, learnt.vectors, strict=True))


def _read(file: Path) -> dict[str, np.ndarray]:
    """Read a word2vec file. Each stem takes the vector of its commonest word, which such a file lists first."""
    from gensim.models import KeyedVectors

    try:
        read = KeyedVectors.load_word2vec_format(file.resolve(), binary=".bin" in file.suffixes, limit=_MAX_IN_A_FILE)
    except ValueError, EOFError:
        raise Refusal(f"{file.name} is not in word2vec's format: text or, if named .bin, binary.") from None
    return {stem(word): read[word] for word in reversed(read.index_to_key) if word}
