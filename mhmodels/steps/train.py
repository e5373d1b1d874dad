"""Training the crisis models."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from mhmodels import progress
from mhmodels.crisis.calibrated import Calibrated
from mhmodels.crisis.families import BASELINES, FAMILIES, family, known_names
from mhmodels.crisis.model import Lesson
from mhmodels.crisis.rows import Rows
from mhmodels.crisis.split import Split, split_by_time
from mhmodels.errors import Refusal
from mhmodels.evaluation.ranking import Ranking
from mhmodels.features.rows import count_labels
from mhmodels.quality.drift import profile
from mhmodels.registry import versions
from mhmodels.registry.files import write_folder
from mhmodels.registry.versions import Version
from mhmodels.steps.build import reading
from mhmodels.steps.champion import Challenger, choose_champion
from mhmodels.steps.model_rows import input_names, read_part
from mhmodels.steps.stored_models import fingerprints
from mhmodels.warehouse.builds import Build
from mhmodels.warehouse.connection import Warehouse
from mhmodels.weeks import HORIZON, monday_of

FEWEST_CRISES = 100  # to fit anything but a baseline


@dataclass(frozen=True)
class Training:
    split: Split
    trained: Sequence[Version]
    remarks: Sequence[str]
    is_simulated: bool

    def render(self) -> str:
        fit, gate = self.split.fit, self.split.gate
        tested = (
            f"tested on {gate.first} to {gate.last} (about {gate.crises:,})" if gate else "tested on the same weeks"
        )
        lines = [
            f"Fitted on {fit.first} to {fit.last} (about {fit.crises:,} crises), {tested}.",
            f"  {'model':<24} {'AUPRC':>6} {'AUROC':>6}" + ("   on simulated patients" if self.is_simulated else ""),
        ]
        for version in self.trained:
            metrics = version.card["metrics"]
            lines.append(f"  {version.model_version:<24} {metrics['auprc']:>6.3f} {metrics['auroc']:>6.3f}")
        return "\n".join([*lines, *self.remarks])


def train(warehouse: Warehouse, models: Sequence[str] = (), *, until: date | None = None, seed: int = 0) -> Training:
    names, inputs, remarks = known_names(models) or list(FAMILIES), input_names(warehouse.settings), []
    with reading(warehouse) as (connection, build):
        if until and until > build.cutoff:
            raise Refusal(f"--until {until} is after the cut-off, {build.cutoff}.")
        split = split_by_time(count_labels(connection, monday_of(until or build.cutoff) - HORIZON))
        if (split.gate is None or split.fit.crises < FEWEST_CRISES) and set(names) - set(BASELINES):
            remarks.append(
                f"Too few crises for {', '.join(name for name in names if name not in BASELINES)}: about "
                f"{split.fit.crises} to fit on, where {FEWEST_CRISES} and some later weeks to test on are needed. "
                "Only the baselines were trained."
            )
            names = list(BASELINES)
        fit = read_part(warehouse, split.fit, inputs, "Reading the weeks to fit on", sample_seed=seed)
        tune = read_part(warehouse, split.tune, inputs, "Reading the weeks to tune on")
        gate = read_part(warehouse, split.gate, inputs, "Reading the weeks to test on") if split.gate else tune

    lesson, shared = Lesson(fit, tune, seed), _shared_card(build, split, tune, seed)
    challengers = [_train_one(warehouse, build, name, lesson, gate, shared) for name in names]
    remarks += choose_champion(warehouse, build, challengers, gate, held_out=split.gate is not None)
    return Training(split, [challenger.version for challenger in challengers], remarks, build.is_simulated)


def _shared_card(build: Build, split: Split, tune: Rows, seed: int) -> dict[str, Any]:
    parts = {name: part for name, part in vars(split).items() if part}
    return {
        "data_cutoff": str(build.cutoff),
        "is_simulated": build.is_simulated,
        "seen_until": str(split.seen_until),
        "split": {
            name: vars(part) | {"first": str(part.first), "last": str(part.last)} for name, part in parts.items()
        },
        "seed": seed,
        "profile": profile(tune.names, tune.values),
    }


def _train_one(
    warehouse: Warehouse, build: Build, name: str, lesson: Lesson, gate: Rows, shared: dict[str, Any]
) -> Challenger:
    started = time.monotonic()
    with progress.bar(f"Training {name}"):
        params = dict(family(name).defaults)
        fitted = Calibrated.on(family(name).fit(lesson, params), lesson.tune)
        probabilities = fitted.probabilities(gate)
    trained_at = datetime.now(UTC)
    card = {
        "model": name,
        "trained_at": trained_at.isoformat(),
        "seconds": round(time.monotonic() - started, 1),
        "settings": params,
        "metrics": _metrics(probabilities, gate.labels),
        "features": fingerprints(fitted.model.features, build),
        **shared,
    }
    model_version, checksum = write_folder(warehouse.settings.folder("models"), name, card, fitted.save)
    seen_until = date.fromisoformat(shared["seen_until"])
    version = Version(model_version, name, trained_at, build.build_id, seen_until, checksum, card)
    with warehouse.connect() as connection:
        versions.register(connection, version)
    return Challenger(version, probabilities)


def _metrics(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    ranking = Ranking(probabilities, labels)
    return {
        "auprc": ranking.auprc(),
        "auroc": ranking.auroc(),
        "prevalence": float(labels.mean()),
        "observed_over_predicted": float(labels.sum() / probabilities.sum()),
    }
