"""Schema `study`. Every study keeps its tables. Only the latest keeps its predictions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl
from psycopg2.extras import Json

from mhmodels.models.metrics.subgroups import AUDITED
from mhmodels.reports.study.groups import cohort_models
from mhmodels.reports.study.note_cohorts import trained_in_cohort
from mhmodels.reports.study.subgroups import listed_by
from mhmodels.store import Connection

_ABOUT = ("week", "patient_id", "crisis", "onset", *AUDITED, "note_cohort")


@dataclass(frozen=True)
class Study:
    study_id: int
    studied_at: datetime
    fingerprint: str
    card: Mapping[str, Any]


def latest_study(connection: Connection) -> Study | None:
    found = connection.rows("select * from study.studies order by study_id desc limit 1")
    return Study(*found[0]) if found else None


def score_columns(models: Sequence[str]) -> list[str]:
    return [*models, *(trained_in_cohort(model) for model in cohort_models(models))]


def begin_study(
    connection: Connection,
    fingerprint: str,
    card: Mapping[str, Any],
    predictions: pl.DataFrame,
    others: Mapping[str, pl.DataFrame],
) -> int:
    """Store a new study and its predictions, and return its id. The caller has a transaction open."""
    connection.execute("truncate study.predictions, study.listed, study.not_scored, study.contributions")
    for name in score_columns(card["models"]):  # so that a new model needs no migration
        connection.execute(f"alter table study.predictions add column if not exists {name} real")
    kept = predictions.select(*_ABOUT, *score_columns(card["models"]))
    for name, table in {"predictions": kept, **others}.items():
        for part in table.iter_slices(500_000):
            connection.write_frame(f"study.{name}", part)
    query = "insert into study.studies (fingerprint, card) values (%s, %s) returning study_id"
    return int(connection.value(query, [fingerprint, Json(card)]))


def write_table(connection: Connection, study_id: int, name: str, figures: Iterable[Mapping[str, Any]]) -> None:
    table = pl.DataFrame(list(figures), infer_schema_length=None)
    connection.execute(f"delete from study.{name} where study_id = %s", [study_id])
    if table.height:
        connection.write_frame(f"study.{name}", table.fill_nan(None).with_columns(study_id=study_id))


def read_table(connection: Connection, study_id: int, name: str) -> pl.DataFrame:
    return connection.read_frame(f"select * from study.{name} where study_id = %s", [study_id])


def read_predictions(connection: Connection, models: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The predictions, with whether each model listed them, and the crises with none. A `patient` is a number."""
    frame = connection.read_frame(f"select {', '.join([*_ABOUT, *score_columns(models)])} from study.predictions")
    listed = connection.read_frame("select * from study.listed")
    for model in models:
        own = listed.filter(model=model).select("week", "patient_id", pl.lit(True).alias(listed_by(model)))
        frame = frame.join(own, on=["week", "patient_id"], how="left")
    not_scored = connection.read_frame("table study.not_scored")
    ids = pl.concat([frame["patient_id"], not_scored["patient_id"]]).unique().sort()
    patient = pl.col("patient_id").cast(pl.Enum(ids)).to_physical().cast(pl.UInt32)
    predictions = (
        frame.with_columns(
            pl.col(map(listed_by, models)).fill_null(False),
            pl.col(*AUDITED, "note_cohort").cast(pl.Categorical),
            patient=patient,
        )
        .drop("patient_id")
        .sort("patient", "week")
    )
    return predictions, not_scored.with_columns(patient=patient).drop("patient_id")
