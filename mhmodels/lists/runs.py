"""Publishes all of a week's tables in one transaction, so a reader sees either the old run or the new."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from mhmodels.core import counted
from mhmodels.sources.contract import PATIENT_TABLE_NAMES
from mhmodels.store import Connection, live_mode

HAS_DIED = "Has died"  # why a patient left a list
TABLES = ("scores", "crisis_list", "reasons", "not_scored", "caseloads")
_CARE_TABLES = ("patients", "trends", "quotes")  # record numbers and quotes, which are not archived


@dataclass(frozen=True)
class Run:
    """A row of `risk.runs`."""

    week: date
    load_id: int
    build_id: int
    data_as_of: date
    model: str
    model_version: str
    week_was_past: bool
    week_seen_by_model: bool
    is_simulated: bool
    fingerprint: str
    task: str
    tables_behind: str | None
    default_team: str | None = None
    waivers: str | None = None
    note: str | None = None
    patients_scored: int | None = None
    notes_not_encoded: int | None = None


@dataclass(frozen=True, kw_only=True)
class StoredRun(Run):
    run_id: int
    status: str
    run_at: datetime


def published(connection: Connection, week: date) -> StoredRun | None:
    return connection.first_as(StoredRun, "select * from risk.runs where week = %s and status = 'published'", [week])


def tables_behind(connection: Connection, week: date) -> str | None:
    """Each table whose data ends before the week, as TABLE=CUTOFF."""
    query = (
        "select string_agg(table_name || '=' || as_of, ' ') from ops.cutoffs where as_of < %s and table_name = any(%s)"
    )
    return connection.value(query, [week, PATIENT_TABLE_NAMES])


def record(connection: Connection, run: Run, status: str) -> int:
    return int(connection.insert("risk.runs", "run_id", status=status, **vars(run)))


def publish(connection: Connection, run: Run, tables: Mapping[str, pl.DataFrame]) -> int:
    """Write a run, and archive any rows that the week already has. The caller holds the lock and a transaction."""
    connection.execute(
        "update risk.runs set status = 'superseded' where week = %s and status = 'published'", [run.week]
    )
    run_id = record(connection, run, "published")
    if live_mode.is_live(connection):
        live_mode.release(connection, run_id)
    for table in TABLES:
        connection.execute(
            f"with old as (delete from risk.{table} where week = %s returning *) "
            f"insert into risk_archive.{table} select * from old",
            [run.week],
        )
        connection.write_frame(f"risk.{table}", tables[table].with_columns(week=run.week, run_id=run_id))
    for table in _CARE_TABLES:
        connection.execute(f"delete from care.{table} where week = %s", [run.week])
        connection.write_frame(f"care.{table}", tables[table].with_columns(week=run.week, run_id=run_id))
    # Otherwise the planner estimates one row for the new week, and chooses nested-loop joins.
    written = [*(f"risk.{table}" for table in TABLES), *(f"care.{table}" for table in _CARE_TABLES)]
    connection.execute("analyze " + ", ".join(f"{table} (week)" for table in written))
    return run_id


def withdraw_quotes(connection: Connection) -> None:
    """Delete quotes whose note has since been withdrawn, corrected or restricted."""
    connection.execute("""
        delete from care.quotes where (patient_id, text_hash::uuid) not in (
            select own.patient_id, notes.text_hash
            from raw.notes join derived.stg_patient_keys as keys using (patient_id)
            join derived.stg_patient_keys as own using (patient_key)
            where notes.text_hash in (select text_hash::uuid from care.quotes)
            group by 1, 2 having bool_and(restricted is not true)
        )
        """)


def newest(connection: Connection, until: date = date.max) -> StoredRun | None:
    query = "select * from risk.runs where status = 'published' and week <= %s order by week desc limit 1"
    return connection.first_as(StoredRun, query, [until])


def deaths_on_newest_list(connection: Connection) -> str | None:
    """A warning if any part of the teams' pages shows as living a patient whose death has been loaded since."""
    count = connection.value(
        """
        select count(distinct patient_id) from (
            select week, patient_id from risk.crisis_list
            union all
            select week, patient_id from care.patients where remark is distinct from %s
        ) as named
        where week = (select max(week) from risk.crisis_list) and patient_id in (select ops.dead_patient_ids())
        """,
        [HAS_DIED],
    )
    return f"The newest list names {counted(count, 'patient')} now known to have died." if count else None
