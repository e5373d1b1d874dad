"""Each listed patient's main reasons, in words."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from mhmodels.features.catalogue import features

MOST_REASONS = 5
_SCHEMA = {
    "patient_id": pl.String,
    "position": pl.Int32,
    "feature": pl.String,
    "description": pl.String,
    "contribution": pl.Float64,
}


def main_reasons(
    patient_ids: Sequence[str], names: Sequence[str], values: np.ndarray, contributions: np.ndarray
) -> pl.DataFrame:
    rows = []
    for patient_id, own_values, own in zip(patient_ids, values, contributions, strict=True):
        raised = _one_a_topic(names, own)
        # A short caseload puts low scores on its list, and there may be nothing that raised them.
        for position, at in enumerate(raised or [int(own.argmin())], 1):
            words = features()[names[at]].reason(float(own_values[at]))
            words = words if raised else f"Nothing raised this score. {words}"
            rows.append((patient_id, position, names[at], words, float(own[at])))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _one_a_topic(names: Sequence[str], contributions: np.ndarray) -> list[int]:
    """Missed appointments in 4, 8 and 12 weeks are one reason, told by whichever raised the score most."""
    chosen: dict[str, int] = {}
    for at in np.argsort(-contributions, kind="stable"):
        if contributions[at] <= 0 or len(chosen) == MOST_REASONS:
            break
        chosen.setdefault(features()[names[at]].topic, int(at))
    return list(chosen.values())
