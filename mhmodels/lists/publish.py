"""Checks a week, scores it and publishes it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.features.checks.check import check_build
from mhmodels.features.tasks.definition import Task, open_task
from mhmodels.lists import runs
from mhmodels.lists.caseloads import write_caseloads
from mhmodels.lists.patient_context import PatientContext
from mhmodels.lists.places import ListRules, read_list_rules
from mhmodels.lists.runs import Run
from mhmodels.lists.scoring import open_models, read_scored_week, week_tables
from mhmodels.lists.task_scores import TaskScores
from mhmodels.store import Build, Connection, ModelVersion, Registry, Warehouse, live_mode


@dataclass(frozen=True)
class Publication:
    week: date
    run_id: int
    run: Run | None = None  # none if the week was published already
    is_withdrawn: bool = False
    listed: int = 0
    lists: int = 0
    not_scored: int = 0
    folders: Sequence[Path] = ()  # that hold the teams' files
    beside: Sequence[TaskScores] = ()


def publish_week(
    warehouse: Warehouse, connection: Connection, build: Build, week: date, named: Sequence[str], republish: str | None
) -> Publication:
    task, rules = open_task(warehouse), read_list_rules(connection, warehouse.settings)
    champion, chosen = open_models(warehouse, Registry(connection), build, named)
    run = _describe_run(connection, warehouse.settings, build, task, rules, week, champion)
    earlier = runs.published(connection, week)
    scored_by = connection.value("select array(select distinct model_version from risk.scores where week = %s)", [week])
    is_same = earlier and earlier.fingerprint == run.fingerprint and set(chosen) <= set(scored_by)
    if earlier and not is_same and not republish:
        deaths = runs.deaths_on_newest_list(connection)
        raise Refusal(
            f"Week {week} is already published, as run {earlier.run_id}, from other data, models or settings. "
            "To replace it, and keep its rows in risk_archive, add --republish REASON."
            + (f" {deaths}" if deaths else "")
        )
    read = cache(lambda: read_scored_week(warehouse, connection, build, task, week, chosen))
    if earlier and is_same:
        # A withdrawal, or newly encoded notes, allows republishing, but must not make a plain retry fail.
        is_withdrawn = live_mode.is_withdrawn(connection, earlier.run_id)
        if not (republish and (is_withdrawn or read().notes_not_encoded != earlier.notes_not_encoded)):
            return Publication(week, earlier.run_id, is_withdrawn=is_withdrawn)
    if build.as_of_guessed and live_mode.is_live(connection):
        raise Refusal("Live mode is on, and the data's cut-off was guessed. Load it again with --as-of.")
    verdict = check_build(warehouse, connection, build, week)
    run = replace(run, waivers="; ".join(verdict.waived) or None, note=republish if earlier else None)
    if verdict.failed:
        runs.record(connection, replace(run, note=f"Failed checks: {', '.join(verdict.failed)}"), "failed")
        raise Refusal(f"{verdict}\nNothing was published.")
    with progress.bar(f"Scoring week {week}"):
        context = PatientContext(connection, week, build.cutoff, rules)
        tables = week_tables(warehouse, context, build, task, read(), champion, chosen)
        run = replace(run, patients_scored=len(read().rows), notes_not_encoded=read().notes_not_encoded)
        with connection.transaction():
            run_id = runs.publish(connection, run, tables)
            if (newest := runs.newest(connection)) and newest.run_id == run_id:
                write_caseloads(context, warehouse.settings, run_id, build.load_id)
    if run.week_was_past:
        progress.warn(f"week {week} is over. A list for this week needs an extract that runs up to its Monday.")
    listed, lists = (tables["crisis_list"][name].n_unique() for name in ("patient_id", "team"))
    return Publication(week, run_id, run, False, listed, lists, tables["not_scored"].height)


def _describe_run(
    connection: Connection,
    settings: Settings,
    build: Build,
    task: Task,
    rules: ListRules,
    week: date,
    champion: ModelVersion,
) -> Run:
    quoting = ("quotes",) * settings.quote_notes
    behind = (build.load_id, champion.model_version, rules.identity, settings.score_opted_out, *quoting)
    return Run(
        week=week,
        load_id=build.load_id,
        build_id=build.build_id,
        data_as_of=build.cutoff,
        model=champion.model,
        model_version=champion.model_version,
        week_was_past=week + WEEK <= settings.today(),
        week_seen_by_model=week < champion.seen_until,
        is_simulated=build.is_simulated,
        fingerprint=hashlib.sha256(repr(behind).encode()).hexdigest()[:16],
        task=task.name,
        tables_behind=runs.tables_behind(connection, week),
        default_team=rules.default_team,
    )
