"""Choosing the model whose scores make the lists."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhmodels.crisis.families import BASELINES
from mhmodels.crisis.rows import Rows
from mhmodels.errors import Refusal
from mhmodels.evaluation.gate import Outcomes, judge
from mhmodels.registry import versions
from mhmodels.registry.versions import Version
from mhmodels.steps.stored_models import open_model
from mhmodels.warehouse.builds import Build
from mhmodels.warehouse.connection import Warehouse
from mhmodels.warehouse.locks import Lock, holding
from mhmodels.weeks import week_number


@dataclass(frozen=True)
class Challenger:
    version: Version
    probabilities: np.ndarray  # on the gate's rows


def choose_champion(
    warehouse: Warehouse, build: Build, challengers: Sequence[Challenger], gate: Rows, *, held_out: bool
) -> list[str]:
    """Promotes the best challenger that passes the gate, if any does. Returns what to tell the user."""
    best_first = sorted(challengers, key=lambda challenger: -challenger.version.card["metrics"]["auprc"])
    remarks = []
    with warehouse.connect() as connection, holding(connection, Lock.REGISTRY):
        holder, promotion = None, None
        if champion := versions.champion(connection):
            try:
                holder = Challenger(champion, open_model(warehouse.settings, build, champion).probabilities(gate))
            except Refusal:
                remarks.append(f"The champion, {champion.model_version}, can no longer score this data.")
        if holder is None:
            # The trees are the paper's best on structured data, and stand unless another model is shown to be better.
            holder = next((each for each in best_first if each.version.model == "struct_xgb"), best_first[0])
            promotion = "the best baseline" if holder.version.model in BASELINES else "no model was champion"
        unseen = gate.weeks >= week_number(holder.version.seen_until)
        outcomes = Outcomes(gate.labels[unseen], gate.patients[unseen])
        if not promotion and not (held_out and unseen.any()):
            remarks.append("There are no labelled weeks that neither the champion nor the new models have seen.")
        for challenger in best_first if held_out and unseen.any() else ():
            if challenger is holder and promotion:
                break
            same_family = challenger.version.model == holder.version.model
            decision = judge(
                challenger.probabilities[unseen], holder.probabilities[unseen], outcomes, same_family=same_family
            )
            if decision.passed:
                holder, promotion = challenger, f"against {holder.version.model_version} it is {decision.reason}"
                break
            remarks.append(f"{challenger.version.model_version} is not promoted: {decision.reason}.")
        if promotion:
            versions.promote(connection, holder.version.model_version, promotion)
            return [*remarks, f"The champion is now {holder.version.model_version}: {promotion}."]
        return [*remarks, f"The champion is still {holder.version.model_version}."]
