"""Chooses the model whose scores make the lists."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhmodels.core import Refusal
from mhmodels.core.weeks import week_number
from mhmodels.features.build import current_build
from mhmodels.models.catalogue import (
    REFERENCE_MODEL,
    baselines,
)
from mhmodels.models.metrics.gate import Outcomes, evaluate_gate
from mhmodels.models.training.data import TrainingData
from mhmodels.models.training.stored_models import open_model
from mhmodels.store import Connection, Lock, ModelVersion, Registry, Warehouse, live_mode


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
        incumbent, reason, remarks = None, None, []
        if champion := Registry(connection).champion():
            try:
                incumbent = _score_test(warehouse, data, champion)
            except Refusal:
                remarks.append(f"{champion.model_version} no longer fits the features, the encoder or its own files.")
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
        is_live = live_mode.is_live(connection)
        if reason:
            (Registry(connection).recommend if is_live else Registry(connection).promote)(incumbent.version, reason)
        return ChampionChoice(incumbent.version, reason, remarks, is_live)


def _first_champion(best_first: Sequence[Challenger]) -> Challenger:
    """The model to beat when there is no champion: the trees, which are the paper's best on structured data."""
    return next((each for each in best_first if each.version.model == REFERENCE_MODEL), best_first[0])


def _score_test(warehouse: Warehouse, data: TrainingData, champion: ModelVersion) -> Challenger:
    model = open_model(warehouse, data.build, champion)
    if not set(model.model.features) <= set(data.test.names):
        raise Refusal("It uses ethnicity, which MHMODELS_ETHNICITY_AS_INPUT now keeps out of training.")
    return Challenger(champion, model.probabilities(data.test))


def promote(warehouse: Warehouse, name: str, reason: str, by: str | None = None) -> ModelVersion:
    """Promote a model by an operator's decision, with no gate. `name` is a version, or a model for its newest."""
    with current_build(warehouse) as (connection, build), connection.advisory_lock(Lock.REGISTRY):
        _require_a_name(connection, by)
        registry = Registry(connection)
        open_model(warehouse, build, version := registry.find(name))
        if version != registry.champion():
            registry.promote(version, reason, by=by)
        return version


def roll_back(warehouse: Warehouse, reason: str, by: str | None = None) -> ModelVersion:
    with current_build(warehouse) as (connection, build), connection.advisory_lock(Lock.REGISTRY):
        _require_a_name(connection, by)
        earlier = Registry(connection).previous_champion()
        if earlier is None:
            raise Refusal("There is no earlier champion to go back to.")
        open_model(warehouse, build, earlier)
        Registry(connection).promote(earlier, reason, by=by, is_rollback=True)
        return earlier


def _require_a_name(connection: Connection, by: str | None) -> None:
    if live_mode.is_live(connection) and not (by or "").strip():
        raise Refusal("Live mode is on, so a change of champion needs --by NAME, of who decided.")
