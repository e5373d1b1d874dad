"""Choosing the model whose scores make the lists."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhmodels.core import Refusal
from mhmodels.core.weeks import week_number
from mhmodels.features.build import reading
from mhmodels.models.catalogue import (
    REFERENCE_MODEL,
    baselines,
)
from mhmodels.models.metrics.gate import Outcomes, judge
from mhmodels.models.training.data import TrainingData
from mhmodels.models.training.stored_models import open_model
from mhmodels.store import Connection, Lock, ModelVersion, Registry, Warehouse, live_mode


@dataclass(frozen=True)
class Challenger:
    version: ModelVersion
    probabilities: np.ndarray  # on the gate's rows


def choose_champion(warehouse: Warehouse, data: TrainingData, challengers: Sequence[Challenger]) -> list[str]:
    """Promotes the best challenger that passes the gate, if any does. Returns what to tell the user."""
    best_first = sorted(challengers, key=lambda challenger: -challenger.version.card["metrics"]["auprc"])
    with warehouse.connect() as connection, connection.advisory_lock(Lock.REGISTRY):
        holder, reason, remarks = None, None, []
        if champion := Registry(connection).champion():
            try:
                holder = _score_gate(warehouse, data, champion)
            except Refusal:
                remarks.append(f"{champion.model_version} no longer fits the features, the encoder or its own files.")
        if holder is None:
            holder = _first_champion(best_first)
            reason = "the best baseline" if holder.version.model in baselines() else "there was none in use"
        unseen = data.gate.weeks >= week_number(holder.version.seen_until)
        if data.split.gate is None or not unseen.any():
            best_first = []
            remarks += [] if reason else ["There are no labelled weeks that both old and new models have not seen."]
        outcomes = Outcomes(data.gate.labels[unseen], data.gate.patients[unseen])
        for challenger in best_first:
            if challenger is holder:
                break
            same = challenger.version.model == holder.version.model
            decision = judge(challenger.probabilities[unseen], holder.probabilities[unseen], outcomes, same_family=same)
            if decision.passed:
                holder, reason = challenger, f"against {holder.version.model_version} it is {decision.reason}"
                break
            remarks.append(f"{challenger.version.model_version} is not promoted: {decision.reason}.")
        if reason is None:
            return [*remarks, f"The champion is still {holder.version.model_version}."]
        if live_mode.is_live(connection):
            Registry(connection).recommend(holder.version, reason)
            advice = f"`mhmodels models promote {holder.version.model_version} --by NAME` makes it champion"
            return [*remarks, f"Recommended: {holder.version.model_version}: {reason}. The home is live, so {advice}."]
        Registry(connection).promote(holder.version, reason)
        return [*remarks, f"The champion is now {holder.version.model_version}: {reason}."]


def _first_champion(best_first: Sequence[Challenger]) -> Challenger:
    """The trees are the paper's best on structured data, and stand unless another model is shown to be better."""
    return next((each for each in best_first if each.version.model == REFERENCE_MODEL), best_first[0])


def _score_gate(warehouse: Warehouse, data: TrainingData, champion: ModelVersion) -> Challenger:
    model = open_model(warehouse, data.build, champion)
    if not set(model.model.features) <= set(data.gate.names):
        raise Refusal("It uses ethnicity, which MHMODELS_ETHNICITY_AS_INPUT now keeps out of training.")
    return Challenger(champion, model.probabilities(data.gate))


def list_models(warehouse: Warehouse) -> str:
    with warehouse.connect() as connection:
        known, champion = Registry(connection).versions(), Registry(connection).champion()
    if not known:
        return "No model has been trained yet. Run `mhmodels train`."
    lines = [f"  {'version':<24} {'trained':<10}  {'seen until':<10}  {'AUPRC':>5}  {'AUROC':>5}  tested on"]
    for version in known:
        metrics, gate = version.card["metrics"], version.card["split"].get("gate")
        tested = f"{gate['first']} to {gate['last']}" if gate else "its own training weeks"
        lines.append(
            f"{'*' if version == champion else ' '} {version.model_version:<24} {version.trained_at:%Y-%m-%d}  "
            f"{version.seen_until}  {metrics['auprc']:.3f}  {metrics['auroc']:.3f}  {tested}"
            + (", simulated patients" if version.card["is_simulated"] else "")
        )
    return "\n".join([*lines, "* is the champion."])


def promote(warehouse: Warehouse, name: str, reason: str, by: str | None = None) -> ModelVersion:
    """By an operator's decision, with no gate. `name` is a version, or a model for its newest version."""
    with reading(warehouse) as (connection, build), connection.advisory_lock(Lock.REGISTRY):
        _require_a_name(connection, by)
        named = [each for each in Registry(connection).versions() if name in (each.model_version, each.model)]
        if not named:
            raise Refusal(f"There is no trained model called {name}. `mhmodels models` lists them.")
        open_model(warehouse, build, named[-1])
        if named[-1] != Registry(connection).champion():
            Registry(connection).promote(named[-1], reason, by=by)
        return named[-1]


def roll_back(warehouse: Warehouse, reason: str, by: str | None = None) -> ModelVersion:
    with reading(warehouse) as (connection, build), connection.advisory_lock(Lock.REGISTRY):
        _require_a_name(connection, by)
        earlier = Registry(connection).previous_champion()
        if earlier is None:
            raise Refusal("There is no earlier champion to go back to.")
        open_model(warehouse, build, earlier)
        Registry(connection).promote(earlier, reason, by=by, is_rollback=True)
        return earlier


def _require_a_name(connection: Connection, by: str | None) -> None:
    if live_mode.is_live(connection) and not (by or "").strip():
        raise Refusal("The home is live, so a change of champion needs --by NAME, of who decided.")
