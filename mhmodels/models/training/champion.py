"""Chooses the model whose scores make the lists."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhmodels.core import Refusal
from mhmodels.core.weeks import week_number
from mhmodels.features.build import current_build
from mhmodels.features.tasks.definition import open_task
from mhmodels.models.catalogue import (
    REFERENCE_MODEL,
    baselines,
)
from mhmodels.models.metrics.gate import Outcomes, evaluate_gate
from mhmodels.models.training.data import TrainingData
from mhmodels.models.training.stored_models import open_model
from mhmodels.store import Lock, ModelVersion, Registry, Warehouse, live_mode


@dataclass(frozen=True)
class Challenger:
    version: ModelVersion
    probabilities: np.ndarray  # on the test set


@dataclass(frozen=True)
class ChampionChoice:
    version: ModelVersion
    reason: str | None  # why it takes the champion's place, unless it is the champion already
    remarks: Sequence[str]  # why other models do not
    needs_approval: bool  # in live mode it is only recommended


def choose_champion(warehouse: Warehouse, data: TrainingData, challengers: Sequence[Challenger]) -> ChampionChoice:
    """Promote the best challenger that passes the gate, if any does."""
    best_first = sorted(challengers, key=lambda challenger: -challenger.version.card["metrics"]["auprc"])
    with warehouse.connect() as connection, connection.advisory_lock(Lock.REGISTRY):
        registry, incumbent, reason, remarks = Registry(connection, task=data.task.name), None, None, []
        if champion := registry.champion():
            try:
                incumbent = _score_test(warehouse, data, champion)
            except Refusal:
                remarks.append(
                    f"{champion.model_version} no longer fits its task, the features, the encoder or its own files."
                )
        if incumbent is None:
            incumbent = _first_champion(best_first)
            reason = "the best baseline" if incumbent.version.model in baselines() else "there was none in use"
        unseen = data.test.weeks >= week_number(incumbent.version.seen_until)
        if data.split.test is None or not unseen.any():
            best_first = []
            remarks += [] if reason else ["There are no labelled weeks that both old and new models have not seen."]
        outcomes = Outcomes(data.test.labels[unseen], data.test.patients[unseen])
        for challenger in best_first:
            if challenger is incumbent:
                break
            same = challenger.version.model == incumbent.version.model
            decision = evaluate_gate(
                challenger.probabilities[unseen], incumbent.probabilities[unseen], outcomes, same_model=same
            )
            if decision.passed:
                incumbent, reason = challenger, f"against {incumbent.version.model_version} it is {decision.reason}"
                break
            remarks.append(f"{challenger.version.model_version} is not promoted: {decision.reason}.")
        needs_approval = live_mode.is_live(connection) and registry.promotes_to_lists
        if reason and registry.promotes_to_lists and not registry.makes_lists:
            reason += f". With it, the task {registry.task} makes the lists"
        if reason:
            (registry.recommend if needs_approval else registry.promote)(incumbent.version, reason)
        return ChampionChoice(incumbent.version, reason, remarks, needs_approval)


def _first_champion(best_first: Sequence[Challenger]) -> Challenger:
    """The model to beat when there is no champion: the trees, which are the paper's best on structured data."""
    return next((each for each in best_first if each.version.model == REFERENCE_MODEL), best_first[0])


def _score_test(warehouse: Warehouse, data: TrainingData, champion: ModelVersion) -> Challenger:
    model = open_model(warehouse, data.build, champion)
    if not set(model.model.features) <= set(data.test.names):
        raise Refusal("It uses ethnicity, which MHMODELS_ETHNICITY_AS_INPUT now keeps out of training.")
    return Challenger(champion, model.probabilities(data.test))


def promote(
    warehouse: Warehouse, name: str, reason: str, by: str | None = None, task: str | None = None
) -> ModelVersion:
    """Promote a model by an operator's decision, with no gate. `name` is a version, or a model for its newest."""
    with current_build(warehouse) as (connection, build), connection.advisory_lock(Lock.REGISTRY):
        version = Registry(connection, task=open_task(warehouse, task).name).find(name)
        _require_a_name(registry := Registry(connection, task=version.task), by)
        open_model(warehouse, build, version)
        if version != registry.champion() or registry.promotes_to_lists != registry.makes_lists:
            registry.promote(version, reason, by=by)
        return version


def roll_back(warehouse: Warehouse, reason: str, by: str | None = None, task: str | None = None) -> ModelVersion:
    with current_build(warehouse) as (connection, build), connection.advisory_lock(Lock.REGISTRY):
        _require_a_name(registry := Registry(connection, task=open_task(warehouse, task).name), by)
        earlier = registry.previous_champion()
        if earlier is None:
            raise Refusal("There is no earlier champion to go back to.")
        open_model(warehouse, build, earlier)
        registry.promote(earlier, reason, by=by, is_rollback=True)
        return earlier


def _require_a_name(registry: Registry, by: str | None) -> None:
    if registry.promotes_to_lists and live_mode.is_live(registry.connection) and not (by or "").strip():
        raise Refusal("Live mode is on, so a change of champion needs --by NAME, of who decided.")
