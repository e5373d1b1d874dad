"""Each Monday: load the extract, build and check the features, and publish the week's lists.

A scheduled run is for its own Monday, and fails if the extract does not reach it. A manual run is for `week` or,
with none given, the last Monday that the data covers. So is a run that a load from the inbox wakes. That run, like a
backfill, leaves a published week alone, and fails if teams have a list that names a patient who has since died.
"""

from datetime import date
from pathlib import Path

from airflow.sdk import AssetOrTimeSchedule, CronTriggerTimetable, Param, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from mhmodels.scheduling.tasks import DEFAULTS, GPU_QUEUE, LOADED, only_fills_gaps, report, step, week_of_run
from mhmodels.settings import read_settings


@dag(
    schedule=AssetOrTimeSchedule(
        timetable=CronTriggerTimetable("0 6 * * MON", timezone=read_settings().timezone.key), assets=LOADED
    ),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS,
    doc_md=__doc__,
    params={
        "extract": Param(None, "The extract's folder. Default: MHMODELS_EXTRACT.", type=["null", "string"]),
        "week": Param(None, "A Monday.", type=["null", "string"], format="date"),
        "republish": Param(None, "Why a published week should be replaced.", type=["null", "string"]),
    },
)
def weekly_list() -> None:
    @task
    def ingest() -> None:
        """Loads the run's extract, MHMODELS_EXTRACT, or else the inbox. The same files again change nothing."""
        from mhmodels.steps.loading.inbox import load_inbox
        from mhmodels.steps.loading.ingest import ingest

        with step() as warehouse:
            extract = get_current_context()["params"]["extract"] or warehouse.settings.extract
            if not only_fills_gaps():
                print(*([ingest(warehouse, Path(extract)).render()] if extract else load_inbox(warehouse)), sep="\n\n")

    @task
    def fix_week() -> str:
        """Settles the week once, so that a retry of any later task keeps it."""
        from mhmodels.steps.build import fix_week
        from mhmodels.steps.operating.status import is_published, require_no_deaths_on_live_list

        with step() as warehouse:
            week = fix_week(warehouse, week_of_run())
            if is_done := only_fills_gaps() and is_published(warehouse, week):
                require_no_deaths_on_live_list(warehouse)
        if is_done:
            raise AirflowSkipException(f"Week {week} is published already.")
        return week.isoformat()

    @task
    def build(week: str) -> None:
        """Runs dbt."""
        from mhmodels.steps.build import build

        with step() as warehouse:
            build(warehouse, date.fromisoformat(week))

    @task
    def check(week: str) -> None:
        """Stops the run if the data looks wrong. The log says what changed and what to do."""
        from mhmodels.steps.check import check

        with step() as warehouse:
            print(check(warehouse, date.fromisoformat(week)).render())

    @task
    def train_first_models() -> None:
        """Trains the baselines and the trees if no model is champion yet."""
        from mhmodels.steps.weekly import train_first_models

        with step() as warehouse:
            training = train_first_models(warehouse)
            print(training.render() if training else "A model is champion already.")

    @task(queue=GPU_QUEUE)
    def encode_new_notes() -> None:
        """Encodes the week's notes, if a model in use reads their vectors."""
        from mhmodels.steps.weekly import encode_new_notes

        with step() as warehouse:
            encoded = encode_new_notes(warehouse)
            print(encoded.render() if encoded else "No notes were encoded.")

    @task(outlets=[report("teams")])
    def score(week: str) -> int:
        """Publishes the week in one transaction, and returns its run_id."""
        from mhmodels.steps.scoring.score import score

        with step() as warehouse:
            published = score(
                warehouse, date.fromisoformat(week), republish=get_current_context()["params"]["republish"]
            )
            print(published.render())
            return published.run_id

    week = fix_week()
    ingest() >> week
    build(week) >> check(week) >> train_first_models() >> encode_new_notes() >> score(week)  # type: ignore[arg-type]


weekly_list()
