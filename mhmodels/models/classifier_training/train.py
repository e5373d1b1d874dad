"""Trains note classifiers for the registry, and chooses the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from mhmodels.core import Refusal
from mhmodels.models.catalogue import DEFAULT_CLASSIFIER, NOTE_CLASSIFIERS, parse_names
from mhmodels.models.classifier_training.notes import TrainingOptions, from_warehouse, train_classifiers, used_splits
from mhmodels.models.classifiers.comparison import Predictions
from mhmodels.models.classifiers.corpus import Corpus
from mhmodels.models.classifiers.trained import TrainedClassifier
from mhmodels.store import Build, ModelKind, ModelVersion, Registry, Warehouse
from mhmodels.store.registry import register

_NO_WORSE = 0.01  # in micro F1
_RETRAIN_AFTER = timedelta(days=90)


@dataclass(frozen=True)
class ClassifierTraining:
    trained: Sequence[ModelVersion]
    remarks: Sequence[str]
    chosen: ModelVersion | None  # none if the classifier in use is better
    f1_to_beat: float


def train_notes(warehouse: Warehouse, models: Sequence[str], options: TrainingOptions) -> ClassifierTraining:
    names, source = parse_names(models, NOTE_CLASSIFIERS) or [DEFAULT_CLASSIFIER], from_warehouse(warehouse)
    splits, build, remarks, versions = used_splits(source, options), source.build, list[str](), []
    assert build is not None
    for trained in train_classifiers(source, names, options, remarks):
        card = {
            "notes": {name: len(part) for name, part in vars(splits).items()},
            "seed": options.seed,
            "trials": options.trials,
            "micro_f1": Predictions.of(trained, splits.test).micro_f1(splits.test.labels),
            "validation_f1": trained.validation_f1,
            "code_list": sorted(build.code_lists["note_groups"]),
        }
        versions.append(register(warehouse, ModelKind.NOTES, trained.name, build, build.cutoff, card, trained.save))
    if not versions:
        raise Refusal(" ".join(remarks))
    best, to_beat = (
        max(versions, key=lambda each: each.card["validation_f1"]),
        _f1_in_use(warehouse, build, splits.test),
    )
    chosen = use_classifier(warehouse, best.model_version) if best.card["micro_f1"] >= to_beat - _NO_WORSE else None
    return ClassifierTraining(versions, remarks, chosen, to_beat)


def is_training_due(warehouse: Warehouse) -> bool:
    with warehouse.connect() as connection:
        trained = Registry(connection, ModelKind.NOTES).versions()
    return not trained or datetime.now(UTC) - trained[-1].trained_at > _RETRAIN_AFTER


def open_classifier(warehouse: Warehouse, build: Build, version: ModelVersion) -> TrainedClassifier:
    if version.card["code_list"] != sorted(build.code_lists["note_groups"]):
        raise Refusal(f"{version.model_version} was trained with another note_groups.csv. Run `mhmodels notes train`.")
    return TrainedClassifier.load(version.model, version.folder(warehouse.settings))


def use_classifier(warehouse: Warehouse, name: str) -> ModelVersion:
    with warehouse.connect() as connection:
        registry = Registry(connection, ModelKind.NOTES)
        registry.promote(version := registry.find(name), "chosen")
    return version


def _f1_in_use(warehouse: Warehouse, build: Build, test: Corpus) -> float:
    """The micro F1 of the classifier in use, or 0 if there is none that can still be used."""
    with warehouse.connect() as connection:
        version = Registry(connection, ModelKind.NOTES).champion()
    try:
        used = open_classifier(warehouse, build, version) if version else None
    except Refusal:
        return 0
    return Predictions.of(used, test).micro_f1(test.labels) if used and tuple(used.labels) == test.names else 0
