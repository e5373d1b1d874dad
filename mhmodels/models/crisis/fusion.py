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
from mhmodels.models.crisis.model import Lesson, Model, Params
from mhmodels.models.crisis.networks import StructuredNetwork
from mhmodels.models.crisis.note_history import RECENT_WARNING, learn_reader, with_note_history
from mhmodels.models.crisis.note_reader import FOLDS, NoteReader
from mhmodels.models.crisis.rows import Rows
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
    reader: NoteReader | None  # none, like the correction, where the notes are too few or add nothing
    correction: xgb.Booster | None
    network: Model
    network_share: float

    def __post_init__(self) -> None:
        self.features = self.trees[0].features

    @property
    def reads_text(self) -> bool:
        return self.reader is not None

    @property
    def reads_vectors(self) -> bool:
        return self.reader is not None and self.reader.vector_scale.size > 0

    @classmethod
    def defaults(cls, lesson: Lesson) -> Params:
        return Trees.defaults(lesson)

    @classmethod
    def suggest(cls, trial: Trial) -> Params:
        return Trees.suggest(trial)

    @classmethod
    def fit(cls, lesson: Lesson, params: Params) -> Self:
        quiet = replace(lesson, report=lambda step, loss: None)  # a trial is pruned on the first trees' curve
        trees = [_fit_trees(lesson, params, None), *(_fit_trees(quiet, params, fold) for fold in range(FOLDS))]
        if lesson.is_out_of_time():  # half-grown folds would drag the whole below the first trees alone
            return cls(trees[:1] * len(trees), None, None, _fit_network(quiet), 0.0)
        on_fit, on_watch = _out_of_fold(trees[1:], lesson.fit), _mean_margin(trees, lesson.watch)
        reader, noted = lesson.once("notes", lambda: _read_notes(quiet, on_fit))
        correction = None
        if reader:
            watch = _correcting(noted.watch, on_watch)
            correction = boost(_correcting(noted.fit, on_fit), watch, quiet, _CORRECTION)
            on_watch = correction.predict(watch, output_margin=True)
        network = lesson.once("network", lambda: _fit_network(noted))
        blended = (1 - _NETWORK_SHARE) * on_watch + _NETWORK_SHARE * network.margin(noted.watch)
        with_it, without = (Ranking(margins, noted.watch.labels).auprc() for margins in (blended, on_watch))
        helps = with_it > without and _is_better(blended, on_watch, noted.watch)
        return cls(trees, reader, correction, network, _NETWORK_SHARE if helps else 0.0)

    def _parts(self, rows: Rows) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The rows with their notes' history, the trees' margin, and what the notes add to it."""
        structured = _mean_margin(self.trees, rows)
        if self.reader is None or self.correction is None:
            return rows, structured, np.zeros(len(rows))
        noted = with_note_history(rows, self.reader)
        corrected = self.correction.predict(_correcting(noted, structured), output_margin=True)
        return noted, structured, corrected - structured

    def margin(self, rows: Rows) -> np.ndarray:
        noted, structured, by_notes = self._parts(rows)
        return (1 - self.network_share) * (structured + by_notes) + self.network_share * self.network.margin(noted)

    def contributions(self, rows: Rows) -> np.ndarray:
        noted, _, by_notes = self._parts(rows)
        trees = np.average([each.contributions(rows) for each in self.trees], axis=0, weights=_TREE_WEIGHTS)
        network, history = np.hsplit(self.network.contributions(noted), [len(self.features)])
        if self.reader:
            trees, network = np.column_stack([trees, by_notes]), np.column_stack([network, history.sum(axis=1)])
        return np.asarray((1 - self.network_share) * trees + self.network_share * network)

    def save(self, folder: Path) -> None:
        for name, member in [*((f"trees_{at}", each) for at, each in enumerate(self.trees)), ("network", self.network)]:
            (folder / name).mkdir()
            member.save(folder / name)
        (folder / "blend.json").write_text(json.dumps({"network_share": self.network_share}))
        if self.reader and self.correction:
            save_file(vars(self.reader), folder / "reader.safetensors")
            self.correction.save_model(folder / "correction.ubj")

    @classmethod
    def load(cls, folder: Path) -> Self:
        has_notes = (folder / "reader.safetensors").exists()
        return cls(
            [Trees.load(each) for each in sorted(folder.glob("trees_*"))],
            NoteReader(**load_arrays(folder / "reader.safetensors")) if has_notes else None,
            xgb.Booster(model_file=folder / "correction.ubj") if has_notes else None,
            StructuredNetwork.load(folder / "network"),
            **json.loads((folder / "blend.json").read_text()),
        )


def _fit_trees(lesson: Lesson, params: Params, left_out: int | None) -> Trees:
    fit, watch = lesson.once("matrices", lambda: matrices(lesson))
    if left_out is None:
        fit.set_weight(np.ones(len(lesson.fit), np.float32))
        return Trees(boost(fit, watch, lesson, params))
    fit.set_weight((lesson.fit.patients % FOLDS != left_out).astype(np.float32))
    quicker = {**params, "learning_rate": 2 * params["learning_rate"]}  # averaging the folds smooths larger steps
    return Trees(boost(fit, watch, replace(lesson, seed=lesson.seed + 1 + left_out), quicker))


def _is_better(margins: np.ndarray, than: np.ndarray, rows: Rows) -> bool:
    """Whether the log loss falls by more than its standard error over patients."""
    gains = np.bincount(rows.patients, log_losses(than, rows.labels) - log_losses(margins, rows.labels))
    return bool(gains.sum() > np.linalg.norm(gains))


def _out_of_fold(folds: list[Trees], rows: Rows) -> np.ndarray:
    """Each row's margin from the trees that never saw its patient, so that the notes correct real errors."""
    margins = np.empty(len(rows))
    for block in rows.blocks():
        for at, fold in enumerate(folds):
            own = block.start + np.flatnonzero(rows.patients[block] % FOLDS == at)
            margins[own] = fold.margin(rows.take(own))
    return margins


def _mean_margin(trees: list[Trees], rows: Rows) -> np.ndarray:
    return np.average([each.margin(rows) for each in trees], axis=0, weights=_TREE_WEIGHTS)


def _read_notes(lesson: Lesson, structured: np.ndarray) -> tuple[NoteReader | None, Lesson]:
    notes = lesson.fit.notes
    encoded = float((notes.vector_of >= 0).mean()) if notes else 0.0
    reader = learn_reader(lesson.fit, structured, with_vectors=encoded > 0.98)  # else from their words alone
    if reader is None:
        return None, lesson
    fit = with_note_history(lesson.fit, reader, out_of_fold=True)
    if not _notes_foretell_errors(fit, structured):
        return None, lesson
    watch = with_note_history(lesson.watch, reader)
    noted = lesson.on(fit, watch)
    noted.once("watch", lambda: watch)
    return reader, noted


def _notes_foretell_errors(fit: Rows, structured: np.ndarray) -> bool:
    """A score test, over patients. Both sides are out of fold, and these rows hold far more crises than the watched."""
    recent = np.concatenate([fit.columns([RECENT_WARNING], block)[:, 0] for block in fit.blocks()])
    agreement = np.bincount(fit.patients, (fit.labels - expit(structured)) * (recent - recent.mean()))
    return bool(agreement.sum() > _STANDARD_ERRORS * np.linalg.norm(agreement))


def _correcting(noted: Rows, structured: np.ndarray) -> xgb.DMatrix:
    assert noted.added is not None
    return xgb.DMatrix(np.column_stack([structured, noted.added]), noted.labels, base_margin=structured)


def _fit_network(lesson: Lesson) -> Model:
    """Small and heavily decayed: it is there to be smooth where the trees move in steps."""
    usual = StructuredNetwork.defaults(lesson)
    return StructuredNetwork.fit(lesson, {**usual, "width": 128, "layers": 1, "weight_decay": 1.0})
