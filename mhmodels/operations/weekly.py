"""The whole weekly job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.weeks import monday_of
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.checks.check import check
from mhmodels.features.checks.findings import CheckResult
from mhmodels.features.tasks.definition import has_task, open_task
from mhmodels.lists import caseloads, runs
from mhmodels.lists.performance import drift, record_performance
from mhmodels.lists.publish import Publication, publish_week
from mhmodels.lists.task_scores import TaskScores, publish_task
from mhmodels.models.backlog import Backlog
from mhmodels.models.catalogue import (
    FIRST_MODELS,
)
from mhmodels.models.encode import EncodeReport, encode, known_encoder
from mhmodels.models.training.train import Training, train
from mhmodels.operations.retention import expire_models, expire_staff_records, expire_team_files
from mhmodels.reports.teams.deliver import write_team_files
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.report import LoadReport
from mhmodels.store import Build, Connection, Lock, Registry, Warehouse, live_mode, vectors
from mhmodels.store.builds import stored_cutoff

StepResult = LoadReport | CheckResult | Training | EncodeReport | Publication

_ENCODING_MINUTES = 60


def train_first_models(warehouse: Warehouse) -> Training | None:
    """Trains the baselines and the trees, if no model is champion yet."""
    with warehouse.connect() as connection:
        champion = Registry(connection).champion()
    return None if champion else train(warehouse, FIRST_MODELS, trials=0)


def has_notes_to_encode(warehouse: Warehouse) -> bool:
    """Whether a model in use reads vectors of the configured encoder, and some notes have none."""
    with warehouse.connect() as connection:
        wanted = {
            (version.card["encoder"] or {}).get("identity")
            for each in Registry.of_each_task(connection)
            for version in each.in_use().values()
        }
        encoder = known_encoder(warehouse) if wanted - {None} else None
        vectors.delete_orphans(connection)  # as `encode` would: a withdrawn note's vector can leak its words
        return bool(encoder and encoder.identity in wanted and Backlog(connection, encoder, 0, 1).count())


def encode_new_notes(warehouse: Warehouse) -> EncodeReport | None:
    """Encode new notes for a limited time, so that a list never waits for a backlog."""
    try:
        return encode(warehouse, minutes=_ENCODING_MINUTES) if has_notes_to_encode(warehouse) else None
    except Refusal as refusal:  # the run then says how many patients were scored without their latest notes
        progress.warn(str(refusal))
        return None


def run(
    warehouse: Warehouse, extract: Path, options: LoadOptions | None = None, republish: str | None = None
) -> Iterator[StepResult]:
    """Run the whole weekly job, and yield each step's result as it finishes."""
    yield ingest(warehouse, extract, options)
    yield (verdict := check(warehouse))
    if training := train_first_models(warehouse):
        yield training
    if encoded := encode_new_notes(warehouse):
        yield encoded
    yield score(warehouse, verdict.week, republish=republish)


def score(
    warehouse: Warehouse,
    week: date | None = None,
    models: Sequence[str] = (),
    *,
    republish: str | None = None,
    with_other_tasks: bool = True,
) -> Publication:
    """Publish a week's lists, and then the other tasks' scores."""
    with _publishing(warehouse, week := choose_week(warehouse, week), republish) as (connection, build):
        caseloads.update_caseloads(connection, warehouse.settings, build)
        published = publish_week(warehouse, connection, build, week, models, republish)
        # The list is out. If what follows is cut short, the same command again finishes it.
        runs.withdraw_quotes(connection)
        files = write_team_files(warehouse, connection, week)
        expire_team_files(connection, warehouse.settings)
        expire_models(connection, warehouse.settings)
        expire_staff_records(connection, warehouse.settings)
        record_performance(connection, build)
        for warning in drift(connection, week):
            progress.warn(warning)
        beside = list(_score_other_tasks(warehouse, connection, build, week, republish)) if with_other_tasks else []
    return replace(published, folders=files, beside=beside)


def update_caseloads(warehouse: Warehouse) -> None:
    """After a load in mid-week, which makes no new list: show the teams who has since been admitted or seen."""
    with warehouse.connect() as connection:
        run = runs.newest(connection)
        if not (run and live_mode.is_live(connection) and run.week == monday_of(stored_cutoff(connection))):
            return
    try:
        with current_build(warehouse) as (connection, build), connection.advisory_lock(Lock.PUBLISHING):
            caseloads.update_caseloads(connection, warehouse.settings, build)
    except Refusal as refusal:  # the load stands, and each page says how far its facts run
        progress.warn(f"the web app was not brought up to date. {refusal}")


def score_task(
    warehouse: Warehouse,
    name: str,
    week: date | None = None,
    models: Sequence[str] = (),
    *,
    republish: str | None = None,
) -> Publication | TaskScores:
    if (task := open_task(warehouse, name)).name == open_task(warehouse).name:
        return score(warehouse, week, models, republish=republish, with_other_tasks=False)
    with _publishing(warehouse, week := choose_week(warehouse, week), republish) as (connection, build):
        return publish_task(warehouse, connection, build, task, week, models, republish)


@contextmanager
def _publishing(warehouse: Warehouse, week: date, republish: str | None) -> Iterator[tuple[Connection, Build]]:
    if republish is not None and not republish.strip():
        raise Refusal("--republish needs a reason, which risk.runs keeps.")
    with current_build(warehouse, week) as (connection, build), connection.advisory_lock(Lock.PUBLISHING):
        yield connection, build


def _score_other_tasks(
    warehouse: Warehouse, connection: Connection, build: Build, week: date, republish: str | None
) -> Iterator[TaskScores]:
    """The lists are out, and no fault in another task takes them back."""
    for registry in Registry.of_each_task(connection):
        if registry.champion() and not registry.makes_lists and has_task(warehouse, registry.task):
            try:
                yield publish_task(
                    warehouse, connection, build, open_task(warehouse, registry.task), week, (), republish
                )
            except Refusal as refusal:
                progress.warn(f"the task {registry.task} was not scored. {refusal}")
