"""Rejects wait in a temporary table, with the key that lets a stored row stay. Only their place and cause are kept."""

from datetime import date

from mhmodels.sources.readers.table import LINES_PER_FILE, Origin
from mhmodels.sources.report import Reject
from mhmodels.store import Connection

_FILE, _LINE = f"(%(files)s)[line / {LINES_PER_FILE} + 1] as file", f"line %% {LINES_PER_FILE}"


def start_rejects(connection: Connection) -> None:
    connection.execute("""
        create temp table rejects (
            table_name text, line bigint, column_name text, cause text, set_aside boolean,
            key text collate "C", day date
        ) on commit drop
        """)


def count_rejected(connection: Connection, table: str, days: tuple[date, date] | None = None) -> int:
    """Rows with at least one reject: all, or those dated from the first day to before the second."""
    within = "and day >= %s and day < %s" if days else ""
    query = f"select count(distinct line) from rejects where table_name = %s {within}"
    return int(connection.value(query, [table, *(days or ())]))


def summarise_rejects(connection: Connection, table: str, origin: Origin) -> list[Reject]:
    query = f"""
        select {_FILE}, column_name, cause, set_aside, count(*), (array_agg({_LINE} order by line))[:5] as lines
        from rejects where table_name = %(table)s group by 1, 2, 3, 4 order by 5 desc, 6, 2
    """
    return [Reject(*row) for row in connection.rows(query, {"table": table, "files": list(origin.files)})]


def keep_rejects(connection: Connection, load_id: int, table: str, origin: Origin) -> None:
    connection.execute(
        f"""
        insert into ops.rejects (load_id, file, line, column_name, cause, set_aside)
        select %(load)s, {_FILE}, {_LINE}, column_name, cause, set_aside from rejects where table_name = %(table)s
        order by line, column_name
        """,
        {"load": load_id, "table": table, "files": list(origin.files)},
    )
