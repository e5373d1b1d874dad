"""A week's scores, lists and reasons, ready to publish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.features.catalogue import Catalogue, features
from mhmodels.features.read import read_task_week
from mhmodels.features.tasks.definition import Task
from mhmodels.lists import team_lists
from mhmodels.lists.explanations import notes_raised, read_quotes, read_trends
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.reasons import main_reasons
from mhmodels.lists.sections import named_patients
from mhmodels.models.catalogue import CRISIS_MODELS, parse_names
from mhmodels.models.crisis import evidence
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.notes import HISTORY_WEEKS
from mhmodels.models.encode import known_encoder
from mhmodels.models.training.inputs import read_model_notes, to_rows
from mhmodels.models.training.stored_models import open_model
from mhmodels.store import Build, Connection, ModelVersion, Registry, Warehouse

_EXPLAINED_AT_ONCE = 10_000
_MAX_QUOTED = 10_000  # the highest risks, beside the listed: a list must not wait long for its quotes
LoadedModels = Mapping[str, tuple[ModelVersion, CalibratedModel]]  # by version


@dataclass(frozen=True)
class WeekInputs:
    monday: date
    patient_ids: pl.Series
    rows: Dataset
    notes_not_encoded: int | None  # none if no model reads vectors


def read_scored_week(
    warehouse: Warehouse, connection: Connection, build: Build, task: Task, monday: date, chosen: LoadedModels
) -> WeekInputs:
    models = [calibrated.model for _, calibrated in chosen.values()]
    names = list(dict.fromkeys(name for model in models for name in model.features))
    frame = read_task_week(warehouse, build, task, monday)
    frame = frame if warehouse.settings.score_opted_out else frame.filter(~pl.col("opted_out"))
    rows, waiting = to_rows(frame, names), None
    vectors, text = any(model.reads_vectors for model in models), any(model.reads_text for model in models)
    if vectors or text:
        text |= warehouse.settings.quote_notes
        encoder = known_encoder(warehouse) if vectors else None
        notes = read_model_notes(connection, encoder, monday, with_text=text, recent_weeks=HISTORY_WEEKS)
        rows = replace(rows, notes=notes)
        waiting = int(notes.is_waiting(rows.patients, rows.weeks).sum()) if vectors else None
    return WeekInputs(monday, frame["patient_id"], rows, waiting)


def score_rows(week: WeekInputs, champion: ModelVersion, chosen: LoadedModels) -> pl.DataFrame:
    return pl.concat(
        team_lists.ranked(week.patient_ids, pl.Series(model.probabilities(week.rows))).with_columns(
            model=pl.lit(version.model), model_version=pl.lit(model_version), is_champion=version == champion
        )
        for model_version, (version, model) in chosen.items()
    )


def week_tables(
    warehouse: Warehouse,
    context: PatientContext,
    build: Build,
    task: Task,
    week: WeekInputs,
    champion: ModelVersion,
    chosen: LoadedModels,
) -> dict[str, pl.DataFrame]:
    connection, rules = context.connection, context.rules
    not_scored = team_lists.not_scored(connection, task.rules.cohort, week.monday, warehouse.settings.score_opted_out)
    if not len(week.rows):
        counts = not_scored["reason"].value_counts(sort=True).iter_rows()
        why = ", ".join(f"{count:,} {reason}" for reason, count in counts)
        raise Refusal(f"Nobody is scored in week {week.monday}: {why or 'it is before the first record'}.")
    scores = score_rows(week, champion, chosen)
    ranks = scores.filter("is_champion")
    crisis_list = team_lists.team_lists(connection, week.monday, ranks, context.caseloads, rules)
    if crisis_list.is_empty():
        raise Refusal(
            f"Nobody can be listed in week {week.monday}: every scored patient has a died_at since that Monday. "
            "Check that column of the extract."
        )
    keys, (_, model) = context.patients.join(crisis_list, on="patient_id", how="semi"), chosen[champion.model_version]
    trends = read_trends(warehouse, connection, model, keys["patient_key"], week.monday)
    others = ranks.filter(pl.col("rank") <= (0 if evidence.needs_encoder(model.model) else _MAX_QUOTED))
    to_quote = pl.concat([keys["patient_id"], others["patient_id"]])
    reasons, quotes = _explained(warehouse, connection, features(build.declared), model, week, to_quote)
    return {
        "scores": scores,
        "crisis_list": crisis_list,
        "reasons": reasons,
        "not_scored": not_scored,
        "caseloads": _caseloads(context, not_scored),
        "patients": named_patients(context, crisis_list, not_scored, ranks, trends),
        "trends": trends,
        "quotes": quotes,
    }


def _explained(
    warehouse: Warehouse,
    connection: Connection,
    catalogue: Catalogue,
    model: CalibratedModel,
    week: WeekInputs,
    to_quote: pl.Series,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every scored patient's reasons, and the quotes of some."""
    reasons, raised = [], np.zeros(len(week.rows), bool)
    for block in week.rows.blocks(_EXPLAINED_AT_ONCE):
        rows = week.rows.take(block)
        contributions = model.contributions(rows)
        reasons.append(main_reasons(catalogue, week.patient_ids[block], rows, model.model.explained, contributions))
        raised[block] = notes_raised(model, contributions)
    raised &= week.patient_ids.is_in(to_quote.implode()).to_numpy()
    quotes = read_quotes(warehouse, connection, model, week.rows.take(raised), week.patient_ids.filter(raised))
    return pl.concat(reasons), quotes


def _caseloads(context: PatientContext, not_scored: pl.DataFrame) -> pl.DataFrame:
    """The living with an open referral, and those with no team who are scored or in crisis."""
    referred = context.caseloads.join(not_scored.filter(reason="died"), on="patient_id", how="anti")
    others = context.list_teams.filter(~pl.col("has_referral")).join(
        not_scored.filter(pl.col("reason") != "in_crisis"), on="patient_id", how="anti"
    )
    return pl.concat(
        [referred.select("team", "patient_id", has_referral=True), others.select("team", "patient_id", "has_referral")]
    )


def open_models(
    warehouse: Warehouse, registry: Registry, build: Build, named: Sequence[str]
) -> tuple[ModelVersion, LoadedModels]:
    """The champion, and all the models to score with. Any other that was not named is skipped if it cannot load."""
    train = "mhmodels train" + f" --task {registry.task}" * (not registry.makes_lists)
    champion, in_use, chosen = registry.champion(), registry.in_use(), {}
    named = parse_names(named, [*CRISIS_MODELS, *in_use.keys() - CRISIS_MODELS.keys()])
    if champion is None:
        raise Refusal(f"No model has been trained yet. Run `{train}`.")
    if missing := [name for name in named if name not in in_use]:
        raise Refusal(f"{missing[0]} has not been trained. Run `{train} --models {','.join(missing)}`.")
    for name in sorted({champion.model, *(named or in_use)}):
        try:
            chosen[in_use[name].model_version] = (in_use[name], open_model(warehouse, build, in_use[name]))
        except Refusal as refusal:
            if named or name == champion.model:
                raise
            progress.warn(f"{name} is left out. {refusal}")
    return champion, chosen
