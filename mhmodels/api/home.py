"""A home, as an analyst uses it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from mhmodels.api.model import Metrics, Model
from mhmodels.core import Refusal
from mhmodels.core.settings import read_settings
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.computed_weeks import stream_computed
from mhmodels.features.export import labelled_features
from mhmodels.features.read import TRAINABLE_ROWS, RowFilter
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.models.catalogue import CRISIS_MODELS, model_class
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.model import FitContext
from mhmodels.models.training.data import read_training_data
from mhmodels.models.training.stored_models import accuracy, open_model, store_model
from mhmodels.store import Registry, Warehouse, open_warehouse


class Classifier(Protocol):
    """Anything with scikit-learn's interface. `X` is a pandas frame, with NaN where a feature is empty."""

    def fit(self, X: Any, y: Any, /) -> Any: ...

    def predict_proba(self, X: Any, /) -> Any: ...


def open_home(path: str | Path | None = None) -> Home:
    """Open the home at `path`, or else MHMODELS_HOME. The other settings come from the environment."""
    settings = read_settings()
    settings = settings.model_copy(update={"home": Path(path).expanduser().resolve()}) if path else settings
    if not settings.home.is_dir():
        raise Refusal(f"There is no home at {settings.home}. `mhmodels ingest` makes one.")
    return Home(open_warehouse(settings))


@dataclass(frozen=True)
class Home:
    """Wherever a `task` is left out, it is the one that makes the lists."""

    _warehouse: Warehouse = field(repr=False)

    @property
    def latest_week(self) -> date:
        """The last Monday on or before the cut-off."""
        return choose_week(self._warehouse)

    def features(self, first: date, last: date | None = None, *, task: str | None = None) -> pl.DataFrame:
        """What `mhmodels features` writes: `patient_id`, `week`, the label and every feature, for these Mondays."""
        with labelled_features(self._warehouse, first, last or first, task) as frames:
            return pl.concat(frames)

    def model(self, name: str | None = None, *, task: str | None = None) -> Model:
        """A version by its name, the version of a model that is scored each week, or by default the task's champion."""
        with current_build(self._warehouse) as (connection, build):
            registry = Registry(connection, task=open_task(self._warehouse, task).name)
            version = (registry.in_use().get(name) or registry.find(name)) if name else registry.champion()
            if version is None:
                raise Refusal(f"No model has been trained yet. Run `mhmodels train --task {registry.task}`.")
            calibrated = open_model(self._warehouse, build, version)
        return Model(
            version.model, str(version.task), version.model_version, version.seen_until, self._warehouse, calibrated
        )

    def train(
        self,
        classifier: Classifier,
        name: str,
        *,
        features: Sequence[str] | None = None,
        task: str | None = None,
        seed: int = 0,
    ) -> Model:
        """Fit a copy of a classifier and calibrate it, on the same weeks as our models. Nothing is stored."""
        if name in CRISIS_MODELS or not re.fullmatch(r"[a-z][a-z0-9_]{0,29}", name):
            raise Refusal(f"{name!r} is one of our models' names, or is not snake_case of up to 30 letters.")
        data = read_training_data(self._warehouse, open_task(self._warehouse, task), [], None, (), seed)
        if cause := data.why_untrainable(name):
            raise Refusal(f"{name} cannot be trained: {cause}.")
        names = list(dict.fromkeys(data.train.names if features is None else features))
        if unknown := [each for each in names if each not in data.train.names]:
            raise Refusal(f"{unknown[0]} is not a feature that models may read.")
        context = FitContext(data.train, data.validation, seed)
        fitted = model_class(name).fit(context, {"classifier": classifier, "features": names})
        calibrated = CalibratedModel.calibrate(fitted, data.validation)
        return Model(name, data.task.name, None, data.split.seen_until, self._warehouse, calibrated, data)

    def evaluate(self, model: Model, first: date | None = None, last: date | None = None) -> Metrics:
        """Judge a model on labelled weeks that it has not seen: by default, on all of them."""
        first, last = first or model.seen_until, last or self.latest_week
        if first < model.seen_until:
            raise Refusal(
                f"{model.name} has seen the outcomes of the weeks before {model.seen_until}. Start then, or later."
            )
        with current_build(self._warehouse) as (connection, build):
            views = task_views(connection, build, open_task(self._warehouse, model.task))
            selection, columns = RowFilter(views, first, last, TRAINABLE_ROWS), ["patient_id", "label", *model.features]
            blocks = stream_computed(self._warehouse, build, selection, columns, "Reading the weeks")
            rows = pl.concat(blocks, how="vertical_relaxed")
        if rows["label"].n_unique() < 2:
            raise Refusal(f"The weeks from {first} to {last} need labels, of both 0 and 1.")
        probabilities = np.concatenate([model.predict(part) for part in rows.iter_slices(200_000)])
        first, last = rows.select(pl.min("week").alias("first"), pl.max("week")).row(0)
        figures = accuracy(probabilities, rows["label"].to_numpy())
        return Metrics(first, last, rows.height, is_simulated=build.is_simulated, **figures)

    def register(self, model: Model) -> Model:
        """Store a model from `train`. It is then scored beside the task's others, and makes no list until promoted."""
        if (data := model._data) is None:
            raise Refusal(f"{model.version} is registered already.")
        on_test = model._calibrated.probabilities(data.test)
        version = store_model(self._warehouse, data, model.name, model._calibrated, on_test, {})
        return replace(model, version=version.model_version, _data=None)
