"""Training note classifiers for the registry, and choosing the one in use."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from mhmodels.core import Refusal
from mhmodels.models.catalogue import NOTE_CLASSIFIERS, parse_names
from mhmodels.models.classifier_training.notes import Options, Source, from_warehouse, train_classifiers, used_splits
from mhmodels.models.classifiers.comparison import Tested
from mhmodels.models.classifiers.corpus import Corpus
from mhmodels.models.classifiers.trained import Trained
from mhmodels.store import Build, ModelKind, ModelVersion, Registry, Warehouse
from mhmodels.store.model_files import verified_folder, write_folder

_NO_WORSE = 0.01  # in micro F1
_STALE = timedelta(days=90)


def train_notes(warehouse: Warehouse, models: Sequence[str], options: Options) -> str:
    names, source, remarks = parse_names(models, NOTE_CLASSIFIERS) or ["fusion"], from_warehouse(warehouse), list[str]()
    test = used_splits(source, options).test
    scores = dict(
        _store(warehouse, source, options, each) for each in train_classifiers(source, names, options, remarks)
    )
    if not scores:
        raise Refusal(" ".join(remarks))
    best, to_beat = max(scores, key=scores.__getitem__), _f1_in_use(warehouse, source, test)
    if scores[best] >= to_beat - _NO_WORSE:
        verdict = use_classifier(warehouse, best)
    else:
        verdict = f"The classifier in use stays: its micro F1 on the same notes is {to_beat:.3f}."
    heading = f"Micro F1 on {len(test):,} test notes" + " of simulated patients" * source.is_simulated + ":"
    return "\n".join([heading, *(f"  {version:<22} {f1:.3f}" for version, f1 in scores.items()), *remarks, verdict])


def is_training_due(warehouse: Warehouse) -> bool:
    with warehouse.connect() as connection:
        trained = Registry(connection, ModelKind.NOTES).versions()
    return not trained or datetime.now(UTC) - trained[-1].trained_at > _STALE


def open_classifier(warehouse: Warehouse, build: Build, version: ModelVersion) -> Trained:
    if version.card["code_list"] != sorted(build.code_lists["note_groups"]):
        raise Refusal(f"{version.model_version} was trained with another note_groups.csv. Run `mhmodels notes train`.")
    folder = verified_folder(warehouse.settings.folder("models", "notes"), version.model_version, version.checksum)
    return Trained.load(version.model, folder)


def use_classifier(warehouse: Warehouse, name: str) -> str:
    """`name` is a version, or a model for its newest."""
    with warehouse.connect() as connection:
        named = [
            each
            for each in Registry(connection, ModelKind.NOTES).versions()
            if name in (each.model_version, each.model)
        ]
        if not named:
            raise Refusal(f"There is no trained note classifier called {name}. `mhmodels notes models` lists them.")
        note_models.choose(connection, named[-1].model_version)
    return f"The classifier in use is now {named[-1].model_version}."


def list_classifiers(warehouse: Warehouse) -> str:
    with warehouse.connect() as connection:
        trained, used = (
            Registry(connection, ModelKind.NOTES).versions(),
            Registry(connection, ModelKind.NOTES).champion(),
        )
    lines = [
        f"{'*' if each == used else ' '} {each.model_version:<22} {each.trained_at:%Y-%m-%d}  "
        f"micro F1 {each.card['micro_f1']:.3f}" + " on simulated patients" * each.card["is_simulated"]
        for each in trained
    ]
    return "\n".join(
        [*lines, "* is in use." if trained else "No note classifier is trained. Run `mhmodels notes train`."]
    )


def _store(warehouse: Warehouse, source: Source, options: Options, trained: Trained) -> tuple[str, float]:
    assert source.build is not None
    splits = used_splits(source, options)
    f1 = Tested.of(trained, splits.test).micro_f1(splits.test.labels)
    card = {
        "model": trained.name,
        "trained_at": datetime.now(UTC).isoformat(),
        "data_cutoff": str(source.build.cutoff),
        "is_simulated": source.is_simulated,
        "notes": {name: len(part) for name, part in vars(splits).items()},
        "seed": options.seed,
        "trials": options.trials,
        "micro_f1": f1,
        "code_list": sorted(source.build.code_lists["note_groups"]),
    }
    version, checksum = write_folder(warehouse.settings.folder("models", "notes"), trained.name, card, trained.save)
    with warehouse.connect() as connection:
        note_models.register(connection, version, trained.name, checksum, card)
    return version, f1


def _f1_in_use(warehouse: Warehouse, source: Source, test: Corpus) -> float:
    """0 if none is in use, or it no longer fits."""
    assert source.build is not None
    with warehouse.connect() as connection:
        version = Registry(connection, ModelKind.NOTES).champion()
    try:
        used = open_classifier(warehouse, source.build, version) if version else None
    except Refusal:
        return 0
    return Tested.of(used, test).micro_f1(test.labels) if used and tuple(used.labels) == test.names else 0
