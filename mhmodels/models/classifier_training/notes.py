"""What the commands that train note classifiers share: the notes, the options and the training."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.features.build import current_build
from mhmodels.models.catalogue import CLASSIFIER_MINUTES, SMALL_ENCODER
from mhmodels.models.classifier_training.labelled import file_notes, warehouse_notes
from mhmodels.models.classifiers.classifier import ClassifierContext
from mhmodels.models.classifiers.corpus import Splits
from mhmodels.models.classifiers.trained import TrainedClassifier, train_each
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.store import Build, Warehouse


@dataclass(frozen=True)
class TrainingOptions:
    sample: bool = False
    minutes: float = CLASSIFIER_MINUTES
    trials: int = 0
    seed: int = 0
    word_vectors: Path | None = None

    def __post_init__(self) -> None:
        if self.word_vectors and not self.word_vectors.is_file():
            raise Refusal(f"{self.word_vectors} is not a file.")


@dataclass(frozen=True)
class LabelledNotes:
    settings: Settings
    name: str
    splits: Splits
    warehouse: Warehouse | None = None  # none, like the build, for a file
    build: Build | None = None

    @property
    def is_simulated(self) -> bool:
        return self.build is not None and self.build.is_simulated


def from_file(settings: Settings, file: Path) -> LabelledNotes:
    """Read labelled notes from a file, with no database."""
    return LabelledNotes(settings, file.name, file_notes(file, DateContext.of(settings)))


def from_warehouse(warehouse: Warehouse, *, quotable_test: bool = False) -> LabelledNotes:
    with current_build(warehouse) as (connection, build), progress.bar("Reading the labelled notes"):
        splits = warehouse_notes(connection, quotable_test=quotable_test)
    return LabelledNotes(warehouse.settings, f"the trust's notes up to {build.cutoff}", splits, warehouse, build)


def used_splits(source: LabelledNotes, options: TrainingOptions) -> Splits:
    return source.splits.sampled() if options.sample else source.splits


def train_classifiers(
    source: LabelledNotes, names: Sequence[str], options: TrainingOptions, remarks: list[str]
) -> Iterator[TrainedClassifier]:
    splits, settings = used_splits(source, options), source.settings
    chosen = [settings.encoder] if "encoder" in settings.model_fields_set else []
    context = ClassifierContext(
        splits.train,
        splits.validation,
        options.seed,
        time.monotonic() + 60 * options.minutes,
        options.trials,
        settings.encoder,
        list(dict.fromkeys([*chosen, SMALL_ENCODER])),
        options.word_vectors,
        remarks.append,
        progress.say,
        budget=60 * options.minutes,
    )
    return train_each(names, context)
