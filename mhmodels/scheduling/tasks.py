"""What every task shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import Asset, get_current_context
from airflow.sdk.exceptions import AirflowFailException

from mhmodels.errors import Refusal
from mhmodels.interrupts import watching
from mhmodels.settings import read_settings
from mhmodels.weeks import monday_of

if TYPE_CHECKING:
    from mhmodels.warehouse.connection import Warehouse

GPU_QUEUE = "gpu"  # the local executor ignores queues
LOADED = Asset("mhmodels_extract_loaded")
_ALERT = """
<p>Task <b>{{ ti.task_id }}</b> of <b>{{ ti.dag_id }}</b> failed, in run {{ ti.run_id }}.</p>
<p>Its <a href="{{ ti.log_url }}">log</a> has the cause. Run <code>mhmodels status</code>, and look up
{{ ti.dag_id }}.{{ ti.task_id }} in the runbook.</p>
"""


def report(folder: str) -> Asset:
    """A task's outlet, by which Airflow's UI shows where in the home its results are."""
    return Asset(f"mhmodels_{folder}", (read_settings().home / folder).as_uri())


def _alert(context: Any) -> None:
    """It names the task and leaves out the error, so that mail carries nothing from the data."""
    from airflow.providers.smtp.notifications.smtp import SmtpNotifier

    if to := read_settings().alert_to:
        subject = "mhmodels: {{ ti.dag_id }}.{{ ti.task_id }} failed"
        SmtpNotifier(to=to, subject=subject, html_content=_ALERT)(context)


DEFAULTS: dict[str, Any] = {
    "retries": 2,
    "retry_delay": timedelta(minutes=5),
    "execution_timeout": timedelta(hours=2),
    "on_failure_callback": _alert,
}


@contextmanager
def step() -> Iterator[Warehouse]:
    """A refusal would only be refused again, so it is not retried. No error reaches the log with a row in it."""
    from mhmodels.failures import explain
    from mhmodels.warehouse.connection import open_warehouse

    try:
        warehouse = open_warehouse(read_settings())
    except Refusal as refusal:  # a database that is down may be back for the retry
        raise RuntimeError(str(refusal)) from None
    try:
        with watching():
            yield warehouse
    except Refusal as refusal:
        raise AirflowFailException(str(refusal)) from None
    except Exception as error:
        raise RuntimeError(explain(error)) from None


def only_fills_gaps() -> bool:
    """Whether a load woke this run, or it is a backfill. Such a run loads nothing, and replaces no list."""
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
