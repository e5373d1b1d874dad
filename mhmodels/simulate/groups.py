"""The hidden diagnosis groups, read from diagnosis_groups.yaml."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import yaml

from mhmodels.simulate.draws import Floats, Shares


@dataclass(frozen=True)
class DiagnosisGroup:
    name: str
    by_age: list[float]
    female: float
    frailty: float
    admitted: float
    need: float
    coded: float
    risks: dict[str, float]
    honos: list[float]
    icd10: str
    icd9: str


def code_shares(listing: str) -> Shares:
    """Reads "F20.0:3 F21" as {"F20.0": 3, "F21": 1}."""
    return {code: float(weight or 1) for code, _, weight in (entry.partition(":") for entry in listing.split())}


_DECLARED = yaml.safe_load(files("mhmodels.simulate").joinpath("diagnosis_groups.yaml").read_text(encoding="utf-8"))
GROUPS = [DiagnosisGroup(name=name, **fields) for name, fields in _DECLARED.items()]
GROUP = {group.name: number for number, group in enumerate(GROUPS)}


def by_group(value: Callable[[DiagnosisGroup], float | list[float]]) -> Floats:
    """A value for each diagnosis group, as an array to index with group numbers."""
    return np.array([value(group) for group in GROUPS], dtype=np.float64)
