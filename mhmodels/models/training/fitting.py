"""Fits, tunes and calibrates crisis models, for the registry or for a study."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mhmodels.core import Refusal, progress
from mhmodels.models.catalogue import (
    CRISIS_MODELS,
    Input,
    baselines,
    model_class,
    reads,
    time_share,
)
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.model import FitContext, Model, Params
from mhmodels.models.training.data import TrainingData
from mhmodels.models.training.stored_models import fingerprints
from mhmodels.store import Warehouse


@dataclass(frozen=True)
class FittedModel:
    name: str
    model: CalibratedModel
    details: dict[str, Any]
    remarks: list[str]


def fit_models(
    warehouse: Warehouse, data: TrainingData, names: Sequence[str], trials: int, minutes: float, seed: int
) -> Iterator[FittedModel]:
    trained: dict[str, Model] = {}
    deadline = time.monotonic() + 60 * minutes
    for done, name in enumerate(names):
        started = time.monotonic()
        spec, seconds = CRISIS_MODELS[name], (deadline - started) * time_share(name, names[done:])
        context = FitContext(
            data.train, data.validation, seed, started + seconds, base_models=[trained[base] for base in spec.builds_on]
        )
        if reads(name, Input.VECTORS) and data.encoded:
            context = context.with_rows(*data.encoded)
        trained[name], params, tried = _fit(warehouse, data, name, context, trials)
        remarks = []
        if context.is_out_of_time() and not spec.is_baseline:
            remarks.append(f"{name} was cut short by --minutes" + (f", after {tried} trials." if trials else "."))
        details = {"settings": params, "trials": tried, "seed": seed, "seconds": round(time.monotonic() - started, 1)}
        yield FittedModel(name, CalibratedModel.calibrate(trained[name], context.validation), details, remarks)


def trainable(data: TrainingData, asked: Sequence[str], *, needs_a_champion: bool) -> tuple[list[str], list[str]]:
    """The models that can be trained, and why the others cannot."""
    by_cause = defaultdict(list)
    for name in asked:
        by_cause[data.why_untrainable(name)].append(name)
    names = by_cause.pop(None, [])
    remarks = [f"{', '.join(left_out)} cannot be trained: {cause}." for cause, left_out in by_cause.items()]
    if needs_a_champion and not data.has_enough_crises and remarks:
        names = baselines()
    if not names:
        raise Refusal(" ".join(remarks))
    return names, remarks


def _fit(
    warehouse: Warehouse, data: TrainingData, name: str, context: FitContext, trials: int
) -> tuple[Model, Params, int]:
    """Fit or tune a model, and return it, its hyperparameters and the number of trials."""
    if not trials or CRISIS_MODELS[name].is_baseline:
        with progress.bar(f"Training {name}"):
            params = model_class(name).defaults(context)
            return model_class(name).fit(context, params), params, 0

    from mhmodels.models.crisis.tuning import finished_trials, open_study, tune
    from mhmodels.models.training.optuna_storage import study_storage

    # The same command on the same data resumes the same Optuna study.
    identity = (
        data.build.load_id,
        data.task.fingerprint,
        data.split,
        len(context.train),
        context.seed,
        data.encoder if reads(name, Input.NOTES) else None,
    )
    digest = hashlib.sha256(repr((identity, fingerprints(context.train.names, data.build))).encode()).hexdigest()
    with study_storage(warehouse.dsn) as storage, progress.bar(f"Tuning {name}", total=trials) as advance:
        study = open_study(f"{name}-{digest[:12]}", storage, context.seed)
        return *tune(model_class(name), context, study, trials, advance), finished_trials(study)
