"""Each Monday at 08:00: fail, and so send an alert, if the week's list is not out."""

from airflow.sdk import dag, task

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.weeks import monday_of
from mhmodels.operations.airflow.tasks import DEFAULTS, cron, show, step, week_of_run


@dag(
    schedule=cron("0 8 * * MON"),
    catchup=False,
    default_args=DEFAULTS | {"retries": 0, "priority_weight": 100},
    doc_md=__doc__,
)
def list_deadline() -> None:
    @task
    def list_is_out() -> None:
        """Its log has `mhmodels status`."""
        from mhmodels.operations.status import is_published, status

        with step() as warehouse:
            show(describe(status(warehouse.settings)))
            if not is_published(warehouse, week := week_of_run() or monday_of(warehouse.settings.today())):
                raise Refusal(f"There is no list for week {week}.")

    list_is_out()


list_deadline()
