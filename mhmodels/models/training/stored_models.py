"""Registers crisis models, and loads those that are compatible with the build."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mhmodels.core import Refusal
from mhmodels.features.catalogue import features
from mhmodels.features.checks.drift import profile
from mhmodels.features.tasks.definition import open_task
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.encode import known_encoder
from mhmodels.models.metrics.ranking import Ranking
from mhmodels.models.training.data import TrainingData
from mhmodels.store import Build, ModelKind, ModelVersion, Warehouse
from mhmodels.store.registry import LIST_TASKS, register

_PROFILED_ROWS = 100_000


def fingerprints(names: tuple[str, ...], build: Build) -> dict[str, str]:
    catalogue = features(build.declared)
    return {name: catalogue[name].fingerprint(build.code_lists) for name in names if name in catalogue}


def accuracy(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    ranking = Ranking(probabilities, labels)
    return {
        "auprc": ranking.auprc(),
        "auroc": ranking.auroc(),
        "prevalence": float(labels.mean()),
        "observed_over_predicted": float(labels.sum() / probabilities.sum()),
    }


def store_model(
    warehouse: Warehouse,
    data: TrainingData,
    name: str,
    fitted: CalibratedModel,
    on_test: np.ndarray,
    details: Mapping[str, Any],
) -> ModelVersion:
    encoder = data.encoder if fitted.model.reads_vectors else None
    step = len(data.validation) // _PROFILED_ROWS + 1
    card = {
        "task": data.task.name,
        "task_fingerprint": data.task.fingerprint,
        "split": data.split.described(),
        **details,
        "encoder": encoder and {"name": encoder.name, "identity": encoder.identity},
        "metrics": accuracy(on_test, data.test.labels),
        "features": fingerprints(fitted.model.features, data.build),
        "profile": profile(
            features(data.build.declared),
            data.validation.names,
            data.validation.columns(data.validation.names, slice(None, None, step)),
        ),
    }
    return register(warehouse, ModelKind.CRISIS, name, data.build, data.split.seen_until, card, fitted.save)


def open_model(warehouse: Warehouse, build: Build, version: ModelVersion) -> CalibratedModel:
    if (
        version.task not in LIST_TASKS
        and open_task(warehouse, version.task).fingerprint != version.card["task_fingerprint"]
    ):
        raise Refusal(
            f"The task {version.task} has changed since model {version.model_version} was trained. "
            f"Run `mhmodels train --task {version.task}`."
        )
    trained_with = version.card["features"]
    now = fingerprints(tuple(trained_with), build)
    if changed := [name for name, fingerprint in trained_with.items() if now.get(name) != fingerprint]:
        raise Refusal(
            f"Model {version.model_version} was trained with other definitions or code lists for {len(changed)} "
            f"features, such as {changed[0]}. Run `mhmodels train`."
        )
    if wanted := version.card["encoder"]:
        encoder = known_encoder(warehouse)
        if encoder is None or encoder.identity != wanted["identity"]:
            raise Refusal(
                f"Model {version.model_version} was trained with the encoder {wanted['name']}, and the vectors of "
                f"{warehouse.settings.encoder} are not that encoder's. Set MHMODELS_ENCODER back, or run "
                "`mhmodels encode` and `mhmodels train`."
            )
    return CalibratedModel.load(version.model, version.folder(warehouse.settings))
