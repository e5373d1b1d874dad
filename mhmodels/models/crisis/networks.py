"""The paper's networks: on the structured features, on the latest week's notes, and on both."""

import json
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import torch
from safetensors import numpy as array_files
from safetensors import torch as weight_files

from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import FitContext, Model, Params
from mhmodels.models.crisis.perceptron import (
    DEVICE,
    Batches,
    Examples,
    NetworkShape,
    Perceptron,
    fit_perceptron,
    predict,
)
from mhmodels.models.crisis.scaling import Scaler

if TYPE_CHECKING:
    from optuna import Trial

_FULL_SIZE = 1_000_000  # training rows at which the defaults are the paper's
_NO_NOTE_WEEKS = 1000


@dataclass(frozen=True)
class _Inputs:
    features: tuple[str, ...]
    scaler: Scaler
    vector_scale: np.ndarray  # each dimension's mean and then its standard deviation; no columns without notes

    def batches(self, rows: Dataset) -> Batches:
        """A function that builds one batch's inputs. Gathering every row's note vector at once would take gigabytes."""
        mean, spread = self.vector_scale
        if not len(mean):
            return lambda chosen: self.scaler(rows.columns(self.features, chosen))
        notes = rows.notes
        assert notes is not None
        weights, age = notes.latest_week(rows.patients, rows.weeks)
        since = (np.log1p(np.where(age < 0, _NO_NOTE_WEEKS, age), dtype=np.float32)[:, None] - 3) / 2

        def gather(chosen: np.ndarray) -> np.ndarray:
            text = np.where(age[chosen, None] < 0, 0, (notes.mean_vectors(weights[chosen]) - mean) / spread)
            return np.hstack([self.scaler(rows.columns(self.features, chosen)), text, since[chosen]])

        return gather


@dataclass
class Network(Model):
    inputs: _Inputs
    network: Perceptron
    takes_structured: ClassVar[bool]
    takes_notes: ClassVar[bool]

    def __post_init__(self) -> None:
        self.features = self.inputs.features

    @property
    def reads_vectors(self) -> bool:
        return self.takes_notes

    @classmethod
    def defaults(cls, context: FitContext) -> Params:
        """The paper's hyperparameters for a trust of its size. A smaller trust gets a narrower, shallower network."""
        size = min(1.0, len(context.train) / _FULL_SIZE) ** 0.5
        return {
            "width": max(64, round(1000 * size)),
            "layers": max(1, round(6 * size)),
            "dropout": 0.5,
            "batch_size": max(128, round(2048 * size)),
            "learning_rate": 1e-3,
            "weight_decay": 0.1,
            "epochs": 30,
        }

    @classmethod
    def suggest(cls, trial: Trial) -> Params:
        return {
            "width": trial.suggest_int("width", 64, 1000, log=True),
            "layers": trial.suggest_int("layers", 1, 6),
            "dropout": trial.suggest_float("dropout", 0.1, 0.7),
            "learning_rate": trial.suggest_float("learning_rate", 2e-4, 5e-3, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.01, 3, log=True),
        }

    @classmethod
    def fit(cls, context: FitContext, params: Params, only: Callable[[Dataset], np.ndarray] | None = None) -> Self:
        """Fit the network. `only` selects the training rows, without copying them."""
        features, notes = context.train.names if cls.takes_structured else (), context.train.notes
        vector_scale = np.zeros((2, 0), np.float32)
        if cls.takes_notes:
            assert notes is not None
            used = notes.latest_week(context.train.patients, context.train.weeks)[0].indices
            sample = notes.vectors[used[:: len(used) // 30_000 + 1]].astype(np.float32)
            vector_scale = np.stack([sample.mean(axis=0), sample.std(axis=0) + 1e-6])
        inputs = _Inputs(features, Scaler.fit(features, context.train), vector_scale)
        shape = NetworkShape(len(features), vector_scale.shape[1], params["width"], params["layers"], params["dropout"])
        sets = [context.train, context.early_stopping]
        train, early_stopping = (
            Examples(inputs.batches(rows), rows.labels, np.flatnonzero(only(rows)) if only else np.arange(len(rows)))
            for rows in (
                context.cached("arrays", lambda: [each.for_random_access() for each in sets]) if features else sets
            )
        )
        return cls(inputs, fit_perceptron(shape, train, early_stopping, context, params))

    def margin(self, rows: Dataset) -> np.ndarray:
        return predict(self.network, self.inputs.batches(rows), np.arange(len(rows)))

    def contributions(self, rows: Dataset) -> np.ndarray:
        """DeepLIFT against the average input. The network is only linear layers and ReLUs, so the sum is exact."""
        from captum.attr import DeepLift

        inputs = torch.from_numpy(self.inputs.batches(rows)(np.arange(len(rows)))).to(DEVICE).requires_grad_()
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # it announces its own hooks
            shares = DeepLift(self.network.eval()).attribute(inputs).detach().double().cpu().numpy()
        structured, text = np.hsplit(shares, [len(self.features)])
        return np.column_stack([structured, text.sum(axis=1)]) if self.takes_notes else structured

    def save(self, folder: Path) -> None:
        (folder / "network.json").write_text(
            json.dumps({"features": self.features, "shape": asdict(self.network.shape)})
        )
        array_files.save_file(
            {**vars(self.inputs.scaler), "vector_scale": self.inputs.vector_scale}, folder / "inputs.safetensors"
        )
        weight_files.save_file(self.network.state_dict(), folder / "network.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        described, arrays = (
            json.loads((folder / "network.json").read_text()),
            array_files.load_file(folder / "inputs.safetensors"),
        )
        network = Perceptron(NetworkShape(**described["shape"]))
        network.load_state_dict(weight_files.load_file(folder / "network.safetensors"))
        vector_scale = arrays.pop("vector_scale")
        return cls(_Inputs(tuple(described["features"]), Scaler(**arrays), vector_scale), network.to(DEVICE).eval())


class StructuredNetwork(Network):
    takes_structured, takes_notes = True, False


class NotesNetwork(Network):
    takes_structured, takes_notes = False, True


class HybridNetwork(Network):
    takes_structured, takes_notes = True, True
