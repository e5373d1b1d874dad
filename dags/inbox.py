"""Every five minutes: load each extract whose manifest has arrived in the inbox. A load wakes `weekly_list`."""

from airflow.sdk import CronTriggerTimetable, dag, task
from airflow.sdk.exceptions import AirflowSkipException

from mhmodels.scheduling.tasks import DEFAULTS, LOADED, step
from mhmodels.settings import read_settings


@dag(
    schedule=CronTriggerTimetable("*/5 * * * *", timezone=read_settings().timezone.key),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS,
    doc_md=__doc__,
)
def inbox() -> None:
    @task(outlets=[LOADED])
    def load() -> None:
        """Its log has each load's report, or why the extract was refused."""
        from mhmodels.steps.loading.inbox import load_inbox

        with step() as warehouse:
            reports = list(load_inbox(warehouse))
        if not reports:
            raise AirflowSkipException("Nothing to load.")
        print(*reports, sep="\n\n")

    load()


inbox()
