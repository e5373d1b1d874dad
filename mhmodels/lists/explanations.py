"""Listed patients' score trends and attributions, and the note sentences behind their latest score."""

import hashlib
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.core.weeks import WEEK, day_of
from mhmodels.features.read import read_chosen
from mhmodels.models.crisis import evidence
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import NOTE_WORDING
from mhmodels.models.encode import known_encoder
from mhmodels.models.text.sentences import as_quote
from mhmodels.models.training.inputs import read_model_notes, to_rows
from mhmodels.store import Connection, Warehouse

TREND_WEEKS = 8
_QUOTES = {
    "patient_id": pl.String,
    "written_on": pl.Date,
    "sentence": pl.String,
    "contribution": pl.Float64,
    "text_hash": pl.String,
}


@dataclass(frozen=True)
class Explanations:
    patient_ids: pl.Series
    rows: Dataset  # for this week only
    contributions: np.ndarray
    trends: pl.DataFrame
    quotes: pl.DataFrame


def read_explanations(
    warehouse: Warehouse,
    connection: Connection,
    model: CalibratedModel,
    keys: pl.Series,
    week: date,
    weeks: int = TREND_WEEKS,
) -> Explanations:
    """Explain patients' scores. This model rescores past weeks, so a first list has trends that outlast retraining."""
    reads, quoting = model.model, warehouse.settings.quote_notes
    mondays = pl.DataFrame({"week": [week - back * WEEK for back in range(weeks)]})
    frame = read_chosen(
        connection, keys.to_frame("patient_key").join(mondays, how="cross"), ["patient_id", *reads.features]
    )
    rows = to_rows(frame, reads.features)
    if NOTE_WORDING in reads.explained:
        encoder = known_encoder(warehouse) if reads.reads_vectors else None
        notes = read_model_notes(connection, encoder, week, with_text=reads.reads_text or quoting, patients=list(keys))
        rows = replace(rows, notes=notes)
    scored = frame.select("patient_id", "week", probability=model.probabilities(rows), in_crisis=False)
    in_crisis = connection.read_frame(
        """
        select patient_id, week, true as in_crisis from derived.cohort join derived.calendar on in_crisis @> week_number
        where patient_key = any(%s::integer[]) and week = any(%s)
        """,
        [list(keys), list(mondays["week"])],
    )
    trends = pl.concat([scored, in_crisis], how="diagonal").rename({"week": "trend_week"})

    is_own = frame["week"] == week
    patient_ids, rows = frame["patient_id"].filter(is_own), rows.take(is_own.to_numpy())
    contributions, quotes = model.contributions(rows), pl.DataFrame(schema=_QUOTES)
    if quoting and NOTE_WORDING in reads.explained:
        raised = contributions[:, reads.explained.index(NOTE_WORDING)] > 0
        quotes = _quotes(warehouse, connection, model, rows.take(raised), patient_ids.filter(raised))
    quotes = quotes.with_columns(position=pl.int_range(1, pl.len() + 1).over("patient_id"))
    return Explanations(patient_ids, rows, contributions, trends.sort("patient_id", "trend_week"), quotes)


def _quotes(
    warehouse: Warehouse, connection: Connection, model: CalibratedModel, rows: Dataset, patient_ids: pl.Series
) -> pl.DataFrame:
    notes, encode = rows.notes, None
    assert notes is not None and notes.texts is not None and notes.event_days is not None
    if len(rows) and evidence.needs_encoder(model.model):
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
