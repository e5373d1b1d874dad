"""The record of loads and cut-offs."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import date
from typing import Any

from mhmodels.core import Refusal
from mhmodels.sources.contract import CRISES, DATED_TABLES, PATIENT_TABLE_NAMES
from mhmodels.sources.merging.rejects import keep_rejects
from mhmodels.sources.report import LoadReport
from mhmodels.store import Connection


def latest_load(connection: Connection) -> Any:
    query = "select load_id, as_of, is_simulated, fingerprint from ops.loads order by load_id desc limit 1"
    return next(iter(connection.rows(query)), None)


def was_loaded(connection: Connection, fingerprint: str) -> bool:
    return bool(connection.value("select exists (select from ops.loads where fingerprint = %s)", [fingerprint]))


def stored_cutoffs(connection: Connection) -> dict[str, date]:
    return dict(connection.rows("select table_name, as_of from ops.cutoffs order by table_name"))


def known_from(connection: Connection, as_of: date) -> dict[str, date]:
    """For each table that was loaded by then, the last cut-off before this one."""
    query = """
        select table_name, last.as_of
        from ops.cutoffs, (select max(as_of) as as_of from ops.loads where as_of < %s) as last
        where first_as_of <= last.as_of and table_name = any(%s)
    """
    return dict(connection.rows(query, [as_of, PATIENT_TABLE_NAMES]))


def history_starts(connection: Connection) -> date:
    """Weeks up to this day rest on a load that may have held only the latest version of each row."""
    return connection.value("select max(as_of) from ops.loads where starts_history")


def guess_cutoff(connection: Connection, today: date) -> date:
    latest = ", ".join(
        f"(select max({table.date}) from raw.{table.name} where {table.date} < %(today)s + 1)" for table in CRISES
    )
    guess: date | None = connection.value(f"select greatest({latest})::date + 1", {"today": today})
    if guess is None:
        raise Refusal("There is no past crisis event or admission to guess the cut-off from. State it with --as-of.")
    return min(guess, today)


def without_recorded_at(connection: Connection) -> list[str]:
    """The tables that have rows, none of which says when it was entered."""
    query = "select exists (select from raw.{0}) and not exists (select from raw.{0} where recorded_at is not null)"
    return [table.name for table in DATED_TABLES if connection.value(query.format(table.name))]


def record_load(
    connection: Connection,
    report: LoadReport,
    fingerprint: str,
    moved: Iterable[str],
    known_from: date | None,
    *,
    simulated: bool,
) -> LoadReport:
    """Returns the report with its load's id."""
    content = json.dumps({name: part for name, part in asdict(report).items() if name != "load_id"}, default=str)
    load_id = connection.insert(
        "ops.loads",
        "load_id",
        as_of=report.as_of,
        as_of_guessed=report.as_of_guessed,
        is_delta=report.is_delta,
        is_restatement=report.is_restatement,
        starts_history=not latest_load(connection) or (report.is_restatement and not report.is_delta),
        known_from=known_from,
        is_simulated=simulated,
        fingerprint=fingerprint,
        report=content,
    )
    connection.execute(
        """
        insert into ops.cutoffs (table_name, as_of, first_as_of, load_id) select unnest(%s), %s, %s, %s
        on conflict (table_name) do update set as_of = excluded.as_of, load_id = excluded.load_id,
            first_as_of = least(cutoffs.first_as_of, excluded.as_of)
        """,
        [sorted(moved), report.as_of, report.as_of, load_id],
    )
    for table in report.tables:
        if table.origin and table.rejected:
            keep_rejects(connection, load_id, table.table, table.origin)
    return replace(report, load_id=load_id)
