"""Tokenizes notes as the paper does: stemmed, and without stop words. Negations are kept."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mhmodels.models.text.negation import NEGATIONS

WORD = re.compile(r"\w+(?:['’]t\b)?")  # noqa: RUF001
_STOP_WORDS = ENGLISH_STOP_WORDS - NEGATIONS - {"nothing"}
_PORTER = snowballstemmer.stemmer("porter")
_MAX_WORD_LENGTH = 60


class Token(NamedTuple):
    stem: str
    start: int
    end: int


@lru_cache(maxsize=500_000)
def stem(word: str) -> str:
    """A word's Porter stem, or empty for a stop word."""
    word = word.lower()[:_MAX_WORD_LENGTH]
    return "" if word in _STOP_WORDS else _PORTER.stemWord(word)


def words(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if word not in _STOP_WORDS]


def stems(text: str) -> list[str]:
    return list(filter(None, map(stem, WORD.findall(text))))


def placed_stems(text: str) -> Iterator[Token]:
    return (Token(found, *match.span()) for match in WORD.finditer(text) if (found := stem(match[0])))
