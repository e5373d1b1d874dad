"""Everything that training needs from a build, copied out so that the lock can be let go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import numpy as np

from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK, monday_of
from mhmodels.features.build import current_build, review_common_codes
from mhmodels.features.read import count_labels
from mhmodels.features.tasks.definition import Task
from mhmodels.features.tasks.views import task_views
from mhmodels.models.catalogue import (
    Input,
    reads,
    spec_of,
)
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.split import Split, since_outcomes_began, split_by_time, study_split, without
from mhmodels.models.encode import known_encoder
from mhmodels.models.training.inputs import input_names, read_model_notes, read_period
from mhmodels.store import Build, Warehouse
from mhmodels.store.vectors import StoredEncoder

MIN_CRISES = 100  # to fit anything but a baseline
_MAX_WAITING = 0.02  # of a week's patients, for its notes to count as encoded


@dataclass(frozen=True)
class TrainingData:
    build: Build
    task: Task
    split: Split
    train: Dataset
    validation: Dataset
    test: Dataset
    encoder: StoredEncoder | None
    min_crises: int = MIN_CRISES

    @property
    def crises(self) -> int:
        return -(-int(self.train.labels.sum()) // self.split.horizon)

    @property
    def has_enough_crises(self) -> bool:
        can_tune = 0 < self.validation.labels.sum() < len(self.validation)
        return self.split.test is not None and self.crises >= self.min_crises and can_tune

    @cached_property
    def encoded(self) -> tuple[Dataset, Dataset] | None:
        """The weeks to fit and tune on whose notes are encoded, if they are enough to learn from."""
        notes = self.train.notes
        if self.encoder is None or notes is None:
            return None
        train, validation = _encoded_weeks(self.train), _encoded_weeks(self.validation)
        with_notes = [
            rows.labels[notes.age_of_latest(rows.patients, rows.weeks, encoded=True) >= 0]
            for rows in (train, validation)
        ]
        enough = with_notes[0].sum() >= self.min_crises * self.split.horizon and 0 < with_notes[1].sum() < len(
            with_notes[1]
        )
        return (train, validation) if enough else None

    def why_untrainable(self, model: str) -> str | None:
        if not spec_of(model).is_baseline and not self.has_enough_crises:
            return (
                f"too few crises: about {self.crises} to fit on, "
                f"where {self.min_crises} and some later weeks to test on are needed"
            )
        if reads(model, Input.VECTORS) and not self.train.notes:
            return "there are no notes"
        if reads(model, Input.VECTORS) and self.encoded is None:
            return "too few weeks have encoded notes. Run `mhmodels encode` first"
        return None


def _encoded_weeks(rows: Dataset) -> Dataset:
    assert rows.notes is not None
    _, week = np.unique(rows.weeks, return_inverse=True)
    ready = np.bincount(week, rows.notes.is_waiting(rows.patients, rows.weeks)) <= _MAX_WAITING * np.bincount(week)
    return rows if ready.all() else rows.take(ready[week])


def read_training_data(
    warehouse: Warehouse,
    task: Task,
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
    review_common_codes(warehouse)
    with current_build(warehouse) as (connection, build):
        if until and until > build.cutoff:
            raise Refusal(f"--until {until} is after the cut-off, {build.cutoff}.")
        horizon, views = task.horizon_weeks, task_views(connection, build, task)
        last_week = monday_of(until or build.cutoff) - horizon * WEEK
        counts = without(count_labels(connection, views, last_week), exclude, horizon)
        if (task.rules.cohort, task.rules.outcome) != ("relapse", "crisis"):  # which starts with the crises anyway
            counts = since_outcomes_began(counts)
        split = (study_split if for_study else split_by_time)(counts, horizon)
        read, inputs = partial(read_period, warehouse, build, views), input_names(warehouse.settings, build)
        encoder, notes = None, None
        if for_study or any(reads(name, Input.NOTES) for name in models):
            encoder = known_encoder(warehouse)
            notes = read_model_notes(
                connection, encoder, last_week, with_text=any(reads(name, Input.TEXT) for name in models)
            )
        train = read(split.train, inputs, "Reading the training set", sample_seed=seed)
        validation = read(split.validation, inputs, "Reading the validation set")
        test = validation
        if split.test and not for_study:
            test = read(split.test, inputs, "Reading the test set")
    train, validation, test = (replace(rows, notes=notes, horizon=horizon) for rows in (train, validation, test))
    return TrainingData(build, task, split, train, validation, test, encoder)
