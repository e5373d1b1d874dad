"""Boosted trees on the structured features."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xgboost as xgb

from mhmodels.models.crisis.dataset import Dataset, RowIndex
from mhmodels.models.crisis.model import FitContext, Model, Params

if TYPE_CHECKING:
    from optuna import Trial

_MAX_TREES = 3000
_BINS = 64
_ROWS_TO_BIN = 150_000
_PATIENCE = 2.0  # in rounds times the learning rate, so that a slow learner waits longer


def _dense(rows: Dataset, names: Sequence[str], chosen: RowIndex = slice(None)) -> np.ndarray:
    """Replace nulls with a value at one end of each feature's range, where one split separates them from the rest.

    With no missing values XGBoost keeps a byte a cell in place of four, and grows trees faster.
    """
    values = rows.columns(names, chosen)
    ends = np.array([1e6 if name.startswith("weeks_since") else -1e6 for name in names], np.float32)
    return np.where(np.isnan(values), ends, values)


class _Blocks(xgb.DataIter):
    """Feeds XGBoost a block at a time, so that it never needs a second copy of the rows."""

    def __init__(self, rows: Dataset) -> None:
        super().__init__()
        self._rows = rows
        self.reset()

    def reset(self) -> None:
        self._blocks = self._rows.blocks(50_000)

    def next(self, input_data: Callable[..., None]) -> bool:
        rows, block = self._rows, next(self._blocks, None)
        if block is not None:
            input_data(data=_dense(rows, rows.names, block), label=rows.labels[block], feature_names=rows.names)
        return block is not None


class _Progress(xgb.callback.TrainingCallback):
    def __init__(self, context: FitContext, learning_rate: float) -> None:
        self._context, self._rate = context, learning_rate

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        # Trials are compared at equal rounds times learning rate, not after equally many trees.
        if (step := int((epoch + 1) * self._rate)) > int(epoch * self._rate):
            self._context.report(step, evals_log["early_stopping"]["logloss"][-1])
        return self._context.is_out_of_time()


def matrices(context: FitContext) -> tuple[xgb.DMatrix, xgb.DMatrix]:
    bins = None
    if (step := len(context.train) // _ROWS_TO_BIN) > 1:  # finding the quantiles is most of the work
        bins = xgb.QuantileDMatrix(_Blocks(context.train.take(slice(None, None, step))), max_bin=_BINS)
    train = xgb.QuantileDMatrix(_Blocks(context.train), max_bin=_BINS, ref=bins)
    early_stopping = context.early_stopping
    return train, xgb.DMatrix(
        _dense(early_stopping, early_stopping.names), early_stopping.labels, feature_names=early_stopping.names
    )


def boost(train: xgb.DMatrix, early_stopping: xgb.DMatrix, context: FitContext, params: Params) -> xgb.Booster:
    """Add trees until the loss on the early-stopping set stops improving."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(GPU|CUDA)")  # with none, XGBoost says so and uses the CPU
        booster = xgb.train(
            {"objective": "binary:logistic", "max_bin": _BINS, "seed": context.seed, "device": "cuda", **params},
            train,
            _MAX_TREES,
            evals=[(early_stopping, "early_stopping")],
            early_stopping_rounds=round(_PATIENCE / params["learning_rate"]),
            callbacks=[_Progress(context, params["learning_rate"])],
            verbose_eval=False,
        )
    best = booster[: int(booster.attr("best_iteration") or booster.num_boosted_rounds() - 1) + 1]
    best.set_param({"device": "cpu"})
    return best


@dataclass
class Trees(Model):
    booster: xgb.Booster

    def __post_init__(self) -> None:
        self.features = tuple(self.booster.feature_names or ())

    @classmethod
    def defaults(cls, context: FitContext) -> Params:
        """Default hyperparameters, with deeper trees where there are more crises."""
        crises = int(context.train.labels.sum()) / context.train.horizon
        return {
            "learning_rate": 0.05 if crises < 20_000 else 0.1,
            "max_depth": 3 + (crises > 5_000) + (crises > 20_000),
            "min_child_weight": min(30.0, max(1.0, crises / 30)),
            "subsample": 0.8,
            "colsample_bytree": 0.2,
            "reg_lambda": 50.0,
        }

    @classmethod
    def suggest(cls, trial: Trial) -> Params:
        return {
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.2, log=True),
            "max_depth": trial.suggest_int("max_depth", 2, 12),
            "min_child_weight": trial.suggest_float("min_child_weight", 1, 300, log=True),
            "subsample": trial.suggest_float("subsample", 0.5, 1),
            "colsample_bytree": trial.suggest_float("colsample_bytree", 0.1, 0.8),
            "reg_lambda": trial.suggest_float("reg_lambda", 1, 1000, log=True),
        }

    @classmethod
    def fit(cls, context: FitContext, params: Params) -> Self:
        train, early_stopping = context.cached("matrices", lambda: matrices(context))
        return cls(boost(train, early_stopping, context, params))

    def margin(self, rows: Dataset) -> np.ndarray:
        blocks = (_dense(rows, self.features, block) for block in rows.blocks())
        return np.concatenate(
            [self.booster.inplace_predict(block, predict_type="margin") for block in blocks], dtype=np.float64
        )

    def contributions(self, rows: Dataset) -> np.ndarray:
        """TreeSHAP, by XGBoost itself."""
        matrix = xgb.DMatrix(_dense(rows, self.features), feature_names=self.features)
        shares = self.booster.predict(matrix, pred_contribs=True).reshape(len(rows), len(self.features) + 1)
        return shares[:, :-1].astype(np.float64)

    def save(self, folder: Path) -> None:
        self.booster.save_model(folder / "trees.ubj")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(xgb.Booster(model_file=folder / "trees.ubj"))
