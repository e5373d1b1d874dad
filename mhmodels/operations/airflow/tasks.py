"""Helpers and defaults that every Airflow task shares."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from airflow.sdk import Asset, CronTriggerTimetable, Param, get_current_context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from mhmodels.core import Refusal
from mhmodels.core.interrupts import watch_signals
from mhmodels.core.settings import read_settings
from mhmodels.core.weeks import monday_of

if TYPE_CHECKING:
    from mhmodels.store import Warehouse

GPU_QUEUE = "gpu"  # the local executor ignores queues
LOADED = Asset("mhmodels_extract_loaded")
_MAX_NOTE_LENGTH = 1000  # of a run, in Airflow's database
_log = logging.getLogger("airflow.task")


def cron(expression: str) -> CronTriggerTimetable:
    """In the trust's time zone. By default Airflow would give a new DAG a run that fell due days before."""
    return CronTriggerTimetable(expression, timezone=read_settings().timezone.key, run_immediately=timedelta(minutes=5))


def report(folder: str) -> Asset:
    """A task's outlet, by which Airflow's UI shows where in the home its results are."""
    return Asset(f"mhmodels_{folder}", (read_settings().home / folder).as_uri())


def models_param(default: str | None, names: Collection[str], description: str) -> Param:
    """A DAG parameter of model names, which the trigger form validates. The form sends an empty box as null."""
    spellings = ("".join("[_-]" if each == "_" else f"[{each}{each.upper()}]" for each in name) for name in names)
    name = rf"\s*({'|'.join(spellings)})?\s*"
    about = f"{description} Names with commas between, of: {', '.join(names)}."
    return Param(default, about, type=["null", "string"], pattern=f"^{name}(,{name})*$")


def listed(param: str) -> list[str]:
    """The items of a comma-separated parameter."""
    return [each.strip() for each in (get_current_context()["params"][param] or "").split(",") if each.strip()]


def record_failure(context: Any) -> None:
    from mhmodels.operations import heartbeat
    from mhmodels.store import open_warehouse

    if not _is_for_a_past_week(context):
        with open_warehouse(read_settings()).connect() as connection:
            heartbeat.task_failed(connection, context["ti"].dag_id, context["ti"].task_id, context["ti"].run_id)


def _alert(context: Any) -> None:
    """Mail an alert that names the failed task. It leaves out the error, so that mail carries nothing from the data."""
    from mhmodels.operations import alerts
    from mhmodels.operations.airflow import mail
    from mhmodels.store import open_warehouse

    settings, task = read_settings(), context["ti"]
    name = f"{task.dag_id}.{task.task_id}"
    alert = alerts.Alert(
        f"{name} {task.run_id} {task.map_index} {task.try_number}",
        f"{name} failed",
        f"Task {task.task_id} of {task.dag_id} failed, in run {task.run_id}.\nIts log has the cause: {task.log_url}\n"
        f"Run `mhmodels status`, and look up {name} in the runbook.",
    )
    try:
        with (warehouse := open_warehouse(settings)).connect() as connection:
            alerts.queue(connection, settings, alert)
    except Exception:  # the database may be what failed
        if settings.alert_to:
            mail.send(settings.alert_to, alert)
    else:
        send_alerts(warehouse)


def send_alerts(warehouse: Warehouse) -> int:
    from mhmodels.operations import alerts
    from mhmodels.operations.airflow import mail

    with warehouse.connect() as connection:
        to = warehouse.settings.alert_to
        return alerts.send_waiting(connection, partial(mail.send, to)) if to else 0


DEFAULTS: dict[str, Any] = {
    "retries": 2,
    "retry_delay": timedelta(minutes=5),
    "execution_timeout": timedelta(hours=2),
    "on_failure_callback": [record_failure, _alert],
}


@contextmanager
def step(*, heartbeat: bool = False) -> Iterator[Warehouse]:
    """Open the warehouse for a task, and translate its errors so that no row of data reaches the log.

    A refusal would only recur, so it is not retried. `heartbeat` is for a task that runs every few minutes, whose
    silence then means that Airflow has stopped.
    """
    from mhmodels.core import progress
    from mhmodels.core.failures import explain
    from mhmodels.store import open_warehouse

    try:
        warehouse = open_warehouse(read_settings())
    except Refusal as refusal:  # a database that is down may be back for the retry
        raise RuntimeError(str(refusal)) from None
    try:
        with watch_signals(), progress.logged_to(_log):
            _record_start(warehouse, heartbeat)
            yield warehouse
    except AirflowSkipException:
        raise
    except Refusal as refusal:
        _add_to_note(f"Failed. {refusal}")
        raise AirflowFailException(str(refusal)) from None
    except Exception as error:
        raise RuntimeError(explain(error)) from None


def _record_start(warehouse: Warehouse, is_heartbeat: bool) -> None:
    from mhmodels.operations import heartbeat

    context = get_current_context()
    with warehouse.connect() as connection:
        if is_heartbeat and context["dag_run"].run_type == "scheduled":
            heartbeat.beat(connection)
        if not _is_for_a_past_week(context):
            heartbeat.task_started(connection, context["ti"].dag_id, context["ti"].task_id, context["ti"].run_id)


def _is_for_a_past_week(context: Any) -> bool:
    week = context["params"].get("week")
    return context["dag_run"].run_type == "backfill" or bool(week and week < str(monday_of(read_settings().today())))


def show(result: str) -> None:
    """Puts a task's result in its log, and in the run's note, which Airflow shows on the run's page."""
    _log.info("%s", result)
    _add_to_note(result)


def skip(reason: str) -> NoReturn:
    show(f"Skipped. {reason}")
    raise AirflowSkipException(reason)


def _add_to_note(text: str) -> None:
    """Add a task's result to the run's note. Tasks cannot read the note, so it is rebuilt from each XCom `result`."""
    task = (context := get_current_context())["ti"]
    task.xcom_push("result", text[: _MAX_NOTE_LENGTH - 100].replace("```", ""))
    results = {name: task.xcom_pull(name, key="result") for name in context["dag"].task_ids}
    entries = [f"**{name}**\n```\n{result}\n```" for name, result in results.items() if isinstance(result, str)]
    while len("\n\n".join(entries)) > _MAX_NOTE_LENGTH:
        del entries[0]
    task.update_dagrun_note("\n\n".join(entries))


def has_gpu_worker() -> bool:
    """Whether a worker serves the GPU queue. Under Celery, a task on a queue with none fails after ten minutes."""
    from airflow.sdk.configuration import conf

    if "Celery" not in conf.get("core", "executor"):
        return True
    from airflow.providers.celery.executors.celery_executor_utils import app

    workers = app.control.inspect(timeout=5).active_queues() or {}
    return any(queue["name"] == GPU_QUEUE for queues in workers.values() for queue in queues)


def only_fills_gaps() -> bool:
    """Whether a load triggered this run, or it is a backfill. Such a run loads nothing, and replaces no list."""
    return get_current_context()["dag_run"].run_type in ("asset_triggered", "backfill")


def week_of_run() -> date | None:
    """The week that was asked for or, for a scheduled or backfilled run, its own. Otherwise none: the data decides."""
    context = get_current_context()
    if asked := context["params"].get("week"):
        return date.fromisoformat(asked)
    run = context["dag_run"]
    if run.run_type in ("scheduled", "backfill"):
        return monday_of((run.logical_date or run.run_after).astimezone(read_settings().timezone).date())
    return None
