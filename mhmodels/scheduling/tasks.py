"""What every task shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import get_current_context
from airflow.sdk.exceptions import AirflowFailException

from mhmodels.errors import Refusal
from mhmodels.settings import read_settings
from mhmodels.weeks import monday_of

if TYPE_CHECKING:
    from mhmodels.warehouse.connection import Warehouse

GPU_QUEUE = "gpu"  # the local executor ignores queues
DEFAULTS: dict[str, Any] = {"retries": 2, "retry_delay": timedelta(minutes=5), "execution_timeout": timedelta(hours=2)}


@contextmanager
def step() -> Iterator["Warehouse"]:
    """A refusal would only be refused again, so it is not retried. No error reaches the log with a row in it."""
    from mhmodels.failures import explain
    from mhmodels.warehouse.connection import open_warehouse

    try:
        warehouse = open_warehouse(read_settings())
    except Refusal as refusal:  # a database that is down may be back for the retry
        raise RuntimeError(str(refusal)) from None
    try:
        yield warehouse
    except Refusal as refusal:
        raise AirflowFailException(str(refusal)) from None
    except Exception as error:
        raise RuntimeError(explain(error)) from None


def week_of_run() -> date | None:
    """The week that was asked for or, for a scheduled or backfilled run, its own. Otherwise none: the data decides."""
    context = get_current_context()
    if asked := context["params"].get("week"):
        return date.fromisoformat(asked)
    run = context["dag_run"]
    if run.run_type in ("scheduled", "backfill"):
        return monday_of((run.logical_date or run.run_after).astimezone(read_settings().timezone).date())
    return None
