"""Every ten minutes: mail the warnings that no task's failure tells of, and any alert that is still unsent."""

from airflow.sdk import dag, task

from mhmodels.cli.messages import describe
from mhmodels.operations.airflow.tasks import DEFAULTS, cron, send_alerts, show, step


@dag(
    schedule=cron("*/10 * * * *"),
    catchup=False,
    max_active_runs=1,
    is_paused_upon_creation=False,
    default_args=DEFAULTS | {"retries": 0, "priority_weight": 100, "on_failure_callback": None},
    doc_md=__doc__,
)
def alerts() -> None:
    @task
    def send() -> None:
        """Its log has `mhmodels status`. It fails if the mail server does not take an alert."""
        from mhmodels.operations.status import queue_alerts, status

        with step(heartbeat=True) as warehouse:
            queue_alerts(warehouse, found := status(warehouse.settings))
            show(f"Alerts mailed: {send_alerts(warehouse)}.\n{describe(found)}")

    send()


alerts()
