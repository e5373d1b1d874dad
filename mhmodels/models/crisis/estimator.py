"""An analyst's own classifier, with scikit-learn's interface. It is stored by skops, and never pickled."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import skops.io
from scipy.special import logit
from sklearn.base import clone

from mhmodels.core import Refusal
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model, Params

_NEAREST = 1e-7  # that a probability may be to 0 or 1
_ROWS_FOR_MEDIANS = 20_000


@dataclass
class Estimator(Model):
    classifier: Any
    features: tuple[str, ...]
    typical: np.ndarray  # each feature's median, against which a score is explained

    @classmethod
    def fit(cls, context: FitContext, params: Params) -> Self:
        """`params` has the unfitted `classifier` and its `features`."""
        names = tuple(params["features"])
        values = pd.DataFrame(context.train.columns(names), columns=names, copy=False)
        sample = values[:: len(values) // _ROWS_FOR_MEDIANS + 1]
        typical = sample.median().where(sample.notna().mean() >= 0.5).to_numpy(np.float32)
        return cls(clone(params["classifier"]).fit(values, context.train.labels), names, typical)

    def _margin(self, values: np.ndarray) -> np.ndarray:
        probabilities = self.classifier.predict_proba(pd.DataFrame(values.astype(np.float32), columns=self.features))
        return logit(np.clip(probabilities[:, 1].astype(np.float64), _NEAREST, 1 - _NEAREST))

    def margin(self, rows: Dataset) -> np.ndarray:
        blocks = (rows.columns(self.features, block) for block in rows.blocks())
        return np.concatenate([self._margin(block) if len(block) else np.empty(0) for block in blocks])

    def contributions(self, rows: Dataset) -> np.ndarray:
        """SHAP values from one permutation of the features, forwards and backwards."""
        from shap import PermutationExplainer

        stand_in = np.float64(np.finfo(np.float32).min)  # shap takes two NaNs for different values
        values, typical = (
            np.nan_to_num(each.astype(np.float64), nan=stand_in) for each in (rows.columns(self.features), self.typical)
        )
        explainer = PermutationExplainer(
            lambda masked: self._margin(np.where(masked == stand_in, np.nan, masked)), typical[None], seed=0
        )
        evaluations = 2 * len(self.features) + 1
        return explainer(values, max_evals=evaluations, batch_size=evaluations, silent=True).values

    def save(self, folder: Path) -> None:
        skops.io.dump(self.classifier, file := folder / "classifier.skops")
        types = skops.io.get_untrusted_types(file=file)
        for name in types:
            if name.startswith("__main__.") or "<" in name:
                raise Refusal(
                    f"Monday's job could not import {name}. Put it in a module that is installed beside mhmodels."
                )
        about = {"features": self.features, "typical": self.typical.tolist(), "types": types}
        (folder / "estimator.json").write_text(json.dumps(about))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """It trusts the types that were there when it was registered, as the folder's checksum has been verified."""
        about = json.loads((folder / "estimator.json").read_text())
        try:
            classifier = skops.io.load(folder / "classifier.skops", trusted=about["types"])
        except (ImportError, AttributeError) as error:
            raise Refusal(f"Model {folder.name} needs code that cannot be imported: {error}.") from None
        return cls(classifier, tuple(about["features"]), np.array(about["typical"], np.float32))
