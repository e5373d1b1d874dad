"""Feature drift, against the last accepted check and against the champion's training data.

A fault in all of a table's history leaves recent weeks looking like earlier ones, so only this check shows it.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mhmodels.features.catalogue import Catalogue, Feature
from mhmodels.features.checks.measurement import Measurement, lower_bound
from mhmodels.features.checks.population import LastAccepted

FeatureProfile = Mapping[
    str, Sequence[float]
]  # by feature: the share of patients who have it, and its mean over everyone
_MIN_PATIENTS = 150  # patients who must have a feature for its mean to be checked


def profile(catalogue: Catalogue, names: Sequence[str], values: np.ndarray) -> dict[str, list[float]]:
    """Each feature's prevalence and mean. A count or flag is present if not 0, any other feature if not null."""
    nonzero, filled, total = np.zeros((3, len(names)))
    for start in range(0, len(values), 20_000):
        block = values[start : start + 20_000]
        nonzero += (block > 0).sum(axis=0)
        filled += (~np.isnan(block)).sum(axis=0)
        total += np.nansum(np.abs(block), axis=0, dtype=np.float64)
    has = np.where([catalogue[name].kind in ("count", "flag") for name in names], nonzero, filled)
    rows = max(len(values), 1)
    return {name: [has[at] / rows, total[at] / rows] for at, name in enumerate(names)}


def measure_features(
    catalogue: Catalogue, now: FeatureProfile, patients: int, earlier: LastAccepted, training_profile: FeatureProfile
) -> Iterator[Measurement]:
    for name, (share, mean) in now.items():
        feature = catalogue[name]
        subject = feature.source.table or feature.source.name
        keys = [(subject, f"share with {name}"), (subject, f"mean of {name}")]
        yield Measurement("features_shifted", *keys[0], share)
        yield Measurement("features_shifted", *keys[1], mean)
        references = {
            "the last accepted check": [earlier[key] for key in keys if key in earlier],
            "the champion's training data": training_profile.get(name, ()),
        }
        for against, usual in references.items():
            if not usual or _is_seasonal(feature):
                continue
            expected = usual[0] * patients
            measure = f"patients with {name}, against {against}"
            yield Measurement(
                "features_shifted", subject, measure, share * patients, expected, lower_bound(expected, 0.25, 2)
            )
            if expected >= _MIN_PATIENTS and _has_stable_mean(feature):
                measure = f"mean of {name}, against {against}"
                yield Measurement("features_shifted", subject, measure, mean, usual[1], usual[1] / 1.7, usual[1] * 1.7)


def _is_seasonal(feature: Feature) -> bool:
    """Whether its window is a week or two, which empties over Christmas. The checks on its source cover it."""
    return feature.window in (1, 2)


def _has_stable_mean(feature: Feature) -> bool:
    """Whether its mean should be stable, as for long windows and scores. Totals and times since grow over the years."""
    return (feature.window or 0) >= 12 or (feature.kind == "value" and feature.source.table == "wellbeing_assessments")
