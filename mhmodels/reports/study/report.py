"""The study's tables and report, from its stored predictions."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.features.tasks.definition import open_task
from mhmodels.reports.pages import write_page
from mhmodels.reports.small_counts import has_enough_crises
from mhmodels.reports.study import store
from mhmodels.reports.study.accuracy import accuracy_tables
from mhmodels.reports.study.note_cohorts import note_cohort_table
from mhmodels.reports.study.page import study_body
from mhmodels.reports.study.store import Study
from mhmodels.reports.study.subgroups import subgroup_table
from mhmodels.store import Connection, Lock, Registry, Warehouse

_TABLES = (
    *("cohort_flow", "cohort", "accuracy", "weekly", "comparisons"),
    *("note_cohorts", "subgroups", "calibration", "decision_curves", "importance"),
)


@dataclass(frozen=True)
class Evaluation:
    study: Study
    accuracy: pl.DataFrame
    page: Path


def write_report(warehouse: Warehouse, out: Path | None = None, task: str | None = None) -> Evaluation:
    with warehouse.connect() as connection, connection.advisory_lock(Lock.STUDY):
        study = store.latest_study(connection)
        if study is None:
            raise Refusal("No study is stored. Run `mhmodels evaluate` without --stored.")
        studied = study.card["task"]["name"]
        if task and open_task(warehouse, task).name != studied:
            raise Refusal(f"The stored study is of the task {studied}. Run `mhmodels evaluate` without --stored.")
        champion = Registry(connection, task=studied).champion()
        _write_tables(connection, study)
        tables = {name: store.read_table(connection, study.study_id, name) for name in _TABLES}
        contributions = connection.read_frame("select * from study.contributions order by number")
        with progress.bar("Drawing the report"):
            body = study_body(study, tables, contributions, champion.model if champion else None)
        connection.execute("delete from study.pages; insert into study.pages values (%s, %s)", [study.study_id, body])
    page = out or warehouse.settings.folder("reports") / f"study-{study.study_id}.html"
    write_page(page, "study_file.html", title=f"Task {studied}: study {study.study_id}", body=body)
    return Evaluation(study, tables["accuracy"], page)


def _write_tables(connection: Connection, study: Study) -> None:
    models = study.card["models"]
    with progress.bar("Reading the predictions"):
        rows, not_scored = store.read_predictions(connection, models)
    if not models or not has_enough_crises(rows):
        return
    tables = accuracy_tables(rows, models, study.card["best"])
    subgroups = subgroup_table(rows, not_scored, models, study.card["task"]["horizon_days"] // 7)
    tables |= {"note_cohorts": note_cohort_table(rows, models), "subgroups": subgroups}
    with connection.transaction(), progress.bar("Resampling patients", len(tables)) as advance:
        for name, table in tables.items():
            store.write_table(connection, study.study_id, name, table)
            advance(1)
