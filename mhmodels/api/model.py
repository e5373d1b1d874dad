"""A trained model, as an analyst uses it."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core import Refusal
from mhmodels.features.build import current_build
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.encode import known_encoder
from mhmodels.models.training.data import TrainingData
from mhmodels.models.training.inputs import read_model_notes, to_rows
from mhmodels.store import Warehouse


@dataclass(frozen=True)
class Metrics:
    """Pooled over the patient-weeks from `first` to `last`."""

    first: date
    last: date
    rows: int
    prevalence: float
    auprc: float
    auroc: float
    observed_over_predicted: float
    is_simulated: bool


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    task: str
    version: str | None  # none until it is registered
    seen_until: date  # it was fitted and calibrated on data from before this day
    _warehouse: Warehouse = field(repr=False)
    _calibrated: CalibratedModel = field(repr=False)
    _data: TrainingData | None = field(default=None, repr=False)  # until it is registered

    @property
    def features(self) -> tuple[str, ...]:
        return self._calibrated.model.features

    def predict(self, frame: pl.DataFrame) -> pl.Series:
        """Each row's calibrated probability, as it is published.

        The frame needs the model's `features`. For a model that reads notes, it also needs `patient_id` and `week`.
        """
        model = self._calibrated.model
        reads_notes = model.reads_vectors or model.reads_text
        if missing := [name for name in (*self.features, *("patient_id", "week") * reads_notes) if name not in frame]:
            raise Refusal(
                f"The frame lacks {len(missing):,} of the columns that {self.name} reads, such as {missing[0]}."
            )
        if frame.is_empty():
            return pl.Series("probability", dtype=pl.Float64)
        if reads_notes:
            return pl.Series("probability", self._with_notes(frame))
        rows = to_rows(frame.select(self.features).with_columns(patient_key=0, week=self.seen_until), self.features)
        return pl.Series("probability", self._calibrated.probabilities(rows))

    def _with_notes(self, frame: pl.DataFrame) -> np.ndarray:
        model = self._calibrated.model
        week = pl.col("week").str.to_date("%Y-%m-%d") if frame["week"].dtype == pl.String else pl.col("week").dt.date()
        frame = frame.select(*self.features, pl.col("patient_id").cast(pl.String), week)
        with current_build(self._warehouse) as (connection, _):
            keys = connection.read_frame("select patient_id, patient_key from derived.stg_patient_keys")
            frame = frame.join(keys, on="patient_id", how="left", maintain_order="left")
            if unknown := frame["patient_key"].null_count():
                raise Refusal(f"{unknown:,} rows have a patient_id that is not stored. Read that column as text.")
            encoder = known_encoder(self._warehouse) if model.reads_vectors else None
            patients, last = frame["patient_key"].unique().to_list(), frame.select(pl.max("week")).item()
            notes = read_model_notes(connection, encoder, last, with_text=model.reads_text, patients=patients)
        return self._calibrated.probabilities(replace(to_rows(frame, self.features), notes=notes))
