"""A week's scores, lists and reasons, ready to publish."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from mhmodels.crisis.calibrated import Calibrated
from mhmodels.crisis.notes import HISTORY_WEEKS
from mhmodels.crisis.rows import Rows
from mhmodels.errors import Refusal
from mhmodels.features.rows import read_week
from mhmodels.publish import lists
from mhmodels.publish.reasons import main_reasons
from mhmodels.registry.versions import Version
from mhmodels.steps.encode import known_encoder
from mhmodels.steps.model_rows import KEYS, read_model_notes, to_rows
from mhmodels.warehouse.connection import Connection, Warehouse

Chosen = Mapping[str, tuple[Version, Calibrated]]  # by version


@dataclass(frozen=True)
class Week:
    monday: date
    patient_ids: pl.Series
    rows: Rows
    notes_not_encoded: int | None  # none if no model reads vectors


def read_scored_week(warehouse: Warehouse, connection: Connection, monday: date, chosen: Chosen) -> Week:
    models = [calibrated.model for _, calibrated in chosen.values()]
    names = list(dict.fromkeys(name for model in models for name in model.features))
    frame = read_week(connection, monday, ["patient_id", "week", "opted_out", *KEYS, *names])
    frame = frame if warehouse.settings.score_opted_out else frame.filter(~pl.col("opted_out"))
    rows, waiting = to_rows([frame], names, frame.height), None
    vectors, text = any(model.reads_vectors for model in models), any(model.reads_text for model in models)
    if vectors or text:
        encoder = known_encoder(warehouse) if vectors else None
        notes = read_model_notes(connection, encoder, monday, with_text=text, recent_weeks=HISTORY_WEEKS)
        rows = replace(rows, notes=notes)
        waiting = int(notes.is_waiting(rows.patients, rows.weeks).sum()) if vectors else None
    return Week(monday, frame["patient_id"], rows, waiting)


def week_tables(
    warehouse: Warehouse, connection: Connection, week: Week, champion: Version, chosen: Chosen
) -> dict[str, pl.DataFrame]:
    not_scored = lists.not_scored(connection, week.monday, warehouse.settings.score_opted_out)
    if not len(week.rows):
        counts = not_scored["reason"].value_counts(sort=True).iter_rows()
        why = ", ".join(f"{count:,} {reason}" for reason, count in counts)
        raise Refusal(f"Nobody is scored in week {week.monday}: {why or 'it is before the first crisis on record'}.")
    scores = {
        model_version: lists.ranked(week.patient_ids, pl.Series(model.probabilities(week.rows))).with_columns(
            model=pl.lit(version.model), model_version=pl.lit(model_version), is_champion=version == champion
        )
        for model_version, (version, model) in chosen.items()
    }
    crisis_list = lists.team_lists(
        connection, week.monday, scores[champion.model_version], warehouse.settings.list_size
    )
    is_listed = week.patient_ids.is_in(crisis_list["patient_id"].implode())
    listed, (_, model) = week.rows.take(np.flatnonzero(is_listed)), chosen[champion.model_version]
    reasons = main_reasons(
        week.patient_ids.filter(is_listed).to_list(), listed, model.model.explained, model.contributions(listed)
    )
    return {
        "scores": pl.concat(scores.values()),
        "crisis_list": crisis_list,
        "reasons": reasons,
        "not_scored": not_scored,
    }
