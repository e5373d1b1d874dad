"""Each listed patient's main reasons, in words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from mhmodels.features.catalogue import Catalogue
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import NOTE_WORDING
from mhmodels.models.crisis.notes import HISTORY_WEEKS

MAX_REASONS = 5
_SCHEMA = {
    "patient_id": pl.String,
    "position": pl.Int32,
    "feature": pl.String,
    "description": pl.String,
    "contribution": pl.Float64,
}


def main_reasons(
    catalogue: Catalogue, patient_ids: Sequence[str], rows: Dataset, names: Sequence[str], contributions: np.ndarray
) -> pl.DataFrame:
    reasons = []
    for row, (patient_id, own) in enumerate(zip(patient_ids, contributions, strict=True)):
        raised = _top_per_topic(catalogue, names, own)
        # A short caseload puts low scores on its list, and there may be nothing that raised them.
        for position, at in enumerate(raised or [int(own.argmin())], 1):
            words = _describe(catalogue, rows, row, names[at])
            words = words if raised else f"Nothing raised this score. {words}"
            reasons.append((patient_id, position, names[at], words, float(own[at])))
    return pl.DataFrame(reasons, schema=_SCHEMA, orient="row")


def by_topic(
    catalogue: Catalogue, rows: Dataset, row: int, names: Sequence[str], contributions: np.ndarray
) -> list[tuple[str, float]]:
    """Each topic's total contribution, described by the feature that did most to move it that way."""
    places = defaultdict(list)
    for at, name in enumerate(names):
        places[_topic(catalogue, name)].append(at)
    totals = ((own, float(contributions[own].sum())) for own in places.values())
    return [
        (_describe(catalogue, rows, row, names[own[(contributions[own] * total).argmax()]]), total)
        for own, total in totals
    ]


def _topic(catalogue: Catalogue, name: str) -> str:
    return name if name == NOTE_WORDING else catalogue[name].topic


def _describe(catalogue: Catalogue, rows: Dataset, row: int, name: str) -> str:
    if name != NOTE_WORDING:
        return catalogue[name].reason(float(rows.values[row, rows.names.index(name)]))
    assert rows.notes is not None
    recent = rows.notes.between(rows.patients[[row]], rows.weeks[[row]], HISTORY_WEEKS - 1)
    return "The wording of their clinical notes" if len(recent.note) else "No clinical note in the last two years"


def _top_per_topic(catalogue: Catalogue, names: Sequence[str], contributions: np.ndarray) -> list[int]:
    """The top feature of each top topic, so that missed appointments in 4, 8 and 12 weeks are one reason."""
    chosen: dict[str, int] = {}
    for at in np.argsort(-contributions, kind="stable"):
        if contributions[at] <= 0 or len(chosen) == MAX_REASONS:
            break
        chosen.setdefault(_topic(catalogue, names[at]), int(at))
    return list(chosen.values())
