"""A note's key word, and whether its context affirms it."""

import re
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from mhmodels.models.classifiers.tokens import WORD, Token
from mhmodels.models.text.negation import CONTRACTED_NEGATION, NEGATIONS

TRUE_POSITIVE, FALSE_POSITIVE, FALSE_NEGATIVE = KINDS = ("true positive", "false positive", "false negative")
AFFIRMED, NEGATED, UNCLEAR = STATUSES = ("affirmed", "negated", "unclear")
CONTEXT_WORDS = 15
_MIN_ATTRIBUTION = 0.02  # of the norm of a note's attributions: the paper's 0.51, on its scale from 0 to 1

_CLAUSE_END = re.compile(r"[.;!\n](?:\s|$)|\n|(?<=\w)\?|\b(?:but|however|although|though|except|apart from)\b", re.I)
_NEGATES_NEXT = re.compile(
    r"\b(?!no (?:change|better|worse|improvement)|not only|none|cannot)"  # as in "cannot rule out"
    rf"(?:{'|'.join(NEGATIONS)}|negative for|free of|absence of|\w+{CONTRACTED_NEGATION})\b",
    re.I,
)
_NEGATES_LAST = re.compile(
    r"^\W*(?:\w+\W+){0,3}?(?:denied|absent|ruled out|excluded|resolved|not (?:present|seen|evident))\b"
    r"|^\s*[:-]\s*(?:no|nil|none)\b",
    re.I,
)
_DOUBTS = re.compile(
    r"\?|\b(?:possibl\w+|probabl\w+|query|perhaps|may|might|whether|if|suspect\w*|differential|versus|vs|r/o|rule out"
    r"|screen\w*|risk of|family history|mother|father|brother|sister|aunt|uncle|grand\w+)\b",
    re.I,
)


@dataclass(frozen=True)
class KeyWord:
    token: Token
    share: float
    context: tuple[int, int]
    status: str


@dataclass(frozen=True)
class ExplainedNote:
    id: str
    kind: str
    text: str
    probability: float
    tokens: list[Token]
    attributions: np.ndarray
    key: KeyWord | None

    @property
    def strength(self) -> float:
        return self.key.share if self.key else 0.0


def key_word(
    text: str, tokens: list[Token], attributions: np.ndarray, clinical: Container[str] | None
) -> KeyWord | None:
    """The clinical term that raises the label most. With no lexicon, any word qualifies."""
    floor = _MIN_ATTRIBUTION * np.linalg.norm(attributions)
    for at in np.argsort(-attributions, kind="stable"):
        if attributions[at] > floor and (clinical is None or tokens[at].stem in clinical):
            return KeyWord(tokens[at], float(attributions[at]), *in_context(text, tokens[at]))
    return None


def in_context(text: str, token: Token) -> tuple[tuple[int, int], str]:
    """The span of 15 words on each side, and whether the word's clause there affirms, negates or doubts it."""
    before = [match.start() for match in WORD.finditer(text, 0, token.start)][-CONTEXT_WORDS - 1 :]
    after = [match.end() for match in WORD.finditer(text, token.end)][: CONTEXT_WORDS + 1]
    start = before[1] if len(before) > CONTEXT_WORDS else 0
    end = after[-2] if len(after) > CONTEXT_WORDS else len(text)
    leading = _CLAUSE_END.split(text[start : token.start])[-1]
    trailing = _CLAUSE_END.split(text[token.end : end])[0]
    if _NEGATES_NEXT.search(leading) or _NEGATES_LAST.search(trailing):
        return (start, end), NEGATED
    is_doubted = (
        _DOUBTS.search(leading) or trailing.startswith("?") or re.match(r"\W+(?:is |was )?(?:un)?likely", trailing)
    )
    return (start, end), UNCLEAR if is_doubted else AFFIRMED
