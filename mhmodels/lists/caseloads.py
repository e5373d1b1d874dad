"""Publishes the newest list's caseloads with every patient's latest details and timeline, for the web app to read."""

import polars as pl

from mhmodels.core import progress
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import monday_of
from mhmodels.lists import runs
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.places import read_list_rules
from mhmodels.lists.timeline import timelines_of
from mhmodels.store import Build, Connection

_WITH_SCORES = """
    insert into care.caseloads
    select details.team, details.patient_id,
        encode(substr(sha256(convert_to(secret || survivor_id, 'UTF8')), 1, 16), 'hex')::uuid, record_ids,
        record_number, display_name, care_coordinator, has_referral, other_teams, recent_crisis, on_ward_since,
        last_contact, next_contact, scores.probability, scores.rank, not_scored.reason,
        position, listed.is_new, weeks_on_list, earlier.probability, earlier.run_id
    from details join derived.stg_patient_keys using (patient_id) join ops.keys on purpose = 'links'
    left join raw.patients on patients.patient_id = survivor_id
    left join risk.not_scored on (not_scored.week, not_scored.patient_id) = (%(week)s, details.patient_id)
    left join risk.scores on (scores.week, scores.patient_id) = (%(week)s, details.patient_id) and scores.is_champion
    left join risk.crisis_list as listed
        on (listed.week, listed.team, listed.patient_id) = (%(week)s, details.team, scores.patient_id)
    left join risk.scores as earlier on earlier.week = %(week)s - 7 and earlier.is_champion
        and (earlier.patient_id, earlier.model_version) = (scores.patient_id, scores.model_version)
"""


def update_caseloads(connection: Connection, settings: Settings, build: Build) -> None:
    """Catch up with a later load in the newest list's week. The caller holds the publishing lock."""
    if not (run := runs.newest(connection)):
        return
    loaded = connection.value("select load_id from care.updates where run_id = %s", [run.run_id])
    if loaded is None or (loaded != build.load_id and run.week == monday_of(build.cutoff)):
        context = PatientContext(connection, run.week, build.cutoff, read_list_rules(connection, settings))
        with connection.transaction():
            write_caseloads(context, settings, run.run_id, build.load_id)
        progress.say(f"The web app has the stays, crises and contacts of load {build.load_id}.")


def write_caseloads(context: PatientContext, settings: Settings, run_id: int, load_id: int) -> None:
    """The caller has a transaction open. Patients and teams keep the ids that they were published under."""
    connection = context.connection
    published = connection.read_frame(
        """
        select caseloads.patient_id as published_id, caseloads.team as published_team, has_referral,
            survivor_id as patient_id, coalesce(teams.team, caseloads.team) as team
        from risk.caseloads join derived.stg_patient_keys using (patient_id)
        left join derived.stg_teams as teams on caseloads.team = teams.code
        where week = %s
        """,
        [context.week],
    )
    # The delivered page names those with no team who are in crisis, even if they are on no caseload.
    others = (
        context.list_teams.filter(~pl.col("has_referral"), ~pl.col("has_died"))
        .join(context.recent_crises, on="patient_id", how="semi")
        .join(published, on="patient_id", how="anti")
        .select("patient_id", "team", "has_referral", published_id="patient_id", published_team="team")
    )
    details = (
        context.described(pl.concat([published, others], how="diagonal"))
        .join(context.recent_crises.select("patient_id", recent_crisis="remark"), on="patient_id", how="left")
        .with_columns(patient_id="published_id", team="published_team")
        .drop("published_id", "published_team")
    )
    columns = ", ".join(details.columns)
    connection.execute(f"create temp table details on commit drop as select {columns} from care.caseloads limit 0")
    connection.write_frame("details", details)
    connection.execute(
        "analyze details; delete from care.caseloads; delete from care.timelines; delete from care.updates; "
        "delete from care.deaths; insert into care.deaths select distinct ops.dead_patient_ids()"
    )
    connection.execute(_WITH_SCORES, context.parameters)
    connection.execute(
        f"insert into care.timelines {timelines_of('select distinct patient_id from details')}",
        context.parameters,
    )
    connection.execute("analyze care.caseloads (team, patient_id, link, not_scored)")
    dates = {"records_until": context.until, "contacts_until": context.parameters["contacts_until"]}
    connection.insert(
        "care.updates", run_id=run_id, load_id=load_id, **dates, scores_opted_out=settings.score_opted_out
    )
