"""Runs the checks on a week's data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial

import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.core.frames import as_matrix
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.catalogue import Catalogue, features
from mhmodels.features.checks import check_log, codes, drift, population, recent, volumes
from mhmodels.features.checks.findings import ADVICE, INVALID_ROWS, CheckResult, describe
from mhmodels.features.checks.measurement import Measurement
from mhmodels.features.read import read_task_week
from mhmodels.features.tasks.definition import SCORED_WEEKS, Task, open_task
from mhmodels.sources.contract import DATED_TABLES, Table
from mhmodels.store import Build, Connection, Lock, ModelVersion, Registry, Warehouse

Measurer = Callable[[Connection], Iterable[Measurement] | None]


def check(
    warehouse: Warehouse, week: date | None = None, *, waive: Sequence[str] = (), reason: str = ""
) -> CheckResult:
    """Check a week, and return the result if it passes. Otherwise raise a refusal with the findings."""
    if bool(waive) != bool(reason.strip()):
        raise Refusal("--waive and --reason go together: name the check, and say why the data is right.")
    week = choose_week(warehouse, week)
    with current_build(warehouse, week, preload="mhmodels.features.checks.suites") as (connection, build):
        result = check_build(warehouse, connection, build, week)
        if unknown := [name for name in waive if name not in result.findings or name == INVALID_ROWS]:
            raise Refusal(f"{unknown[0]} is not a failed check that can be waived.\n{result}")
        for name in waive:
            check_log.waive(connection, week, name, reason.strip())
        result = check_build(warehouse, connection, build, week)
    if result.failed:
        raise Refusal(str(result))
    return result


def check_build(warehouse: Warehouse, connection: Connection, build: Build, week: date) -> CheckResult:
    """Check the week, unless already done for this build and champion. The caller is inside `current_build`."""
    champion, task = Registry(connection).champion(), open_task(warehouse)
    version = champion.model_version if champion else None
    with connection.advisory_lock(Lock.CHECKS):
        while (result := check_log.stored_result(connection, week, build.build_id, version)) is None:
            with progress.bar(f"Checking week {week}"):
                from mhmodels.features.checks.suites import validate

                measured = _measure(
                    warehouse,
                    build,
                    task,
                    week,
                    champion,
                    *check_log.last_accepted(connection, week, build.build_id, task.name),
                )
                check_id = check_log.begin_check(connection, week, build.build_id, task.name, version, measured)
                broken, failed_checks = validate(warehouse.dsn, week, check_id, ADVICE)
                findings = describe(check_log.out_of_range(connection, check_id, list(failed_checks)))
                if broken:
                    findings[INVALID_ROWS] = f"{'; '.join(broken)}. Was features.scored_weeks edited by hand?"
                check_log.finish_check(connection, check_id, findings)
    return result


def _measure(
    warehouse: Warehouse,
    build: Build,
    task: Task,
    week: date,
    champion: ModelVersion | None,
    earlier: population.LastAccepted,
    weeks_ago: int,
) -> list[Measurement]:
    """Take every measurement, in parallel: the parts are independent, and each keeps one core busy."""

    def run(part: Measurer) -> list[Measurement]:
        with warehouse.connect() as connection:
            return list(part(connection) or ())

    parts: list[Measurer] = [
        lambda _: _measure_features(
            features(build.declared), read_task_week(warehouse, build, task, week), week, champion, earlier
        ),
        check_log.list_record_faults,
        *(partial(_measure_table, table, week, earlier) for table in DATED_TABLES),
        partial(population.measure_freshness, week=week),
        # Both, whatever the task: crises that go missing shrink only the relapse cohort.
        *(
            partial(population.measure_cohort, cohort=cohort, week=week, earlier=earlier, weeks_ago=weeks_ago)
            for cohort in SCORED_WEEKS
        ),
    ]
    with ThreadPoolExecutor(warehouse.settings.workers) as pool:
        return [each for measured in pool.map(run, parts) for each in measured]


def _measure_table(
    table: Table, week: date, earlier: population.LastAccepted, connection: Connection
) -> Iterator[Measurement]:
    rows = recent.read_recent(connection, table, week)
    yield from volumes.measure_volumes(table.name, rows, week)
    yield from codes.measure_codes(table.name, recent.coded_columns(table), rows, week)
    if table.name == "contacts":
        yield from population.measure_teams(connection, week, earlier, rows)


def _measure_features(
    catalogue: Catalogue,
    rows: pl.DataFrame,
    week: date,
    champion: ModelVersion | None,
    earlier: population.LastAccepted,
) -> Iterator[Measurement]:
    names = list(catalogue)
    values = as_matrix(rows, names)
    # A week long before the champion's training data need not resemble it.
    training_profile = champion.card["profile"] if champion and week > champion.seen_until - timedelta(weeks=52) else {}
    yield from drift.measure_features(
        catalogue, drift.profile(catalogue, names, values), len(values), earlier, training_profile
    )
