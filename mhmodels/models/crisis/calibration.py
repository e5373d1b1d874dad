"""Platt scaling, from a model's margin to a probability. Isotonic regression would give ties at a list's top."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from mhmodels.models.catalogue import model_class
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import Model

_MIN_SLOPE = 0.05  # a few unlucky weeks must not turn the ranking upside down


@dataclass(frozen=True)
class Sigmoid:
    slope: float
    intercept: float

    @classmethod
    def fit(cls, margins: np.ndarray, labels: np.ndarray) -> Sigmoid:
        """Fit by maximum likelihood, with a penalty towards slope 1 that matters only with a handful of crises."""
        centre = float(margins.mean())
        centred = margins - centre

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            odds = line[0] * centred + line[1]
            errors = expit(odds) - labels
            total = np.logaddexp(0, odds).sum() - odds @ labels + (line[0] - 1) ** 2
            return total, np.array([errors @ centred + 2 * (line[0] - 1), errors.sum()])

        start = [1.0, logit(labels.mean())]
        slope, level = minimize(loss, start, jac=True, bounds=[(_MIN_SLOPE, None), (None, None)], tol=1e-12).x
        return cls(float(slope), float(level - slope * centre))

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        probabilities: np.ndarray = expit(self.slope * margins + self.intercept)
        return probabilities


@dataclass(frozen=True)
class CalibratedModel:
    model: Model
    sigmoid: Sigmoid

    @classmethod
    def calibrate(cls, model: Model, rows: Dataset) -> CalibratedModel:
        return cls(model, Sigmoid.fit(model.margin(rows), rows.labels))

    def probabilities(self, rows: Dataset) -> np.ndarray:
        return self.sigmoid(self.model.margin(rows))

    def contributions(self, rows: Dataset) -> np.ndarray:
        """The model's attributions, on the scale of the published probability's log-odds."""
        return self.sigmoid.slope * self.model.contributions(rows)

    def save(self, folder: Path) -> None:
        self.model.save(folder)
        (folder / "calibration.json").write_text(json.dumps(asdict(self.sigmoid)))

    @classmethod
    def load(cls, name: str, folder: Path) -> CalibratedModel:
        return cls(model_class(name).load(folder), Sigmoid(**json.loads((folder / "calibration.json").read_text())))
