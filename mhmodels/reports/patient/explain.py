"""One patient's page: why they have their score."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from scipy.special import logit

from mhmodels.core import Refusal
from mhmodels.core.weeks import WEEK
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.catalogue import features
from mhmodels.lists.explanations import TREND_WEEKS, read_explanations
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.places import UNASSIGNED, read_list_rules
from mhmodels.lists.reasons import by_topic, main_reasons
from mhmodels.lists.sections import NOT_SCORED
from mhmodels.models.training.stored_models import open_model
from mhmodels.reports.pages import patient_page, write_page
from mhmodels.reports.patient.charts import timeline_chart, waterfall
from mhmodels.reports.patient.timeline import LANES, timeline
from mhmodels.reports.teams.read import Patient, Quote, Reason, TrendWeek, from_row
from mhmodels.reports.week_info import read_week_info
from mhmodels.store import Connection, ModelVersion, Registry, Warehouse

_TIMELINE_WEEKS = 52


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
    week = choose_week(warehouse, week)
    with current_build(warehouse) as (connection, build):
        found, version = _find(connection, who.strip()), _model_of(connection, week)
        _require_scored(connection, found.patient_id, version.task, week, warehouse.settings.score_opted_out)
        model, context = (
            open_model(warehouse, build, version),
            PatientContext(connection, week, build.cutoff, read_list_rules(connection, warehouse.settings)),
        )
        explanations = read_explanations(
            warehouse, connection, model, pl.Series([found.patient_key]), week, _TIMELINE_WEEKS + 1
        )
        since = week - _TIMELINE_WEEKS * WEEK
        events = timeline(connection, found.patient_id, since, context.until)
        details = context.described(pl.DataFrame({"patient_id": [found.patient_id], "team": [UNASSIGNED]}))
        news = context.recent_crises.filter(patient_id=found.patient_id)["remark"]
        published = _published(connection, found.patient_id, week)
        about, names = read_week_info(connection, build, week, version.model_version), context.team_names

    catalogue = features(build.declared)
    explained, probability = model.model.explained, explanations.trends["probability"][-1]
    reasons = main_reasons(catalogue, [found.patient_id], explanations.rows, explained, explanations.contributions)
    patient = Patient(
        **details.drop("team").row(0, named=True),
        remark=next(iter(news), None),
        probability=probability,
        reasons=[Reason(each) for each in reasons["description"]],
        trend=[
            from_row(TrendWeek, row)
            for row in explanations.trends.to_dicts()
            if row["trend_week"] > week - TREND_WEEKS * WEEK
        ],
        quotes=[from_row(Quote, row) for row in explanations.quotes.to_dicts()],
    )
    page = out or patient_page(warehouse.settings.folder("patients"), found.patient_id)
    write_page(
        page,
        "patient.html",
        about=about,
        patient=patient,
        has_died=found.has_died,
        published=published,
        team_names=names,
        waterfall=waterfall(
            by_topic(catalogue, explanations.rows, 0, explained, explanations.contributions[0]), logit(probability)
        ),
        timeline=timeline_chart(events, list(LANES), explanations.trends, since, context.until),
    )
    return Explanation(week, patient, page)


def _find(connection: Connection, who: str) -> Any:
    found = connection.rows(
        """
        select distinct cohort.patient_id, patient_key,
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


def _require_scored(
    connection: Connection, patient_id: str, cohort: str | None, week: date, score_opted_out: bool
) -> None:
    reason = connection.value(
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
    if reason:
        raise Refusal(
            f"This patient is not scored in week {week}: {NOT_SCORED[reason]}."
            + " That does not mean that they are safe." * (reason != "died")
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
