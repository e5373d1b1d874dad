"""Turns a model's margin into a probability, with a sigmoid: steps, as in isotonic fits, would tie a list's top."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

_FLATTEST = 0.05  # a few unlucky weeks must not turn the ranking upside down


@dataclass(frozen=True)
class Sigmoid:
    slope: float
    intercept: float

    @classmethod
    def fit(cls, margins: np.ndarray, labels: np.ndarray) -> Sigmoid:
        """Maximum likelihood, with a pull towards slope 1 that only matters when there are a handful of crises."""
        centre = float(margins.mean())
        centred = margins - centre

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            odds = line[0] * centred + line[1]
            errors = expit(odds) - labels
            total = np.logaddexp(0, odds).sum() - odds @ labels + (line[0] - 1) ** 2
            return total, np.array([errors @ centred + 2 * (line[0] - 1), errors.sum()])

        start = [1.0, logit(labels.mean())]
        slope, level = minimize(loss, start, jac=True, bounds=[(_FLATTEST, None), (None, None)], tol=1e-12).x
        return cls(float(slope), float(level - slope * centre))

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        probabilities: np.ndarray = expit(self.slope * margins + self.intercept)
        return probabilities
