"""Whether the features are as they were at the last accepted check, and as the champion learnt them.

A fault that reaches all of a table's history leaves recent weeks looking like earlier ones. It shows here.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mhmodels.features.catalogue import Feature, features
from mhmodels.features.checks.measurement import Measurement, lower_bound
from mhmodels.features.checks.population import LastAccepted

FeatureProfile = Mapping[
    str, Sequence[float]
]  # by feature: the share of patients who have it, and its mean over everyone
_STEADY = 150  # patients with a feature, for its mean to be judged


def profile(names: Sequence[str], values: np.ndarray) -> dict[str, list[float]]:
    """A patient "has" a count or flag that is not 0, and any other feature that is not empty."""
    nonzero, filled, total = np.zeros((3, len(names)))
    for start in range(0, len(values), 20_000):
        block = values[start : start + 20_000]
        nonzero += (block > 0).sum(axis=0)
        filled += (~np.isnan(block)).sum(axis=0)
        total += np.nansum(np.abs(block), axis=0, dtype=np.float64)
    has = np.where([features()[name].kind in ("count", "flag") for name in names], nonzero, filled)
    rows = max(len(values), 1)
    return {name: [has[at] / rows, total[at] / rows] for at, name in enumerate(names)}


def measure_features(
    now: FeatureProfile, patients: int, earlier: LastAccepted, training_profile: FeatureProfile
) -> Iterator[Measurement]:
    for name, (share, mean) in now.items():
        feature = features()[name]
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
            if expected >= _STEADY and _has_a_level(feature):
                measure = f"mean of {name}, against {against}"
                yield Measurement("features_shifted", subject, measure, mean, usual[1], usual[1] / 1.7, usual[1] * 1.7)


def _is_seasonal(feature: Feature) -> bool:
    """A window of a week or two empties over Christmas. The checks on its source cover it."""
    return feature.window in (1, 2)


def _has_a_level(feature: Feature) -> bool:
    """Totals and times since grow with the years. Long windows and scores hold steady."""
    return (feature.window or 0) >= 12 or (feature.kind == "value" and feature.source.table == "wellbeing_assessments")
