"""The paper's two baselines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model, Params
from mhmodels.models.crisis.scaling import Scaler


@dataclass
class _Linear(Model):
    scaler: Scaler
    weights: np.ndarray

    def contributions(self, rows: Dataset) -> np.ndarray:
        """Each weight times its scaled feature: the exact SHAP values of a linear model."""
        return self.scaler(rows.columns(self.features)).astype(np.float64) * self.weights

    def margin(self, rows: Dataset) -> np.ndarray:
        return self.contributions(rows).sum(axis=1)

    def save(self, folder: Path) -> None:
        save_file({**vars(self.scaler), "weights": self.weights}, folder / "linear.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_file(folder / "linear.safetensors")
        weights = arrays.pop("weights")
        return cls(Scaler(**arrays), weights)


class OneYearTotal(_Linear):
    """Ranks patients by their crisis episodes in the last 53 weeks."""

    features = ("crisis_episodes_53w",)

    @classmethod
    def fit(cls, context: FitContext, params: Params) -> Self:
        centre = np.log1p(context.train.columns(cls.features)).mean(axis=0)
        return cls(Scaler(fill=np.zeros_like(centre), mean=centre, spread=np.ones_like(centre)), np.ones(1))


class LogReg5(_Linear):
    """Logistic regression on five features. They are our choice, as the paper's text does not name its own."""

    features = ("weeks_since_crisis", "crisis_episodes_ever", "contacts_4w", "contacts_dna_24w", "weeks_since_referral")

    @classmethod
    def fit(cls, context: FitContext, params: Params) -> Self:
        from sklearn.linear_model import LogisticRegression

        values = context.train.columns(cls.features)
        scaler = Scaler.fit(cls.features, context.train)
        regression = LogisticRegression(max_iter=1000).fit(scaler(values).astype(np.float64), context.train.labels)
        return cls(scaler, regression.coef_[0])
