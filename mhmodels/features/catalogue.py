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

CRISIS_LABEL = "crisis_within_28d"
KEYS = {
    "patient_id": "The patient's pseudonym.",
    "week": "The Monday on which the list is used. Every feature uses only what was known before it began.",
    CRISIS_LABEL: "1 if a crisis episode starts in this week or the next three. "
    "Empty until those 28 days have passed, or if the patient left in them with no crisis.",
    "patient_key": "A number for the patient. A merge, or a build of everything, changes it.",
    "row_hash": "A stable hash of patient and week, for sampling.",
    "opted_out": "Whether the patient is left out of training and evaluation.",
    "died_within_28d": "Whether the patient died in the 28 days from this Monday. It uses hindsight: never a feature.",
    "in_relapse_cohort": "Whether the task `relapse` scores the patient in this week.",
}
MAX_FEATURES = 1_450  # a Postgres table has at most 1,600 columns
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


def _from_signals(source: FeatureSource, among: Sequence[FeatureSource]) -> Iterator[Feature]:
    for signal in source.signals:
        for operator in signal.features:
            done = apply(source, signal, operator, among)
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
        used = [counted[word] for word in re.findall(r"\w+", formula.sql.lower()) if word in counted]
        yield Feature(
            formula.name,
            source,
            "flag" if formula.if_yes else "value",
            formula.description,
            own_wording(formula),
            repr((formula.sql, [feature.definition for feature in used])),
            tuple(name for feature in used for name in feature.code_lists),
            topic=formula.name,
            sql=f"case when {formula.empty_without} > 0 then {formula.sql} end"
            if formula.empty_without
            else formula.sql,
            is_ethnicity=formula.is_ethnicity,
        )


Catalogue = Mapping[str, Feature]


@cache
def features(declared: str = "[]") -> Catalogue:
    """Ours, and those that a build has `declared`."""
    return catalogue_of(sources(declared))


def catalogue_of(among: Sequence[FeatureSource]) -> Catalogue:
    found = [feature for source in among for feature in _from_signals(source, among)]
    counted = {feature.name: feature for feature in found}
    found += [feature for source in among for feature in _from_formulas(source, counted)]
    _check_names([*KEYS, "label", "died_in_horizon", "build_id", *(feature.name for feature in found)])
    _check_names([signal.name for source in among for signal in source.signals])
    if len(found) > MAX_FEATURES:
        raise ValueError(f"there would be more than {MAX_FEATURES:,} features, which is the limit")
    return {feature.name: feature for feature in sorted(found, key=lambda feature: feature.source.category.lower())}


def _check_names(names: Sequence[str]) -> None:
    for name, uses in Counter(names).items():
        if uses > 1 or not re.fullmatch(rf"[a-z][a-z0-9_]{{0,{MAX_NAME_LENGTH - 1}}}", name):
            raise ValueError(f"the name {name!r} is taken, or is not snake_case of up to {MAX_NAME_LENGTH} letters")
