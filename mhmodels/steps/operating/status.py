"""How things stand, in one screen."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from mhmodels.errors import Refusal
from mhmodels.operation import inbox
from mhmodels.publish import mode, runs
from mhmodels.registry import versions
from mhmodels.scheduling import services
from mhmodels.settings import Settings
from mhmodels.steps.scoring.performance import drift
from mhmodels.warehouse.cluster import Cluster
from mhmodels.warehouse.connection import Connection, Warehouse, open_warehouse, rows, value
from mhmodels.weeks import WEEK, monday_of

FINE, WARNING, CRITICAL = range(3)  # as monitors count them
DUE_AT = time(8)
_MARKS = ("", "WARNING: ", "CRITICAL: ")

_REPUBLISH = "To mend the teams' files, run `mhmodels score --republish REASON`."
Line = tuple[str, int, str]


@dataclass(frozen=True)
class Status:
    lines: list[Line]

    @property
    def code(self) -> int:
        return max(level for _, level, _ in self.lines)

    def render(self) -> str:
        return "\n".join(f"{title:<10}{_MARKS[level]}{text}" for title, level, text in self.lines)


def status(settings: Settings, now: datetime | None = None, *, in_a_task: bool = False) -> Status:
    """It starts nothing, or a monitor would undo `down`. Airflow keeps its own database from its tasks."""
    now = now or datetime.now(settings.timezone)
    if not settings.database_url and not Cluster(settings).is_up():
        return Status([("database", CRITICAL, "the private database is down. Run `mhmodels up`.")])
    try:
        with open_warehouse(settings).connect() as connection:
            return Status([*_pipeline(connection, settings, now), *(() if in_a_task else _airflow(settings))])
    except Refusal as refusal:
        return Status([("database", CRITICAL, str(refusal))])


def is_published(warehouse: Warehouse, week: date) -> bool:
    with warehouse.connect() as connection:
        return bool(value(connection, "select true from risk.runs where week = %s and status = 'published'", [week]))


def require_no_deaths_on_live_list(warehouse: Warehouse) -> None:
    with warehouse.connect() as connection:
        if mode.is_live(connection) and (deaths := runs.deaths_on_newest_list(connection)):
            raise Refusal(f"{deaths} {_REPUBLISH}")


def _pipeline(connection: Connection, settings: Settings, now: datetime) -> Iterator[Line]:
    week, champion = monday_of(now.date()), versions.champion(connection)
    published = rows(
        connection,
        "select * from risk.runs where status = 'published' and week <= %s order by week desc limit 1",
        [week],
    )
    if published and published[0].week == week:
        run = published[0]
        yield (
            "list",
            FINE,
            f"week {week} is out: run {run.run_id}, {run.patients_scored:,} scored, data to {run.data_as_of}",
        )
    else:
        is_early = now.date() == week and now.time() < DUE_AT and bool(published) and published[0].week == week - WEEK
        newest = f"The newest is of {published[0].week}." if published else "None has been published."
        yield "list", FINE if is_early else CRITICAL, f"week {week} is not out{' yet' * is_early}. {newest}"
    if deaths := runs.deaths_on_newest_list(connection):
        yield "list", WARNING, f"{deaths} {_REPUBLISH}"
    yield "mode", FINE, "live" if mode.is_live(connection) else "shadow: teams get nothing"
    yield (
        "champion",
        FINE if champion else WARNING,
        f"{champion.model_version}, trained {champion.trained_at:%Y-%m-%d}" if champion else "none",
    )
    for row in rows(
        connection,
        "select as_of, array_agg(table_name order by table_name) as tables from ops.cutoffs group by 1 order by 1",
    ):
        age = (now.date() - row.as_of).days
        is_old = age > 8 and row.tables != ["teams"]
        yield "data", WARNING if is_old else FINE, f"to {row.as_of} ({age} days ago): {', '.join(row.tables)}"
    for arrival in inbox.waiting(connection, settings.inbox_folder()):
        yield (
            "inbox",
            WARNING if arrival.was_refused else FINE,
            f"{arrival.folder.name} {'was refused' if arrival.was_refused else 'is waiting'}",
        )
    for check in rows(connection, "select * from ops.checks order by check_id desc limit 1"):
        waived = {
            row[0] for row in rows(connection, "select check_name from ops.waivers where week = %s", [check.week])
        }
        if failed := sorted(set(check.findings or ()) - waived):
            yield "checks", WARNING, f"week {check.week} failed {', '.join(failed)}. `mhmodels check` says more."
    yield from (("drift", WARNING, warning) for warning in drift(connection, week))


def _airflow(settings: Settings) -> Iterator[Line]:
    running = services.running(settings)
    if not running:
        yield "airflow", FINE, "not started by `mhmodels up`"
        return
    if stopped := [name for name, is_up in running.items() if not is_up]:
        yield "airflow", CRITICAL, f"{', '.join(stopped)} stopped. Run `mhmodels up`."
    else:
        yield (
            "airflow",
            FINE,
            f"up at {services.address(settings)}" + ". MHMODELS_ALERT_TO is not set" * (not settings.alert_to),
        )
    yield from (
        ("failed", WARNING, f"the latest run of {dag}, on {when:%Y-%m-%d}")
        for dag, when in services.failed_dags(settings)
    )
