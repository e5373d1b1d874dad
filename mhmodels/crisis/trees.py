"""Boosted trees on the structured features."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import xgboost as xgb

from mhmodels.crisis.model import Lesson, Model, Params
from mhmodels.crisis.rows import Rows

_MOST_TREES = 3000
_PATIENCE = 50


class _Clock(xgb.callback.TrainingCallback):
    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return self._lesson.is_out_of_time()


@dataclass
class Trees(Model):
    booster: xgb.Booster
    defaults: ClassVar[Params] = {
        "learning_rate": 0.05,
        "max_depth": 5,
        "min_child_weight": 20.0,
        "subsample": 0.8,
        "colsample_bytree": 0.4,
        "reg_lambda": 20.0,
    }

    def __post_init__(self) -> None:
        self.features = tuple(self.booster.feature_names or ())

    @classmethod
    def fit(cls, lesson: Lesson, params: Params) -> Self:
        fit, tune = lesson.fit, lesson.tune
        prevalence = float(fit.labels.mean())
        # Sampling negatives raises every fitted log-odds by the same amount. Take it off before judging the fit.
        start = np.full(len(tune), math.log(prevalence / (1 - prevalence) * fit.negative_share))
        shared = {"max_bin": 64, "feature_names": list(fit.names)}
        fitting = xgb.QuantileDMatrix(fit.values, fit.labels, **shared)
        tuning = xgb.QuantileDMatrix(tune.values, tune.labels, ref=fitting, base_margin=start, **shared)
        booster = xgb.train(
            {"objective": "binary:logistic", "base_score": prevalence, "max_bin": 64, "seed": lesson.seed, **params},
            fitting,
            _MOST_TREES,
            evals=[(tuning, "tune")],
            early_stopping_rounds=_PATIENCE,
            callbacks=[_Clock(lesson)],
            verbose_eval=False,
        )
        return cls(booster[: int(booster.attr("best_iteration") or 0) + 1])

    def margin(self, rows: Rows) -> np.ndarray:
        return np.asarray(self.booster.inplace_predict(rows.columns(self.features), predict_type="margin"), np.float64)

    def contributions(self, rows: Rows) -> np.ndarray:
        """TreeSHAP, by XGBoost itself."""
        matrix = xgb.DMatrix(rows.columns(self.features), feature_names=self.features)
        return self.booster.predict(matrix, pred_contribs=True)[:, :-1].astype(np.float64)

    def save(self, folder: Path) -> None:
        self.booster.save_model(folder / "trees.ubj")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(xgb.Booster(model_file=folder / "trees.ubj"))
