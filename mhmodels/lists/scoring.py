"""A week's scores, lists and reasons, ready to publish."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from mhmodels.core import Refusal
from mhmodels.features.read import read_week
from mhmodels.lists import team_lists
from mhmodels.lists.explanations import read_explanations
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.reasons import main_reasons
from mhmodels.lists.sections import named_patients
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.notes import HISTORY_WEEKS
from mhmodels.models.encode import known_encoder
from mhmodels.models.training.inputs import read_model_notes, to_rows
from mhmodels.store import Build, Connection, ModelVersion, Warehouse

LoadedModels = Mapping[str, tuple[ModelVersion, CalibratedModel]]  # by version


@dataclass(frozen=True)
class WeekInputs:
    monday: date
    patient_ids: pl.Series
    rows: Dataset
    notes_not_encoded: int | None  # none if no model reads vectors


def read_scored_week(
    warehouse: Warehouse, connection: Connection, build: Build, monday: date, chosen: LoadedModels
) -> WeekInputs:
    models = [calibrated.model for _, calibrated in chosen.values()]
    names = list(dict.fromkeys(name for model in models for name in model.features))
    frame = read_week(warehouse, build, monday)
    frame = frame if warehouse.settings.score_opted_out else frame.filter(~pl.col("opted_out"))
    rows, waiting = to_rows(frame, names), None
    vectors, text = any(model.reads_vectors for model in models), any(model.reads_text for model in models)
    if vectors or text:
        encoder = known_encoder(warehouse) if vectors else None
        notes = read_model_notes(connection, encoder, monday, with_text=text, recent_weeks=HISTORY_WEEKS)
        rows = replace(rows, notes=notes)
        waiting = int(notes.is_waiting(rows.patients, rows.weeks).sum()) if vectors else None
    return WeekInputs(monday, frame["patient_id"], rows, waiting)


def week_tables(
    warehouse: Warehouse,
    connection: Connection,
    build: Build,
    week: WeekInputs,
    champion: ModelVersion,
    chosen: LoadedModels,
) -> dict[str, pl.DataFrame]:
    not_scored = team_lists.not_scored(connection, week.monday, warehouse.settings.score_opted_out)
    if not len(week.rows):
        counts = not_scored["reason"].value_counts(sort=True).iter_rows()
        why = ", ".join(f"{count:,} {reason}" for reason, count in counts)
        raise Refusal(f"Nobody is scored in week {week.monday}: {why or 'it is before the first crisis on record'}.")
    scores = {
        model_version: team_lists.ranked(week.patient_ids, pl.Series(model.probabilities(week.rows))).with_columns(
            model=pl.lit(version.model), model_version=pl.lit(model_version), is_champion=version == champion
        )
        for model_version, (version, model) in chosen.items()
    }
    context, ranks = PatientContext(connection, week.monday, build.cutoff), scores[champion.model_version]
    crisis_list = team_lists.team_lists(connection, week.monday, ranks, context.caseloads, warehouse.settings.list_size)
    if crisis_list.is_empty():
        raise Refusal(
            f"Nobody can be listed in week {week.monday}: every scored patient has a died_at since that Monday. "
            "Check that column of the extract."
        )
    keys, (_, model) = context.patients.join(crisis_list, on="patient_id", how="semi"), chosen[champion.model_version]
    explanations = read_explanations(warehouse, connection, model, keys["patient_key"], week.monday)
    died = not_scored.filter(reason="died")
    return {
        "scores": pl.concat(scores.values()),
        "crisis_list": crisis_list,
        "reasons": main_reasons(
            list(explanations.patient_ids), explanations.rows, model.model.explained, explanations.contributions
        ),
        "not_scored": not_scored,
        "caseloads": context.caseloads.join(died, on="patient_id", how="anti").select("team", "patient_id"),
        "patients": named_patients(context, crisis_list, not_scored, ranks, explanations.trends),
        "trends": explanations.trends,
        "quotes": explanations.quotes,
    }
