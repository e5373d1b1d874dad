"""The paper's best model: a hybrid network of its own for patients with a note, the structured network otherwise."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model, Params
from mhmodels.models.crisis.networks import HybridNetwork, StructuredNetwork

if TYPE_CHECKING:
    from optuna import Trial


def _has_note(rows: Dataset) -> np.ndarray:
    assert rows.notes is not None
    return rows.notes.age_of_latest(rows.patients, rows.weeks, encoded=True) >= 0


@dataclass
class Ensemble(Model):
    hybrid: Model
    structured: Model

    def __post_init__(self) -> None:
        self.features = self.structured.features

    @property
    def reads_vectors(self) -> bool:
        return True

    @classmethod
    def defaults(cls, context: FitContext) -> Params:
        return HybridNetwork.defaults(context)

    @classmethod
    def suggest(cls, trial: Trial) -> Params:
        return HybridNetwork.suggest(trial)

    @classmethod
    def fit(cls, context: FitContext, params: Params) -> Self:
        return cls(HybridNetwork.fit(context, params, only=_has_note), *context.base_models)

    def margin(self, rows: Dataset) -> np.ndarray:
        has_note = _has_note(rows)
        margins = self.hybrid.margin(rows)
        margins[~has_note] = self.structured.margin(rows.take(~has_note))
        return margins

    def contributions(self, rows: Dataset) -> np.ndarray:
        """Attributions from each row's own network. The gap between the two baselines is put down to having no note."""
        hybrid = self.hybrid.contributions(rows)
        structured = self.structured.contributions(rows)
        rest = self.structured.margin(rows) - structured.sum(axis=1) - (self.hybrid.margin(rows) - hybrid.sum(axis=1))
        return np.where(_has_note(rows)[:, None], hybrid, np.column_stack([structured, rest]))

    def save(self, folder: Path) -> None:
        for name, member in ("hybrid", self.hybrid), ("structured", self.structured):
            (folder / name).mkdir()
            member.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(HybridNetwork.load(folder / "hybrid"), StructuredNetwork.load(folder / "structured"))
