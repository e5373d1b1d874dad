"""What Airflow's tasks record in our own database, so that `status` sees them wherever Airflow runs."""

from datetime import timedelta
from typing import Any

from mhmodels.store import Connection

MAX_SILENCE = timedelta(minutes=30)


def beat(connection: Connection, *, stopped: bool = False) -> None:
    connection.execute(
        """
        insert into ops.heartbeat (seen_at, was_stopped) values (now(), %s)
        on conflict (is_only_row) do update set seen_at = now(), was_stopped = excluded.was_stopped
        """,
        [stopped],
    )


def latest(connection: Connection) -> Any:
    """The last heartbeat's `seen_at`, `was_stopped` and `silence`, or None if no Airflow has used this database."""
    return next(iter(connection.rows("select *, now() - seen_at as silence from ops.heartbeat")), None)


def task_started(connection: Connection, dag_id: str, task_id: str, run_id: str) -> None:
    """Clear the recorded failures that a new run, or a new try of the task, supersedes."""
    connection.execute(
        "delete from ops.task_failures where dag_id = %s and (run_id != %s or task_id = %s)", [dag_id, run_id, task_id]
    )


def task_failed(connection: Connection, dag_id: str, task_id: str, run_id: str) -> None:
    connection.execute(
        """
        insert into ops.task_failures (dag_id, task_id, run_id) values (%s, %s, %s)
        on conflict (dag_id, task_id) do update set run_id = excluded.run_id, failed_at = now()
        """,
        [dag_id, task_id, run_id],
    )


def failures(connection: Connection) -> list[Any]:
    return connection.rows("select * from ops.task_failures order by failed_at")
