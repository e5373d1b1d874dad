"""Each patient's main reasons, in words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from mhmodels.features.catalogue import Catalogue
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import NOTE_WORDING
from mhmodels.models.crisis.notes import HISTORY_WEEKS

MAX_REASONS = 5


def main_reasons(
    catalogue: Catalogue, patient_ids: pl.Series, rows: Dataset, names: Sequence[str], contributions: np.ndarray
) -> pl.DataFrame:
    """The top feature of each top topic, so that missed appointments in 4, 8 and 12 weeks are one reason."""
    topics = np.unique([_topic(catalogue, name) for name in names], return_inverse=True)[1]
    left, everyone, picks = contributions.astype(np.float64), np.arange(len(rows)), []
    for position in range(1, MAX_REASONS + 1):
        top = left.argmax(axis=1)
        raised = left[everyone, top] > 0
        if position == 1:  # a low score may have nothing that raised it
            top = np.where(raised, top, left.argmin(axis=1))
        pick = pl.DataFrame({"row": everyone, "at": top, "raised": raised})
        picks.append(pick.with_columns(position=pl.lit(position, pl.Int32)).filter(raised | (position == 1)))
        left[topics == topics[top, None]] = -np.inf
    chosen = pl.concat(picks).sort("row", "position")
    row, at = chosen["row"].to_numpy(), chosen["at"].to_numpy()
    return chosen.select(
        patient_id=patient_ids.gather(row),
        position="position",
        feature=pl.Series(names).gather(at),
        description=pl.when("raised").then(pl.lit("")).otherwise(pl.lit("Nothing raised this score. "))
        + pl.Series(_describe(catalogue, rows, names, row, at), dtype=pl.String),
        contribution=contributions[row, at].astype(np.float64),
    )


def by_topic(
    catalogue: Catalogue, rows: Dataset, row: int, names: Sequence[str], contributions: np.ndarray
) -> list[tuple[str, float]]:
    """Each topic's total contribution, described by the feature that did most to move it that way."""
    places = defaultdict(list)
    for at, name in enumerate(names):
        places[_topic(catalogue, name)].append(at)
    totals = [float(contributions[own].sum()) for own in places.values()]
    strongest = np.array(
        [own[(contributions[own] * total).argmax()] for own, total in zip(places.values(), totals, strict=True)]
    )
    return list(zip(_describe(catalogue, rows, names, np.full(len(totals), row), strongest), totals, strict=True))


def _topic(catalogue: Catalogue, name: str) -> str:
    return name if name == NOTE_WORDING else catalogue[name].topic


def _describe(catalogue: Catalogue, rows: Dataset, names: Sequence[str], row: np.ndarray, at: np.ndarray) -> list[str]:
    """The words for each pair of a row and one of `names`. Each distinct value of a feature is worded once."""
    words = np.empty(len(row), object)
    for place in np.unique(at):
        own, name = row[at == place], names[place]
        if name == NOTE_WORDING:
            assert rows.notes is not None
            recent = rows.notes.between(rows.patients[own], rows.weeks[own], HISTORY_WEEKS - 1)
            has_note = np.isin(np.arange(len(own)), recent.row)
            words[at == place] = np.where(
                has_note, "The wording of their clinical notes", "No clinical note in the last two years"
            ).tolist()
        else:
            values, which = np.unique(rows.values[own, rows.names.index(name)], return_inverse=True)
            words[at == place] = np.array([catalogue[name].reason(float(value)) for value in values], object)[which]
    return list(words)
