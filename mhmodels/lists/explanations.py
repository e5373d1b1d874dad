"""Patients' score trends, and the note sentences behind their latest score."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.core.weeks import WEEK, day_of
from mhmodels.features.read import read_chosen
from mhmodels.lists.timeline import TREND_WEEKS
from mhmodels.models.crisis import evidence
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import NOTE_WORDING
from mhmodels.models.encode import known_encoder
from mhmodels.models.text.sentences import as_quote
from mhmodels.models.training.inputs import read_model_notes, to_rows
from mhmodels.store import Connection, Warehouse

_QUOTES = {
    "patient_id": pl.String,
    "written_on": pl.Date,
    "sentence": pl.String,
    "contribution": pl.Float64,
    "text_hash": pl.String,
}


def read_weeks(
    warehouse: Warehouse, connection: Connection, model: CalibratedModel, keys: pl.Series, mondays: Sequence[date]
) -> tuple[pl.DataFrame, Dataset]:
    """The model's inputs for these patients, in those of the weeks in which they were scored."""
    reads = model.model
    chosen = keys.to_frame("patient_key").join(pl.DataFrame({"week": mondays}), how="cross")
    frame = read_chosen(connection, chosen, ["patient_id", *reads.features])
    rows = to_rows(frame, reads.features)
    if NOTE_WORDING in reads.explained:
        encoder = known_encoder(warehouse) if reads.reads_vectors else None
        with_text = reads.reads_text or warehouse.settings.quote_notes
        notes = read_model_notes(connection, encoder, max(mondays), with_text=with_text, patients=list(keys))
        rows = replace(rows, notes=notes)
    return frame.select("patient_id", "week"), rows


def read_trends(
    warehouse: Warehouse,
    connection: Connection,
    model: CalibratedModel,
    keys: pl.Series,
    week: date,
    weeks: int = TREND_WEEKS,
) -> pl.DataFrame:
    """This model rescores past weeks, so a first list has trends that outlast retraining."""
    mondays = [week - back * WEEK for back in range(weeks)]
    frame, rows = read_weeks(warehouse, connection, model, keys, mondays)
    probabilities = model.probabilities(rows) if len(rows) else np.empty(0)
    in_crisis = connection.read_frame(
        """
        select patient_id, week, true as in_crisis from derived.cohort join derived.calendar on in_crisis @> week_number
        where patient_key = any(%s::integer[]) and week = any(%s)
        """,
        [list(keys), mondays],
    )
    trends = pl.concat([frame.with_columns(probability=probabilities, in_crisis=False), in_crisis], how="diagonal")
    return trends.rename({"week": "trend_week"}).sort("patient_id", "trend_week")


def notes_raised(model: CalibratedModel, contributions: np.ndarray) -> np.ndarray:
    """Whether each row's notes raised its score."""
    return (contributions[:, [name == NOTE_WORDING for name in model.model.explained]] > 0).any(axis=1)


def read_quotes(
    warehouse: Warehouse, connection: Connection, model: CalibratedModel, rows: Dataset, patient_ids: pl.Series
) -> pl.DataFrame:
    """The sentences that did most to raise these rows' scores, if the trust allows quoting."""
    is_wanted = warehouse.settings.quote_notes and len(rows)
    quotes = _quotes(warehouse, connection, model, rows, patient_ids) if is_wanted else pl.DataFrame(schema=_QUOTES)
    return quotes.with_columns(position=pl.int_range(1, pl.len() + 1).over("patient_id"))


def _quotes(
    warehouse: Warehouse, connection: Connection, model: CalibratedModel, rows: Dataset, patient_ids: pl.Series
) -> pl.DataFrame:
    notes, encode = rows.notes, None
    assert notes is not None and notes.texts is not None and notes.event_days is not None
    if evidence.needs_encoder(model.model):
        from mhmodels.models.encoder.encoder import Encoder

        try:
            encode = Encoder(warehouse.settings.encoder).encode
        except Refusal as refusal:  # the list does not wait for its quotes
            progress.warn(f"no note is quoted. {refusal}")
            return pl.DataFrame(schema=_QUOTES)
    # A text that has since been edited is not quoted.
    open_texts = connection.read_frame(
        """
        select patient_key, text from raw.notes join derived.stg_patient_keys using (patient_id)
        where patient_key = any(%s::integer[]) group by 1, 2 having bool_and(restricted is not true)
        """,
        [rows.patients.tolist()],
    )
    own = pl.DataFrame({"patient_key": notes.patients, "text": notes.texts}).with_row_index()
    quotable = np.isin(np.arange(len(notes)), own.join(open_texts, on=open_texts.columns, how="semi")["index"])
    quotes = [
        (
            patient_ids[found.row],
            day_of(notes.event_days[found.note]),
            as_quote(found.sentence),
            model.sigmoid.slope * found.effect,
            hashlib.md5(notes.texts[found.note].encode(), usedforsecurity=False).hexdigest(),
        )
        for found in evidence.strongest_sentences(model.model, rows, quotable, encode)
    ]
    return pl.DataFrame(quotes, schema=_QUOTES, orient="row")
