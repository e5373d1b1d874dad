"""One patient's page: why they have their score."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from scipy.special import logit

from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.catalogue import Catalogue, features
from mhmodels.lists.explanations import notes_raised, read_quotes, read_trends, read_weeks
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.places import UNASSIGNED, read_list_rules
from mhmodels.lists.reasons import by_topic, main_reasons
from mhmodels.lists.sections import NOT_SCORED
from mhmodels.lists.timeline import TIMELINE_WEEKS, TREND_WEEKS, events_of, timelines_of
from mhmodels.models.crisis.calibration import CalibratedModel
from mhmodels.models.training.stored_models import open_model
from mhmodels.reports.pages import from_row, patient_page, write_page
from mhmodels.reports.patient.charts import waterfall
from mhmodels.reports.teams.read import Patient, Quote, Reason, TrendWeek
from mhmodels.reports.week_info import read_week_info, unpublished_week_info
from mhmodels.store import Connection, ModelVersion, Registry, Warehouse


@dataclass(frozen=True)
class Explanation:
    week: date
    patient: Patient
    page: Path


@dataclass(frozen=True)
class PublishedScore:
    probability: float
    rank: int
    team: str | None
    position: int | None
    remark: str | None


def explain(warehouse: Warehouse, who: str, week: date | None = None, out: Path | None = None) -> Explanation:
    week, settings = choose_week(warehouse, week), warehouse.settings
    with current_build(warehouse) as (connection, build):
        found, version = _find(connection, who.strip()), _model_of(connection, week)
        patient_id, keys = found.patient_id, pl.Series([found.patient_key])
        not_scored = _why_not_scored(connection, patient_id, version.task, week, settings.score_opted_out)
        if not_scored not in (None, "in_crisis"):
            raise Refusal(
                f"This patient is not scored in week {week}: {NOT_SCORED[not_scored]}."
                + " That does not mean that they are safe." * (not_scored != "died")
            )
        model = open_model(warehouse, build, version)
        context = PatientContext(connection, week, build.cutoff, read_list_rules(connection, settings), patient_id)
        trends = read_trends(warehouse, connection, model, keys, week, TIMELINE_WEEKS + 1)
        if found.opted_out and not settings.score_opted_out:
            trends = trends.filter("in_crisis")
        history, published = (
            [from_row(TrendWeek, row) for row in trends.to_dicts()],
            _published(connection, patient_id, week),
        )
        details = context.described(pl.DataFrame({"patient_id": [patient_id], "team": [UNASSIGNED]}))
        patient = Patient(
            **details.row(0, named=True),
            remark=None,
            recent_crisis=next(iter(context.recent_crises.filter(patient_id=patient_id)["remark"]), None),
            not_scored=not_scored,
            has_died=found.has_died,
            rank=published[0].rank if published else None,
            trend=[each for each in history if each.trend_week > week - TREND_WEEKS * WEEK],
        )
        chart = None
        if not not_scored:
            patient, chart = _with_reasons(warehouse, connection, features(build.declared), model, patient, keys, week)
        timeline = connection.rows(timelines_of("select %(only)s::text as patient_id"), context.parameters)
        about = read_week_info(connection, week) or unpublished_week_info(connection, build, week, version)
        names = context.team_names

    write_page(
        page := out or patient_page(settings.folder("patients"), patient_id),
        "patient.html",
        about=replace(about, data_as_of=build.cutoff),
        patient=patient,
        lists=[(names.get(each.team, each.team), each.position, each.remark) for each in published if each.team],
        teams=patient.other_teams,
        published_probability=published[0].probability if published else None,
        waterfall=chart,
        history=history,
        events=events_of(timeline),
        until=context.until,
    )
    return Explanation(week, patient, page)


def _with_reasons(
    warehouse: Warehouse,
    connection: Connection,
    catalogue: Catalogue,
    model: CalibratedModel,
    patient: Patient,
    keys: pl.Series,
    week: date,
) -> tuple[Patient, str]:
    """The patient with their chance, reasons and quotes, and their waterfall chart."""
    frame, rows = read_weeks(warehouse, connection, model, keys, [week])
    names, contributions, (probability,) = model.model.explained, model.contributions(rows), model.probabilities(rows)
    raised = notes_raised(model, contributions)
    quotes = read_quotes(warehouse, connection, model, rows.take(raised), frame["patient_id"].filter(raised))
    reasons = main_reasons(catalogue, frame["patient_id"], rows, names, contributions)
    explained = replace(
        patient,
        probability=float(probability),
        reasons=[Reason(each) for each in reasons["description"]],
        quotes=[from_row(Quote, row) for row in quotes.to_dicts()],
    )
    return explained, waterfall(by_topic(catalogue, rows, 0, names, contributions[0]), logit(probability))


def _find(connection: Connection, who: str) -> Any:
    found = connection.rows(
        """
        select distinct cohort.patient_id, patient_key, cohort.opted_out,
            cohort.patient_id in (select ops.dead_patient_ids()) as has_died
        from raw.patients join derived.stg_patient_keys using (patient_id) join derived.cohort using (patient_key)
        where %s in (patients.patient_id, display_id)
        """,
        [who],
    )
    if not found:
        raise Refusal("No patient has that patient_id or record number. Case and leading zeros count.")
    if len(found) > 1:
        raise Refusal(f"That is the patient_id or record number of {len(found)} patients. Give the other of the two.")
    return found[0]


def _model_of(connection: Connection, week: date) -> ModelVersion:
    """The model that made the week's lists or, if there are none, the champion."""
    used = connection.value("select model_version from risk.runs where week = %s and status = 'published'", [week])
    version = Registry(connection).version(used)
    if used and not version:
        raise Refusal(f"{used}, which made that week's lists, has been deleted. risk.reasons still has its reasons.")
    if version := version or Registry(connection).champion():
        return version
    raise Refusal("No model has been trained yet. Run `mhmodels train`.")


def _why_not_scored(
    connection: Connection, patient_id: str, cohort: str | None, week: date, score_opted_out: bool
) -> str | None:
    return connection.value(
        """
        select coalesce(
            (
                select reason from derived.not_scored
                where week = %(week)s and patient_id = %(patient)s and cohort = %(cohort)s
            ),
            case when %(week)s < (select min(week) from derived.calendar) then 'no_recent_record' end,
            (select 'opted_out' from derived.cohort where patient_id = %(patient)s and opted_out and not %(score)s)
        )
        """,
        {"week": week, "patient": patient_id, "cohort": cohort, "score": score_opted_out},
    )


def _published(connection: Connection, patient_id: str, week: date) -> list[PublishedScore]:
    """A row for each list that the patient is on, or one with no team. Empty if they have no published score."""
    return connection.rows_as(
        PublishedScore,
        """
        select scores.probability, rank, team, position, remark
        from risk.scores left join risk.crisis_list using (week, patient_id)
        left join (select * from care.patients where section = 'listed') as named using (week, patient_id, team)
        where week = %s and patient_id = %s and is_champion order by team
        """,
        [week, patient_id],
    )
