"""Our own model: trees on the structured features, corrected by the history of the notes, blended with a network."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import xgboost as xgb
from safetensors.numpy import load_file, save_file

from mhmodels.crisis.model import Lesson, Model, Params
from mhmodels.crisis.networks import StructuredNetwork
from mhmodels.crisis.note_history import learn_reader, with_note_history
from mhmodels.crisis.note_reader import FOLDS, NoteReader
from mhmodels.crisis.rows import Rows
from mhmodels.crisis.trees import Trees, boost, matrices
from mhmodels.evaluation.ranking import log_loss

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
_NETWORK_SHARES = (0.0, 0.3, 0.5)


@dataclass
class Fusion(Model):
    folds: list[Trees]
    reader: NoteReader | None  # none, like the correction, in a trust with too few notes
    correction: xgb.Booster | None
    network: Model
    network_share: float

    def __post_init__(self) -> None:
        self.features = self.folds[0].features

    @property
    def reads_text(self) -> bool:
        return self.reader is not None

    @property
    def reads_vectors(self) -> bool:
        return self.reader is not None and self.reader.vector_scale.size > 0

    @classmethod
    def defaults(cls, lesson: Lesson) -> Params:
        single = Trees.defaults(lesson)
        return {**single, "learning_rate": 2 * single["learning_rate"]}  # averaging the folds smooths larger steps

    @classmethod
    def suggest(cls, trial: "Trial") -> Params:
        return Trees.suggest(trial)

    @classmethod
    def fit(cls, lesson: Lesson, params: Params) -> Self:
        # Only the first trees report, as a trial is pruned on one curve.
        quiet = replace(lesson, report=lambda step, loss: None)
        folds = [_fit_fold(lesson if fold == 0 else quiet, params, fold) for fold in range(FOLDS)]
        on_fit, on_watch = _out_of_fold(folds, lesson.fit), _mean_margin(folds, lesson.watch)
        reader, noted = lesson.once("notes", lambda: _read_notes(quiet, on_fit))
        correction = None
        if reader:
            fit, watch = _correcting(noted.fit, on_fit), _correcting(noted.watch, on_watch)
            correction = boost(fit, watch, quiet, _CORRECTION)
            on_watch = correction.predict(watch, output_margin=True)
        network = lesson.once("network", lambda: _fit_network(noted))
        by_network, labels = network.margin(noted.watch), noted.watch.labels
        share = min(_NETWORK_SHARES, key=lambda share: log_loss((1 - share) * on_watch + share * by_network, labels))
        return cls(folds, reader, correction, network, share)

    def _parts(self, rows: Rows) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The rows with their notes' history, the trees' margin, and what the notes add to it."""
        structured = _mean_margin(self.folds, rows)
        if self.reader is None or self.correction is None:
            return rows, structured, np.zeros(len(rows))
        noted = with_note_history(rows, self.reader)
        return (
            noted,
            structured,
            self.correction.predict(_correcting(noted, structured), output_margin=True) - structured,
        )

    def margin(self, rows: Rows) -> np.ndarray:
        noted, structured, by_notes = self._parts(rows)
        return (1 - self.network_share) * (structured + by_notes) + self.network_share * self.network.margin(noted)

    def contributions(self, rows: Rows) -> np.ndarray:
        noted, _, by_notes = self._parts(rows)
        trees = np.mean([fold.contributions(rows) for fold in self.folds], axis=0)
        network, history = np.hsplit(self.network.contributions(noted), [len(self.features)])
        if self.reader:
            trees, network = np.column_stack([trees, by_notes]), np.column_stack([network, history.sum(axis=1)])
        return np.asarray((1 - self.network_share) * trees + self.network_share * network)

    def save(self, folder: Path) -> None:
        for name, member in [*((f"fold_{at}", fold) for at, fold in enumerate(self.folds)), ("network", self.network)]:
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
            [Trees.load(fold) for fold in sorted(folder.glob("fold_*"))],
            NoteReader(**load_file(folder / "reader.safetensors")) if has_notes else None,
            xgb.Booster(model_file=folder / "correction.ubj") if has_notes else None,
            StructuredNetwork.load(folder / "network"),
            **json.loads((folder / "blend.json").read_text()),
        )


def _fit_fold(lesson: Lesson, params: Params, fold: int) -> Trees:
    fit, watch = lesson.once("matrices", lambda: matrices(lesson))
    fit.set_weight((lesson.fit.patients % FOLDS != fold).astype(np.float32))
    return Trees(boost(fit, watch, replace(lesson, seed=lesson.seed + fold), params))


def _out_of_fold(folds: list[Trees], rows: Rows) -> np.ndarray:
    """Each row's margin from the trees that never saw its patient, so that the notes correct real errors."""
    margins = np.empty(len(rows))
    for block in rows.blocks():
        for at, fold in enumerate(folds):
            own = block.start + np.flatnonzero(rows.patients[block] % FOLDS == at)
            margins[own] = fold.margin(rows.take(own))
    return margins


def _mean_margin(folds: list[Trees], rows: Rows) -> np.ndarray:
    return np.asarray(np.mean([fold.margin(rows) for fold in folds], axis=0))


def _read_notes(lesson: Lesson, structured: np.ndarray) -> tuple[NoteReader | None, Lesson]:
    notes = lesson.fit.notes
    encoded = float((notes.vector_of >= 0).mean()) if notes else 0.0
    reader = learn_reader(lesson.fit, structured, with_vectors=encoded > 0.98)  # else from their words alone
    if reader is None:
        return None, lesson
    watch = with_note_history(lesson.watch, reader)
    noted = lesson.on(with_note_history(lesson.fit, reader, out_of_fold=True), watch)
    noted.once("watch", lambda: watch)
    return reader, noted


def _correcting(noted: Rows, structured: np.ndarray) -> xgb.DMatrix:
    assert noted.added is not None
    return xgb.DMatrix(np.column_stack([structured, noted.added]), noted.labels, base_margin=structured)


def _fit_network(lesson: Lesson) -> Model:
    """Small and heavily decayed: it is there to be smooth where the trees move in steps."""
    usual = StructuredNetwork.defaults(lesson)
    return StructuredNetwork.fit(lesson, {**usual, "width": 128, "layers": 1, "weight_decay": 1.0})
