"""The options of a load."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from enum import StrEnum, auto
from pathlib import Path


class Guard(StrEnum):
    """The refusals that `--allow` takes."""

    OLDER = auto()
    SHRINK = auto()
    REJECTS = auto()
    CLEARED = auto()
    IDS = auto()
    DATES = auto()
    CHANGES = auto()


@dataclass(frozen=True)
class LoadOptions:
    """Each one that is given overrides the extract's manifest."""

    as_of: date | None = None
    delta: bool | None = None
    format: str | None = None
    mapping: Path | None = None
    allow: Collection[str] = ()
    restate: bool | None = None
