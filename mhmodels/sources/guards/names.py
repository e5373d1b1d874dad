"""The refusals that `--allow` takes."""

from enum import StrEnum, auto

FEW_ROWS = 5  # this many can be true corrections, however small the table


class Guard(StrEnum):
    OLDER = auto()
    SHRINK = auto()
    REJECTS = auto()
    CLEARED = auto()
    IDS = auto()
    DATES = auto()
