"""Splits a note into sentences."""

import re

MAX_QUOTE_LENGTH = 400
_BREAK = re.compile(r"(?<=[.!?])\s+|\s*\n\s*")


def sentences(text: str) -> list[str]:
    return [part for part in _BREAK.split(text.strip()) if part]


def as_quote(sentence: str) -> str:
    return sentence if len(sentence) <= MAX_QUOTE_LENGTH else f"{sentence[:MAX_QUOTE_LENGTH]} ..."
