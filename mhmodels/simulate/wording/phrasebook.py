"""Turns the YAML templates into a stock of finished sentences, from which notes are gathered by index.

In a template, [a|b] is a choice, <name> draws from terms.yaml, and @he, @him and @his follow the patient's sex.
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

import numpy as np
import polars as pl
import yaml

from mhmodels.simulate.draws import Floats, Ints, Rng


@dataclass(frozen=True)
class Style:
    abbreviates: bool
    capitals: bool
    slips: float  # the share of sentences with a typo
    line_breaks: float
    full_stops: float
    length: float


STYLES = [
    Style(abbreviates=False, capitals=True, slips=0.02, line_breaks=0.04, full_stops=1.0, length=1.3),
    Style(abbreviates=False, capitals=True, slips=0.08, line_breaks=0.0, full_stops=0.98, length=1.05),
    Style(abbreviates=True, capitals=True, slips=0.04, line_breaks=0.3, full_stops=0.9, length=0.95),
    Style(abbreviates=True, capitals=False, slips=0.18, line_breaks=0.0, full_stops=0.7, length=0.7),
]
PRONOUNS = {"female": ["she", "her", "her"], "male": ["he", "him", "his"], "other": ["the client", "them", "their"]}

_READING_ORDER = ["opening", "admin", "history", "background", "state", "symptoms", "medication", "plan", "closing"]
_CHOICE, _TERM, _WORD = re.compile(r"\[([^\[\]]*)\]"), re.compile(r"<(\w+)>"), re.compile(r"(?<![@\w])[a-z]{5,}")


@cache
def _read(name: str) -> Any:
    return yaml.safe_load(files("mhmodels.simulate.wording").joinpath(f"{name}.yaml").read_text(encoding="utf-8"))


def _banks() -> dict[str, list[str]]:
    """Templates by "section.bank", in the order that they appear in a note."""
    sections = _read("encounters") | _read("mental_state") | _read("conditions")
    return {f"{name}.{bank}": lines.splitlines() for name in _READING_ORDER for bank, lines in sections[name].items()}


class Phrasebook:
    """`variants` renderings of every template, each in every style and for every sex."""

    def __init__(self, rng: Rng, variants: int) -> None:
        self.variants = variants
        banks = _banks()
        self.bank_names = list(banks)
        self._sizes = variants * np.array([len(templates) for templates in banks.values()])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self.size = int(self._sizes.sum())

        chance = Random(int(rng.integers(2**62)))
        plain = [_render(chance, line) for lines in banks.values() for line in lines for _ in range(variants)]
        voices = []
        for style in STYLES:
            styled = _in_style(chance, plain, style)
            for pronouns in PRONOUNS.values():
                voice = styled.str.replace_many(["@he", "@him", "@his"], pronouns)
                voices.append(voice.str.head(1).str.to_uppercase() + voice.str.slice(1) if style.capitals else voice)
        self._sentences = pl.concat(voices, rechunk=True)

    def choose(self, bank: Ints, position: Floats) -> Ints:
        """The number of the sentence at `position`, in [0, 1), within each bank."""
        return np.asarray(self._starts[bank] + (position * self._sizes[bank]).astype(np.int64))

    def say(self, sentence: Ints, style: Ints, pronouns: Ints) -> pl.Series:
        """Each sentence with the space or line break that follows it."""
        return self._sentences.gather((style * len(PRONOUNS) + pronouns) * self.size + sentence)


def _render(chance: Random, template: str) -> str:
    terms = _read("terms")["terms"]
    text = _TERM.sub(lambda found: f"[{terms[found[1]]}]", template)
    while "[" in text:
        text = _CHOICE.sub(lambda found: chance.choice(found[1].split("|")).strip("\n"), text)
    return " ".join(text.split()).replace(" ,", ",")


def _in_style(chance: Random, sentences: list[str], style: Style) -> pl.Series:
    typed = []
    for sentence in sentences:
        stop = "." if chance.random() < style.full_stops else chance.choice([",", ";", " -", ".."])
        gap = "\n" if chance.random() < style.line_breaks else " "
        typed.append((_with_typo(chance, sentence) if chance.random() < style.slips else sentence) + stop + gap)
    styled = pl.Series(typed)
    return styled.str.replace_many(_read("terms")["abbreviations"]) if style.abbreviates else styled


def _with_typo(chance: Random, sentence: str) -> str:
    words = list(_WORD.finditer(sentence))
    if not words:
        return sentence
    word = chance.choice(words)
    at = chance.randrange(word.start() + 1, word.end() - 1)
    one, two = sentence[at], sentence[at + 1]
    return sentence[:at] + chance.choice([two + one, two, one + one + two]) + sentence[at + 2 :]
