"""Everything that training needs from a build, copied out so that the lock can be let go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from mhmodels.core import Refusal
from mhmodels.core.weeks import HORIZON, monday_of
from mhmodels.features.build import reading
from mhmodels.features.read import count_labels
from mhmodels.models.catalogue import (
    CRISIS_MODELS,
    Input,
    reads,
)
from mhmodels.models.crisis.rows import Rows
from mhmodels.models.crisis.split import WEEKS_A_CRISIS, Split, split_by_time, study_split, without
from mhmodels.models.encode import known_encoder
from mhmodels.models.training.inputs import input_names, read_model_notes, read_part
from mhmodels.store import Build, Warehouse
from mhmodels.store.vectors import StoredEncoder

FEWEST_CRISES = 100  # to fit anything but a baseline
_MOST_WAITING = 0.02  # of a week's patients, for its notes to count as encoded


@dataclass(frozen=True)
class TrainingData:
    build: Build
    split: Split
    fit: Rows
    tune: Rows
    gate: Rows
    encoder: StoredEncoder | None
    fewest_crises: int = FEWEST_CRISES

    @property
    def crises(self) -> int:
        return -(-int(self.fit.labels.sum()) // WEEKS_A_CRISIS)

    @property
    def has_enough_crises(self) -> bool:
        can_tune = 0 < self.tune.labels.sum() < len(self.tune)
        return self.split.gate is not None and self.crises >= self.fewest_crises and can_tune

    @cached_property
    def encoded(self) -> tuple[Rows, Rows] | None:
        """The weeks to fit and tune on whose notes are encoded, if they are enough to learn from."""
        notes = self.fit.notes
        if self.encoder is None or notes is None:
            return None
        fit, tune = _encoded_weeks(self.fit), _encoded_weeks(self.tune)
        noted = [rows.labels[notes.age_of_latest(rows.patients, rows.weeks, encoded=True) >= 0] for rows in (fit, tune)]
        enough = noted[0].sum() >= self.fewest_crises * WEEKS_A_CRISIS and 0 < noted[1].sum() < len(noted[1])
        return (fit, tune) if enough else None

    def why_not(self, model: str) -> str | None:
        if not CRISIS_MODELS[model].is_baseline and not self.has_enough_crises:
            return (
                f"too few crises: about {self.crises} to fit on, "
                f"where {self.fewest_crises} and some later weeks to test on are needed"
            )
        if reads(model, Input.VECTORS) and not self.fit.notes:
            return "there are no notes"
        if reads(model, Input.VECTORS) and self.encoded is None:
            return "too few weeks have encoded notes. Run `mhmodels encode` first"
        return None


def _encoded_weeks(rows: Rows) -> Rows:
    assert rows.notes is not None
    _, week = np.unique(rows.weeks, return_inverse=True)
    ready = np.bincount(week, rows.notes.is_waiting(rows.patients, rows.weeks)) <= _MOST_WAITING * np.bincount(week)
    return rows if ready.all() else rows.take(ready[week])


def read_training_data(
    warehouse: Warehouse,
    models: Sequence[str],
    until: date | None,
    exclude: Sequence[tuple[date, date]],
    seed: int,
    *,
    for_study: bool = False,
) -> TrainingData:
    """`models` are those that will read the rows: the ones to be trained, and the champion.

    A study's test weeks are too many to hold, so they are not read.
    """
    inputs = input_names(warehouse.settings)
    with reading(warehouse) as (connection, build):
        if until and until > build.cutoff:
            raise Refusal(f"--until {until} is after the cut-off, {build.cutoff}.")
        last_week = monday_of(until or build.cutoff) - HORIZON
        split = (study_split if for_study else split_by_time)(without(count_labels(connection, last_week), exclude))
        encoder, notes = None, None
        if for_study or any(reads(name, Input.NOTES) for name in models):
            encoder = known_encoder(warehouse)
            notes = read_model_notes(
                connection, encoder, last_week, with_text=any(reads(name, Input.TEXT) for name in models)
            )
        fit = read_part(warehouse, split.fit, inputs, "Reading the weeks to fit on", sample_seed=seed)
        tune = read_part(warehouse, split.tune, inputs, "Reading the weeks to tune on")
        gate = tune
        if split.gate and not for_study:
            gate = read_part(warehouse, split.gate, inputs, "Reading the weeks to test on")
    fit, tune, gate = (replace(rows, notes=notes) for rows in (fit, tune, gate))
    return TrainingData(build, split, fit, tune, gate, encoder)
