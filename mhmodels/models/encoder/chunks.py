"""Splits a note's tokens into chunks, and groups chunks into batches."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple


class Chunk(NamedTuple):
    note: int
    tokens: list[int]


def cut(tokens: list[int], room: int) -> list[list[int]]:
    """Split tokens into the fewest chunks that fit, of even length, so that a note's last words keep their context."""
    count = max(1, -(-len(tokens) // room))
    return [tokens[start:end] for start, end in pairwise(len(tokens) * part // count for part in range(count + 1))]


def batches(chunks: Sequence[Chunk], budget: int) -> Iterator[list[Chunk]]:
    """Batch chunks, longest first, in at most `budget` padded tokens each, unless one chunk alone is more."""
    ordered = sorted(chunks, key=lambda chunk: -len(chunk.tokens))
    start = 0
    while start < len(ordered):
        size = max(1, budget // len(ordered[start].tokens))
        yield ordered[start : start + size]
        start += size
