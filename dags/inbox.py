"""Every five minutes: load each extract whose manifest has arrived in the inbox. A load wakes `weekly_list`."""

from contextlib import suppress

from airflow.sdk import dag, task

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.operations.airflow.tasks import DEFAULTS, LOADED, cron, send_alerts, show, skip, step


@dag(
    schedule=cron("*/5 * * * *"),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS,
    doc_md=__doc__,
)
def inbox() -> None:
    @task(outlets=[LOADED])
    def load() -> None:
        """Loads as far as the first extract that is refused. Its log has each load's report."""
        from mhmodels.operations.inbox import load_inbox

        with step(heartbeat=True) as warehouse:
            reports = [describe(report) for report in load_inbox(warehouse)]
        if not reports:
            skip("No new extract was loaded.")
        show("\n\n".join(reports))

    @task(trigger_rule="none_failed", on_failure_callback=None)
    def check_refusals() -> None:
        """Fails while a refused extract holds up the inbox, with the cause. It alerts once for each."""
        from mhmodels.operations.inbox import require_no_refusal

        with step() as warehouse:
            try:
                require_no_refusal(warehouse)
            except Refusal:
                with suppress(Refusal):  # the DAG `alerts` tries again
                    send_alerts(warehouse)
                raise

    load() >> check_refusals()


inbox()
