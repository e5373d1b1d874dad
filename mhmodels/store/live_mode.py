"""Shadow mode and live mode. In shadow mode, lists are made and evaluated, and teams get nothing."""

from mhmodels.store.connection import Connection


def is_live(connection: Connection) -> bool:
    return bool(connection.value("select ops.is_live()"))


def switch(connection: Connection, *, live: bool, by: str, reason: str | None) -> None:
    connection.execute("insert into ops.modes (is_live, changed_by, reason) values (%s, %s, %s)", [live, by, reason])


def release(connection: Connection, run_id: int) -> None:
    """Lets teams see a run, unless it was withdrawn.

    A past week that is published after a succession has both teams' patients under one code, so it is held back too.
    """
    connection.execute(
        """
        insert into ops.released_runs
        select run_id from risk.runs
        where run_id = %s and run_id not in (select run_id from ops.withdrawn_runs) and not exists (
            select from ops.successions where first_week > week
        )
        on conflict do nothing
        """,
        [run_id],
    )


def withdraw(connection: Connection, run_id: int) -> None:
    """Takes a released run back from the teams, for good."""
    connection.execute(
        "with taken as (delete from ops.released_runs where run_id = %s returning run_id) "
        "insert into ops.withdrawn_runs (run_id) table taken",
        [run_id],
    )


def is_withdrawn(connection: Connection, run_id: int) -> bool:
    return bool(connection.value("select true from ops.withdrawn_runs where run_id = %s", [run_id]))


def is_released(connection: Connection, run_id: int) -> bool:
    return bool(connection.value("select %s in (select ops.released_run_ids())", [run_id]))
