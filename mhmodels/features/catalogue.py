"""Every declared feature, in the order of the view's columns."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from mhmodels.features.declaration import FeatureSource, sources, window_of
from mhmodels.features.operators import MacroCall, apply, own_wording
from mhmodels.features.wording import Wording

LABEL = "crisis_within_28d"
# Postgres cuts names at 63 bytes, and the history's columns add up to 8 to a signal's name.
MAX_NAME_LENGTH = 55


@dataclass(frozen=True)
class Feature:
    name: str
    source: FeatureSource
    kind: str  # count, flag, elapsed or value
    description: str
    wording: Wording
    definition: str
    code_lists: tuple[str, ...]
    topic: str  # shared by the features that count or time the same facts
    call: MacroCall | None = None
    window: int | None = None
    sql: str | None = None
    is_ethnicity: bool = False

    def reason(self, value: float) -> str:
        return self.wording.of(value) or f"{self.description}: not recorded"

    def fingerprint(self, code_lists: Mapping[str, Sequence[str]]) -> str:
        """Changes when the feature's meaning does, and not with its wording or with any other feature."""
        codes = [code_lists.get(name, ()) for name in self.code_lists]
        definition = self.definition.replace("event_day", "own_day")  # the name in stored models' fingerprints
        return hashlib.sha256(f"{definition}{[sorted(lines) for lines in codes]}".encode()).hexdigest()[:16]


def _from_signals(source: FeatureSource) -> Iterator[Feature]:
    for signal in source.signals:
        for operator in signal.features:
            done = apply(source, signal, operator)
            read = [(array.rows, array.value) for array in done.call.arrays]
            yield Feature(
                done.name,
                source,
                done.kind,
                done.description,
                done.wording,
                repr((source.facts, source.revision, source.repeat, operator, signal.stale_after, read)),
                (*source.code_lists, *signal.code_lists),
                signal.topic or signal.name,
                done.call,
                window_of(operator),
            )


def _from_formulas(source: FeatureSource, counted: Mapping[str, Feature]) -> Iterator[Feature]:
    for formula in source.formulas:
        used = [counted[word] for word in re.findall(r"\w+", formula.sql) if word in counted]
        yield Feature(
            formula.name,
            source,
            "flag" if formula.if_yes else "value",
            formula.description,
            own_wording(formula),
            repr((formula.sql, [feature.definition for feature in used])),
            tuple(name for feature in used for name in feature.code_lists),
            topic=formula.name,
            sql=formula.sql,
            is_ethnicity=formula.is_ethnicity,
        )


@cache
def features() -> dict[str, Feature]:
    declared = [feature for source in sources() for feature in _from_signals(source)]
    counted = {feature.name: feature for feature in declared}
    declared += [feature for source in sources() for feature in _from_formulas(source, counted)]
    _check_names([feature.name for feature in declared])
    _check_names([signal.name for source in sources() for signal in source.signals])
    return {feature.name: feature for feature in sorted(declared, key=lambda feature: feature.source.category.lower())}


def _check_names(names: Sequence[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1 or not re.fullmatch(rf"[a-z][a-z0-9_]{{0,{MAX_NAME_LENGTH - 1}}}", name):
            raise ValueError(
                f"The name {name!r} is used twice, or is not snake_case of up to {MAX_NAME_LENGTH} letters."
            )
