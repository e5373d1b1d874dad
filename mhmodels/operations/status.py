"""The system's status, in one screen, and the alerts that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from mhmodels.core import Refusal, counted
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK, monday_of
from mhmodels.lists import runs
from mhmodels.lists.performance import drift
from mhmodels.operations import alerts, heartbeat, inbox, web_service
from mhmodels.operations.airflow import services
from mhmodels.sources.contract import PATIENT_TABLE_NAMES
from mhmodels.store import Connection, Registry, Warehouse, live_mode, open_warehouse
from mhmodels.store.cluster import Cluster

FINE, WARNING, CRITICAL = range(3)  # exit codes, as monitoring tools read them
DUE_AT = time(8)
OLDEST_CHAMPION = 26 * WEEK
_REPUBLISH = "To correct the teams' files, run `mhmodels score --republish REASON`."


@dataclass(frozen=True)
class StatusLine:
    title: str
    level: int
    text: str
    alert: str | None = None  # the subject of its mail, if no task's failure would report it
    occasion: object = None  # one mail is sent for each distinct value


@dataclass(frozen=True)
class Status:
    lines: list[StatusLine]

    @property
    def code(self) -> int:
        return max(line.level for line in self.lines)


def status(settings: Settings, now: datetime | None = None) -> Status:
    """Gather the system's status. It starts no service, or a monitor would undo `down`."""
    now = now or datetime.now(settings.timezone)
    if not settings.database_url and not Cluster(settings).is_up():
        return Status([StatusLine("database", CRITICAL, "the private database is down. Run `mhmodels up`.")])
    try:
        with open_warehouse(settings).connect() as connection:
            return Status(
                [
                    *_list(connection, now),
                    *_models(connection, now.date()),
                    *_data(connection, settings, now.date()),
                    *_airflow(connection, settings),
                    *_web_app(settings),
                ]
            )
    except Refusal as refusal:
        return Status([StatusLine("database", CRITICAL, str(refusal))])


def queue_alerts(warehouse: Warehouse, found: Status) -> None:
    with warehouse.connect() as connection:
        for line in found.lines:
            if line.alert:
                alert = alerts.Alert(
                    f"{line.alert} {line.occasion}", line.alert, f"{line.text[0].upper()}{line.text[1:]}"
                )
                alerts.queue(connection, warehouse.settings, alert)


def is_published(warehouse: Warehouse, week: date) -> bool:
    with warehouse.connect() as connection:
        return runs.published(connection, week) is not None


def require_no_deaths_on_live_list(warehouse: Warehouse) -> None:
    with warehouse.connect() as connection:
        if live_mode.is_live(connection) and (deaths := runs.deaths_on_newest_list(connection)):
            raise Refusal(f"{deaths} {_REPUBLISH}")


def _list(connection: Connection, now: datetime) -> Iterator[StatusLine]:
    week, is_live = monday_of(now.date()), live_mode.is_live(connection)
    run = runs.newest(connection, until=week)
    if run and run.week == week:
        said = f"week {week} is out: run {run.run_id}, {run.patients_scored:,} scored, data to {run.data_as_of}"
        yield StatusLine("list", FINE, said)
        if is_live and live_mode.is_withdrawn(connection, run.run_id):
            said = (
                "the teams have no list: `pause` withdrew it. To deliver it, run `mhmodels score --republish REASON`."
            )
            yield StatusLine("list", CRITICAL, said, "the teams have no list", run.run_id)
        fixed = "select max(load_id) from ops.loads where load_id > %s and as_of = %s"
        if load_id := connection.value(fixed, [run.load_id, run.data_as_of]):
            said = f"load {load_id} has corrected the extract that the list was made from. {_REPUBLISH}"
            yield StatusLine("list", WARNING, said, "the list predates a corrected extract", load_id)
    else:
        is_early = now.date() == week and now.time() < DUE_AT and run is not None and run.week == week - WEEK
        newest = f"The newest is of {run.week}." if run else "None has been published."
        yield StatusLine("list", FINE if is_early else CRITICAL, f"week {week} is not out{' yet' * is_early}. {newest}")
    if deaths := runs.deaths_on_newest_list(connection):
        subject = "the list names a patient who has died" if is_live else None
        yield StatusLine("list", WARNING, f"{deaths} {_REPUBLISH}", subject, (run and run.run_id, deaths))
    yield StatusLine("mode", FINE, "live" if is_live else "shadow: teams get nothing")


def _models(connection: Connection, today: date) -> Iterator[StatusLine]:
    if (champion := Registry(connection).champion()) is None:
        yield StatusLine("champion", WARNING, "none")
        return
    said, month = f"{champion.model_version}, trained {champion.trained_at:%Y-%m-%d}", f"{today:%Y-%m}"
    if today - champion.trained_at.date() > OLDEST_CHAMPION:
        said += f", is over {OLDEST_CHAMPION // WEEK} weeks old. See why retraining has not replaced it."
        yield StatusLine(
            "champion", WARNING, f"the model {said}", "the champion is ageing", (champion.model_version, month)
        )
    else:
        yield StatusLine("champion", FINE, said)
    if better := Registry(connection).recommended():
        said = f"a model is recommended. `mhmodels models promote {better.model_version} --by NAME` makes it champion."
        yield StatusLine("champion", WARNING, said, "a new model is recommended", better.model_version)
    for warning in drift(connection, monday_of(today)):
        yield StatusLine("drift", WARNING, warning, "the model has drifted", (warning.partition(":")[0], month))


def _data(connection: Connection, settings: Settings, today: date) -> Iterator[StatusLine]:
    query = "select as_of, array_agg(table_name order by table_name) as tables from ops.cutoffs group by 1 order by 1"
    for row in connection.rows(query):
        age = (today - row.as_of).days
        is_old = age > 8 and not set(row.tables).isdisjoint(PATIENT_TABLE_NAMES)
        yield StatusLine(
            "data", WARNING if is_old else FINE, f"to {row.as_of} ({age} days ago): {', '.join(row.tables)}"
        )
    is_held = False
    for arrival in inbox.waiting(connection, settings.inbox_folder()):
        state = "was refused" if arrival.refusal else "is held up behind it" if is_held else "is waiting"
        is_held |= bool(arrival.refusal)
        yield StatusLine("inbox", WARNING if is_held else FINE, f"{arrival.folder.name} {state}")
    # Order by week first: a later check of a past week says nothing of this one.
    query = "select * from ops.checks where findings is not null order by week desc, check_id desc limit 1"
    for check in connection.rows(query):
        waived = connection.value("select array(select check_name from ops.waivers where week = %s)", [check.week])
        if failed := sorted(set(check.findings) - set(waived)):
            yield StatusLine(
                "checks", WARNING, f"week {check.week} failed {', '.join(failed)}. `mhmodels check` says more."
            )


def _airflow(connection: Connection, settings: Settings) -> Iterator[StatusLine]:
    beat, running = heartbeat.latest(connection), services.running(settings)
    if stopped := [name for name, is_up in running.items() if not is_up]:
        yield StatusLine("airflow", CRITICAL, f"{', '.join(stopped)} stopped. Run `mhmodels up`.")
    elif beat and beat.was_stopped:
        yield StatusLine("airflow", CRITICAL, f"stopped at {beat.seen_at:%Y-%m-%d %H:%M}. Run `mhmodels up`.")
    elif beat and beat.silence > heartbeat.MAX_SILENCE:
        said = f"no task has run since {beat.seen_at:%Y-%m-%d %H:%M}. Is the scheduler or its worker stopped?"
        yield StatusLine("airflow", CRITICAL, said)
    elif beat or running:
        where = f"up at {services.address(settings)}" if running else f"seen at {beat.seen_at:%H:%M}"
        yield StatusLine("airflow", FINE, where + ". MHMODELS_ALERT_TO is not set" * (not settings.alert_to))
    else:
        yield StatusLine("airflow", FINE, "not in use")
    for failure in heartbeat.failures(connection):
        said = f"the latest run of {failure.dag_id}, at task {failure.task_id}, on {failure.failed_at:%Y-%m-%d}"
        yield StatusLine("failed", WARNING, said)
    if unsent := alerts.count_waiting(connection):
        yield StatusLine("alerts", WARNING, f"{counted(unsent, 'alert')} could not be mailed yet. ops.alerts has them.")


def _web_app(settings: Settings) -> Iterator[StatusLine]:
    if (is_running := web_service.is_running(settings)) is not None:
        said = f"up at {web_service.started_at(settings)}" if is_running else "the web app stopped. Run `mhmodels up`."
        yield StatusLine("web app", FINE if is_running else CRITICAL, said)
