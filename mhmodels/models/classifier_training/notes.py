"""What the commands that train note classifiers share: the notes, the options and the training."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.features.build import reading
from mhmodels.models.catalogue import CLASSIFIER_MINUTES, SMALL_ENCODER
from mhmodels.models.classifier_training.labelled import file_notes, warehouse_notes
from mhmodels.models.classifiers.classifier import Course
from mhmodels.models.classifiers.corpus import Splits
from mhmodels.models.classifiers.trained import Trained, train_each
from mhmodels.sources.parsing.cells import Calendar
from mhmodels.store import Build, Warehouse


@dataclass(frozen=True)
class Options:
    sample: bool = False
    minutes: float = CLASSIFIER_MINUTES
    trials: int = 0
    seed: int = 0
    word_vectors: Path | None = None

    def __post_init__(self) -> None:
        if self.word_vectors and not self.word_vectors.is_file():
            raise Refusal(f"{self.word_vectors} is not a file.")


@dataclass(frozen=True)
class Source:
    settings: Settings
    name: str
    splits: Splits
    warehouse: Warehouse | None = None  # none, like the build, for a file
    build: Build | None = None

    @property
    def is_simulated(self) -> bool:
        return self.build is not None and self.build.is_simulated


def from_file(settings: Settings, file: Path) -> Source:
    """It needs no database."""
    return Source(settings, file.name, file_notes(file, Calendar.of(settings)))


def from_warehouse(warehouse: Warehouse, *, quotable_test: bool = False) -> Source:
    with reading(warehouse) as (connection, build), progress.bar("Reading the labelled notes"):
        splits = warehouse_notes(connection, quotable_test=quotable_test)
    return Source(warehouse.settings, f"the trust's notes up to {build.cutoff}", splits, warehouse, build)


def used_splits(source: Source, options: Options) -> Splits:
    return source.splits.sampled() if options.sample else source.splits


def train_classifiers(source: Source, names: Sequence[str], options: Options, remarks: list[str]) -> Iterator[Trained]:
    splits, settings = used_splits(source, options), source.settings
    chosen = [settings.encoder] if "encoder" in settings.model_fields_set else []
    course = Course(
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
    return train_each(names, course)
