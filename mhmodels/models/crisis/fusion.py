"""Our own model: trees on the structured features, corrected by the history of the notes, blended with a network."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import xgboost as xgb
from safetensors.numpy import save_file
from scipy.special import expit

from mhmodels.models.arrays import load_arrays
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model, Params
from mhmodels.models.crisis.networks import StructuredNetwork
from mhmodels.models.crisis.note_history import RECENT_WARNING, fit_note_scorer, with_note_history
from mhmodels.models.crisis.note_scorer import FOLDS, NoteScorer
from mhmodels.models.crisis.trees import Trees, boost, matrices
from mhmodels.models.metrics.ranking import Ranking, log_losses

if TYPE_CHECKING:
    from optuna import Trial

_CORRECTION = {
    "learning_rate": 0.05,
    "max_depth": 3,
    "min_child_weight": 50,
    "subsample": 0.7,
    "colsample_bytree": 0.5,
    "reg_lambda": 100,
}
_TREE_WEIGHTS = (FOLDS, *[1] * FOLDS)
_NETWORK_SHARE = 0.3
_STANDARD_ERRORS = 2.5


@dataclass
class Fusion(Model):
    trees: list[Trees]  # fitted on all patients, and then on all but each fold of them
    scorer: NoteScorer | None  # none, like the correction, where the notes are too few or add nothing
    correction: xgb.Booster | None
    network: Model
    network_share: float

    def __post_init__(self) -> None:
        self.features = self.trees[0].features

    @property
    def reads_text(self) -> bool:
        return self.scorer is not None

    @property
    def reads_vectors(self) -> bool:
        return self.scorer is not None and self.scorer.vector_scale.size > 0

    @classmethod
    def defaults(cls, context: FitContext) -> Params:
        return Trees.defaults(context)

    @classmethod
    def suggest(cls, trial: Trial) -> Params:
        return Trees.suggest(trial)

    @classmethod
    def fit(cls, context: FitContext, params: Params) -> Self:
        quiet = replace(context, report=lambda step, loss: None)  # a trial is pruned on the first trees' curve
        trees = [_fit_trees(context, params, None), *(_fit_trees(quiet, params, fold) for fold in range(FOLDS))]
        if context.is_out_of_time():  # undertrained folds would make the ensemble worse than the first trees alone
            return cls(trees[:1] * len(trees), None, None, _fit_network(quiet), 0.0)
        on_train, on_early_stopping = (
            _out_of_fold(trees[1:], context.train),
            _mean_margin(trees, context.early_stopping),
        )
        scorer, with_notes = context.cached("notes", lambda: _read_notes(quiet, on_train))
        correction = None
        if scorer:
            early_stopping = _correction_matrix(with_notes.early_stopping, on_early_stopping)
            correction = boost(_correction_matrix(with_notes.train, on_train), early_stopping, quiet, _CORRECTION)
            on_early_stopping = correction.predict(early_stopping, output_margin=True)
        network = context.cached("network", lambda: _fit_network(with_notes))
        blended = (1 - _NETWORK_SHARE) * on_early_stopping + _NETWORK_SHARE * network.margin(with_notes.early_stopping)
        with_it, without = (
            Ranking(margins, with_notes.early_stopping.labels).auprc() for margins in (blended, on_early_stopping)
        )
        helps = with_it > without and _is_better(blended, on_early_stopping, with_notes.early_stopping)
        return cls(trees, scorer, correction, network, _NETWORK_SHARE if helps else 0.0)

    def _parts(self, rows: Dataset) -> tuple[Dataset, np.ndarray, np.ndarray]:
        """The rows with their notes' history, the trees' margin, and what the notes add to it."""
        structured = _mean_margin(self.trees, rows)
        if self.scorer is None or self.correction is None:
            return rows, structured, np.zeros(len(rows))
        with_notes = with_note_history(rows, self.scorer)
        corrected = self.correction.predict(_correction_matrix(with_notes, structured), output_margin=True)
        return with_notes, structured, corrected - structured

    def margin(self, rows: Dataset) -> np.ndarray:
        with_notes, structured, by_notes = self._parts(rows)
        return (1 - self.network_share) * (structured + by_notes) + self.network_share * self.network.margin(with_notes)

    def contributions(self, rows: Dataset) -> np.ndarray:
        with_notes, _, by_notes = self._parts(rows)
        trees = np.average([each.contributions(rows) for each in self.trees], axis=0, weights=_TREE_WEIGHTS)
        network, history = np.hsplit(self.network.contributions(with_notes), [len(self.features)])
        if self.scorer:
            trees, network = np.column_stack([trees, by_notes]), np.column_stack([network, history.sum(axis=1)])
        return np.asarray((1 - self.network_share) * trees + self.network_share * network)

    def save(self, folder: Path) -> None:
        for name, member in [*((f"trees_{at}", each) for at, each in enumerate(self.trees)), ("network", self.network)]:
            (folder / name).mkdir()
            member.save(folder / name)
        (folder / "blend.json").write_text(json.dumps({"network_share": self.network_share}))
        if self.scorer and self.correction:
            save_file(vars(self.scorer), folder / "reader.safetensors")
            self.correction.save_model(folder / "correction.ubj")

    @classmethod
    def load(cls, folder: Path) -> Self:
        has_notes = (folder / "reader.safetensors").exists()
        return cls(
            [Trees.load(each) for each in sorted(folder.glob("trees_*"))],
            NoteScorer(**load_arrays(folder / "reader.safetensors")) if has_notes else None,
            xgb.Booster(model_file=folder / "correction.ubj") if has_notes else None,
            StructuredNetwork.load(folder / "network"),
            **json.loads((folder / "blend.json").read_text()),
        )


def _fit_trees(context: FitContext, params: Params, left_out: int | None) -> Trees:
    train, early_stopping = context.cached("matrices", lambda: matrices(context))
    if left_out is None:
        train.set_weight(np.ones(len(context.train), np.float32))
        return Trees(boost(train, early_stopping, context, params))
    train.set_weight((context.train.patients % FOLDS != left_out).astype(np.float32))
    quicker = {**params, "learning_rate": 2 * params["learning_rate"]}  # averaging the folds smooths larger steps
    return Trees(boost(train, early_stopping, replace(context, seed=context.seed + 1 + left_out), quicker))


def _is_better(margins: np.ndarray, than: np.ndarray, rows: Dataset) -> bool:
    """Whether the log loss falls by more than its standard error over patients."""
    gains = np.bincount(rows.patients, log_losses(than, rows.labels) - log_losses(margins, rows.labels))
    return bool(gains.sum() > np.linalg.norm(gains))


def _out_of_fold(folds: list[Trees], rows: Dataset) -> np.ndarray:
    """Each row's margin from the trees that never saw its patient, so that the notes correct real errors."""
    margins = np.empty(len(rows))
    for block in rows.blocks():
        for at, fold in enumerate(folds):
            own = block.start + np.flatnonzero(rows.patients[block] % FOLDS == at)
            margins[own] = fold.margin(rows.take(own))
    return margins


def _mean_margin(trees: list[Trees], rows: Dataset) -> np.ndarray:
    return np.average([each.margin(rows) for each in trees], axis=0, weights=_TREE_WEIGHTS)


def _read_notes(context: FitContext, structured: np.ndarray) -> tuple[NoteScorer | None, FitContext]:
    notes = context.train.notes
    encoded = float((notes.vector_of >= 0).mean()) if notes else 0.0
    scorer = fit_note_scorer(context.train, structured, with_vectors=encoded > 0.98)  # else from their words alone
    if scorer is None:
        return None, context
    train = with_note_history(context.train, scorer, out_of_fold=True)
    if not residual_score_test(train, structured):
        return None, context
    early_stopping = with_note_history(context.early_stopping, scorer)
    with_notes = context.with_rows(train, early_stopping)
    with_notes.cached("early_stopping", lambda: early_stopping)
    return scorer, with_notes


def residual_score_test(train: Dataset, structured: np.ndarray) -> bool:
    """Score test over patients, out of fold on both sides, on train: it has far more crises than early stopping."""
    recent = np.concatenate([train.columns([RECENT_WARNING], block)[:, 0] for block in train.blocks()])
    agreement = np.bincount(train.patients, (train.labels - expit(structured)) * (recent - recent.mean()))
    return bool(agreement.sum() > _STANDARD_ERRORS * np.linalg.norm(agreement))


def _correction_matrix(with_notes: Dataset, structured: np.ndarray) -> xgb.DMatrix:
    assert with_notes.added is not None
    return xgb.DMatrix(np.column_stack([structured, with_notes.added]), with_notes.labels, base_margin=structured)


def _fit_network(context: FitContext) -> Model:
    """Fit a small network with heavy weight decay, to smooth the trees' step functions."""
    usual = StructuredNetwork.defaults(context)
    return StructuredNetwork.fit(context, {**usual, "width": 128, "layers": 1, "weight_decay": 1.0})
