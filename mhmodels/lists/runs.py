"""Publishing a week: all of its tables in one transaction, so a reader sees the old week or the new, whole."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import polars as pl

from mhmodels.core import counted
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
    waivers: str | None = None
    note: str | None = None
    patients_scored: int | None = None
    notes_not_encoded: int | None = None


@dataclass(frozen=True)
class Published:
    run_id: int
    fingerprint: str
    notes_not_encoded: int | None
    model_versions: Collection[str]


def published(connection: Connection, week: date) -> Published | None:
    found = connection.rows(
        """
        select run_id, fingerprint, notes_not_encoded,
            array(select distinct model_version from risk.scores where week = %(week)s) as model_versions
        from risk.runs where week = %(week)s and status = 'published'
        """,
        {"week": week},
    )
    return Published(*found[0]) if found else None


def record(connection: Connection, run: Run, status: str) -> int:
    fields = asdict(run) | {"status": status}
    places = ", ".join(f"%({name})s" for name in fields)
    run_id: int = connection.value(
        f"insert into risk.runs ({', '.join(fields)}) values ({places}) returning run_id", fields
    )
    return run_id


def publish(connection: Connection, run: Run, tables: Mapping[str, pl.DataFrame]) -> int:
    """Any rows that the week already has go to the archive. The caller holds the publishing lock."""
    with connection.transaction():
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
        # Or the planner takes the new week for one row, and joins it to itself row by row.
        written = [*(f"risk.{table}" for table in TABLES), *(f"care.{table}" for table in _CARE_TABLES)]
        connection.execute("analyze " + ", ".join(f"{table} (week)" for table in written))
    return run_id


def withdraw_quotes(connection: Connection) -> None:
    """Those whose note has since been withdrawn, corrected or restricted."""
    connection.execute("""
        delete from care.quotes where (patient_id, text_hash::uuid) not in (
            select own.patient_id, notes.text_hash
            from raw.notes join derived.stg_patient_keys as keys using (patient_id)
            join derived.stg_patient_keys as own using (patient_key)
            where notes.text_hash in (select text_hash::uuid from care.quotes)
            group by 1, 2 having bool_and(restricted is not true)
        )
        """)


def newest(connection: Connection, until: date = date.max) -> Any:
    """The row of `risk.runs` for the latest published week, or None."""
    query = "select * from risk.runs where status = 'published' and week <= %s order by week desc limit 1"
    return next(iter(connection.rows(query, [until])), None)


def deaths_on_newest_list(connection: Connection) -> str | None:
    """What to say if any part of the teams' pages shows as living a patient whose death has been loaded since."""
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
