"""Each Monday: load the extract, build and check the features, and publish the week's lists.

A scheduled run is for its own Monday, and fails if the extract does not reach it. A manual run is for `week` or,
with none given, the last Monday that the data covers. So is a run that a load from the inbox wakes. That run, like a
backfill, leaves a published week alone, and fails if teams have a list that names a patient who has since died.
"""

from datetime import date
from pathlib import Path
from typing import Any

from airflow.sdk import AssetOrTimeSchedule, Param, dag, get_current_context, task

from mhmodels.cli.messages import describe
from mhmodels.operations.airflow.tasks import (
    DEFAULTS,
    GPU_QUEUE,
    LOADED,
    cron,
    has_gpu_worker,
    listed,
    only_fills_gaps,
    report,
    show,
    skip,
    step,
    week_of_run,
)


@dag(
    schedule=AssetOrTimeSchedule(timetable=cron("0 6 * * MON"), assets=LOADED),
    catchup=False,
    max_active_runs=1,
    default_args=DEFAULTS,
    doc_md=__doc__,
    params={
        "extract": Param(None, "The extract's folder. Default: MHMODELS_EXTRACT.", type=["null", "string"]),
        "week": Param(None, "A Monday.", type=["null", "string"], format="date"),
        "republish": Param(None, "Why a published week should be replaced.", type=["null", "string"]),
        "waive": Param(None, "Failed checks to accept for this week, with commas between.", type=["null", "string"]),
        "reason": Param(None, "Why the data is right despite them. risk.runs keeps it.", type=["null", "string"]),
    },
)
def weekly_list() -> None:
    @task
    def ingest() -> None:
        """Loads the run's extract, MHMODELS_EXTRACT, or else the inbox. The same files again change nothing."""
        from mhmodels.operations.inbox import load_inbox
        from mhmodels.sources.ingest import ingest

        with step() as warehouse:
            extract = get_current_context()["params"]["extract"] or warehouse.settings.extract
            if only_fills_gaps():
                show("Nothing is loaded in a backfill, or in a run that a load woke.")
            else:
                reports = [ingest(warehouse, Path(extract))] if extract else list(load_inbox(warehouse))
                show("\n\n".join(describe(report) for report in reports) or "No new extract was loaded from the inbox.")

    @task
    def fix_week() -> str:
        """Settles the week once, so that a retry of any later task keeps it."""
        from mhmodels.features.build import choose_week
        from mhmodels.operations.status import is_published, require_no_deaths_on_live_list
        from mhmodels.operations.weekly import update_caseloads

        with step() as warehouse:
            week = choose_week(warehouse, week_of_run())
            if is_done := only_fills_gaps() and is_published(warehouse, week):
                update_caseloads(warehouse)
                require_no_deaths_on_live_list(warehouse)
        if is_done:
            skip(f"Week {week} is published already, so the later tasks are skipped too.")
        return week.isoformat()

    @task
    def build(week: str) -> None:
        """Runs dbt."""
        from mhmodels.features.build import build

        with step() as warehouse:
            build(warehouse, date.fromisoformat(week))

    @task
    def check(week: str) -> None:
        """Stops the run if the data looks wrong. If it is right, trigger a run with `waive` and `reason`."""
        from mhmodels.features.checks.check import check

        with step() as warehouse:
            reason = get_current_context()["params"]["reason"] or ""
            show(describe(check(warehouse, date.fromisoformat(week), waive=listed("waive"), reason=reason)))

    @task
    def train_first_models() -> None:
        """Trains the baselines and the trees if no model is champion yet."""
        from mhmodels.operations.weekly import train_first_models

        with step() as warehouse:
            training = train_first_models(warehouse)
            show(describe(training) if training else "A model is champion already.")

    @task.branch
    def plan_encoding() -> list[str]:
        """Sends the week's notes to the GPU's queue only if some need encoding and a worker is there to do it."""
        from mhmodels.operations.weekly import encode_new_notes, has_notes_to_encode

        with step() as warehouse:
            if not has_notes_to_encode(warehouse):
                show("encode_new_notes is skipped: no model in use is waiting for notes' vectors.")
            elif has_gpu_worker():
                return ["encode_new_notes", "score"]
            else:
                encoded = encode_new_notes(warehouse)
                show(
                    f"No worker serves queue {GPU_QUEUE}, so encoding ran here. {describe(encoded) if encoded else ''}"
                )
        return ["score"]

    @task(queue=GPU_QUEUE)
    def encode_new_notes() -> None:
        """Encodes the week's notes, for the models in use that read their vectors."""
        from mhmodels.operations.weekly import encode_new_notes

        with step() as warehouse:
            encoded = encode_new_notes(warehouse)
            show(describe(encoded) if encoded else "No notes were encoded.")

    @task(trigger_rule="none_failed_min_one_success", outlets=[report("teams")])
    def score(week: str) -> int:
        """Publishes the week in one transaction, and returns its run_id."""
        from mhmodels.operations.weekly import score

        with step() as warehouse:
            published = score(
                warehouse, date.fromisoformat(week), republish=get_current_context()["params"]["republish"]
            )
            show(describe(published))
            return published.run_id

    week: Any = ingest() >> fix_week()
    plan = build(week) >> check(week) >> train_first_models() >> plan_encoding()
    [plan, plan >> encode_new_notes()] >> score(week)


weekly_list()
