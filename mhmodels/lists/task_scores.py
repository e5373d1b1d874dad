"""Publishes the scores of a task that does not make the lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.features.checks.check import check_build
from mhmodels.features.tasks.definition import Task
from mhmodels.lists.scoring import open_models, read_scored_week, score_rows
from mhmodels.store import Build, Connection, Registry, Warehouse


@dataclass(frozen=True)
class TaskScores:
    task: str
    week: date
    model_version: str
    patients_scored: int | None  # none if they were published already


def publish_task(
    warehouse: Warehouse,
    connection: Connection,
    build: Build,
    task: Task,
    week: date,
    named: Sequence[str],
    republish: str | None,
) -> TaskScores:
    """The caller is inside `current_build` for this week, and holds the publishing lock."""
    champion, chosen = open_models(warehouse, Registry(connection, task=task.name), build, named)
    own = "risk.task_scores where week = %s and task = %s"
    earlier = set(
        map(
            tuple, connection.rows(f"select distinct model_version, is_champion, load_id from {own}", [week, task.name])
        )
    )
    if {(name, name == champion.model_version, build.load_id) for name in chosen} <= earlier:
        return TaskScores(task.name, week, champion.model_version, None)
    if earlier and not republish:
        raise Refusal(
            f"Week {week} is already published for {task.name}, from other data or models. "
            "To replace it, and keep its rows in risk_archive, add --republish REASON."
        )
    if (verdict := check_build(warehouse, connection, build, week)).failed:
        raise Refusal(f"{verdict}\nNothing was published.")
    with progress.bar(f"Scoring week {week} for {task.name}"):
        inputs = read_scored_week(warehouse, connection, build, task, week, chosen)
        if not len(inputs.rows):
            raise Refusal(f"Nobody is in the cohort of {task.name} in week {week}.")
        scores = score_rows(inputs, champion, chosen)
        with connection.transaction():
            connection.execute(
                f"with old as (delete from {own} returning *) "
                "insert into risk_archive.task_scores select *, %s from old",
                [week, task.name, republish],
            )
            connection.write_frame(
                "risk.task_scores", scores.with_columns(week=week, task=pl.lit(task.name), load_id=build.load_id)
            )
    return TaskScores(task.name, week, champion.model_version, len(inputs.rows))
