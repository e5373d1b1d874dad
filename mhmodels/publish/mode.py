"""Shadow or live. In shadow, lists are made and judged, and teams get nothing."""

from mhmodels.warehouse.connection import Connection, execute, value


def is_live(connection: Connection) -> bool:
    return bool(value(connection, "select ops.is_live()"))


def switch(connection: Connection, *, live: bool, by: str, reason: str | None) -> None:
    execute(connection, "insert into ops.modes (is_live, changed_by, reason) values (%s, %s, %s)", [live, by, reason])


def release(connection: Connection, run_id: int) -> None:
    execute(connection, "insert into ops.released_runs values (%s) on conflict do nothing", [run_id])


def is_released(connection: Connection, run_id: int) -> bool:
    return bool(value(connection, "select %s in (select ops.released_run_ids())", [run_id]))
