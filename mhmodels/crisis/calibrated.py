"""A fitted model with its calibration: what the registry stores and scoring uses."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from mhmodels.crisis.calibration import Sigmoid
from mhmodels.crisis.families import family
from mhmodels.crisis.model import Model
from mhmodels.crisis.rows import Rows


@dataclass(frozen=True)
class Calibrated:
    model: Model
    sigmoid: Sigmoid

    @classmethod
    def on(cls, model: Model, rows: Rows) -> Calibrated:
        return cls(model, Sigmoid.fit(model.margin(rows), rows.labels))

    def probabilities(self, rows: Rows) -> np.ndarray:
        return self.sigmoid(self.model.margin(rows))

    def contributions(self, rows: Rows) -> np.ndarray:
        """On the scale of the published probability's log-odds."""
        return self.sigmoid.slope * self.model.contributions(rows)

    def save(self, folder: Path) -> None:
        self.model.save(folder)
        (folder / "calibration.json").write_text(json.dumps(asdict(self.sigmoid)))

    @classmethod
    def load(cls, name: str, folder: Path) -> Calibrated:
        return cls(family(name).load(folder), Sigmoid(**json.loads((folder / "calibration.json").read_text())))
