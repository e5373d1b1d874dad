"""The form of the files in `declared/`, and of a home's own: one for each source of features."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, field_validator

DECLARED = Path(__file__).parent / "declared"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class WordedEntry(Strict):
    """How a value reads as a reason: see `wording.py`."""

    name: str
    description: str = ""
    says: str | None = None
    if_yes: str | None = None
    if_no: str | None = None
    unknown: str | None = None


class Signal(WordedEntry):
    """Some of a source's facts, and the operators to apply to them."""

    features: list[str]
    plural: str = ""
    one: str = ""
    many: str = ""
    rows: str = "true"
    at: Literal["start", "end"] = "start"
    value: str = ""
    whole: bool = False
    stale_after: int | None = None
    followed_up_by: str = ""
    topic: str = ""  # another signal that would give much the same reason
    code_lists: list[str] = []


class Formula(WordedEntry):
    """An irregular feature: plain SQL over the patient's details and the operators' features."""

    sql: str
    is_ethnicity: bool = False
    empty_without: str = ""  # a count, where 0 would be divided by


class FeatureSource(Strict):
    name: str
    category: str
    table: str | None = None
    facts: str | None = None
    has_ends: bool = False
    ends_undo: bool = False
    repeat: str | None = None
    revision: int = 1
    is_own: bool = False  # declared in the home
    is_by_code: bool = False  # its nth signal is the code numbered n
    code_lists: list[str] = []
    signals: list[Signal] = []
    formulas: list[Formula] = []

    @field_validator("signals", "formulas", mode="before")
    @classmethod
    def _repeat(cls, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [repeated for entry in entries for repeated in for_each_of(entry)]


def for_each_of(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """`for_each` repeats an entry with $key and $label filled in. A field that is a mapping is for its keys only."""
    fields = dict(entry)
    for key, label in fields.pop("for_each", {"": ""}).items():
        chosen = {name: given.get(key) if isinstance(given, dict) else given for name, given in fields.items()}
        yield {name: _fill(given, key, label) for name, given in chosen.items() if given is not None}


def _fill(given: Any, key: str, label: str) -> Any:
    if isinstance(given, list):
        return [_fill(item, key, label) for item in given]
    return Template(given).safe_substitute(key=key, label=label) if isinstance(given, str) else given


def window_of(operator: str) -> int | None:
    """The weeks in an operator such as `4w`."""
    return int(operator[:-1]) if re.fullmatch(r"[1-9]\d*w", operator) else None


@cache
def _shipped() -> tuple[FeatureSource, ...]:
    return tuple(
        FeatureSource(name=file.stem, **yaml.load(file.read_text(), yaml.CSafeLoader))
        for file in sorted(DECLARED.glob("*.yml"))
    )


@cache
def sources(declared: str = "[]") -> tuple[FeatureSource, ...]:
    """Ours, and those that a build has `declared`."""
    return *_shipped(), *(FeatureSource(**each) for each in json.loads(declared))


def as_declared(added: Iterable[FeatureSource]) -> str:
    return json.dumps([source.model_dump(exclude_defaults=True) for source in added])
