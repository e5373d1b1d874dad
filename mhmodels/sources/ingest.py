"""Loads an extract into the raw tables, in one transaction."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.sources import load_log
from mhmodels.sources.contract import CRISES, PATIENTS, TABLES
from mhmodels.sources.extract import Extract, open_extract
from mhmodels.sources.forgotten import Forgotten
from mhmodels.sources.guards.run import Guards
from mhmodels.sources.loader import Loader
from mhmodels.sources.merging.history import erase_withdrawn_texts
from mhmodels.sources.merging.registers import record_successions
from mhmodels.sources.merging.rejects import start_rejects
from mhmodels.sources.options import LoadOptions
from mhmodels.sources.report import LoadReport
from mhmodels.store import Connection, Lock, Warehouse, live_mode, vectors
from mhmodels.store.forget_ledger import ForgetLedger

_WORTH_ANALYZING = 0.02  # of a table


def ingest(
    warehouse: Warehouse, extract: Path, options: LoadOptions | None = None, *, dry_run: bool = False
) -> LoadReport:
    """Load an extract. A dry run is refused wherever the load would be, and stores nothing."""
    with warehouse.connect() as connection, connection.advisory_lock(Lock.DATA), connection.transaction():
        source = open_extract(connection, warehouse.settings, extract, options := options or LoadOptions())
        as_of, delta, restate = source.manifest.as_of, source.manifest.delta, source.manifest.restate
        calendar = source.adapter.calendar
        if as_of and as_of > calendar.today:
            progress.warn(f"The cut-off, {as_of}, is after today.")
        if as_of is None and live_mode.is_live(connection):
            raise Refusal("Live mode is on, so a cut-off is not guessed. State it with --as-of, or in the manifest.")
        if as_of and as_of > calendar.today + timedelta(days=1) and live_mode.is_live(connection):
            raise Refusal(f"No extract can be complete up to {as_of} yet. Fix --as-of, or the manifest.")
        expire_notes(connection, oldest := oldest_note(warehouse.settings))

        def new_loader(cutoff: date) -> Loader:
            guards = Guards(connection, options.allow, load_log.stored_cutoffs(connection))
            forgotten = Forgotten(ForgetLedger.open(connection, warehouse.settings))
            known_from = {} if restate else load_log.known_from(connection, cutoff)
            return Loader(connection, calendar, guards, delta, forgotten, oldest, known_from, restate)

        report = _load(connection, source, new_loader, dry_run=dry_run)
        if dry_run:
            connection.rollback()
        return report


def _load(
    connection: Connection, source: Extract, new_loader: Callable[[date], Loader], *, dry_run: bool
) -> LoadReport:
    stated = source.manifest.as_of
    loader = new_loader(stated or date.max)
    guards, guessed, today = loader.guards, stated is None, loader.calendar.today
    latest = load_log.latest_load(connection)
    _check_fit(source, latest)
    fingerprint = source.fingerprint(loader.delta, loader.calendar.zone, *["restated"] * loader.restate)
    if latest and latest.as_of == stated:  # a guess may now be confirmed
        connection.execute("update ops.loads set as_of_guessed = false where load_id = %s", [latest.load_id])
    same_files = latest and latest.fingerprint == fingerprint
    if same_files and latest.as_of == (stated or load_log.guess_cutoff(connection, today)):
        return LoadReport(latest.load_id, latest.as_of, guessed, loader.delta, changed=False)
    if stated:
        guards.check_cutoff(stated, guessed=False)
        guards.enforce()

    connection.execute("savepoint before_files")
    _load_files(connection, source, loader)
    try:
        as_of = stated or load_log.guess_cutoff(connection, today)
    except Refusal:  # its cause may be that every crisis was a reject
        for name, days in loader.days.items():
            guards.check_rejects(loader.reports[name], days, today)
        guards.enforce()
        raise
    if guessed and loader.known_from and latest.as_of >= as_of:  # it mends the last load, and does not follow it
        connection.execute("rollback to before_files")
        _load_files(connection, source, loader := new_loader(as_of))
        guards = loader.guards
    guards.check_cutoff(as_of, guessed=guessed)
    for name, days in loader.days.items():
        guards.check_rejects(loader.reports[name], days, as_of)
    moved = {each.table.name for each in source.sources} | (guards.cutoffs.keys() if loader.delta else set())
    guards.check_complete(moved, as_of)
    guards.enforce()
    record_successions(connection, as_of)

    tables = [loader.reports[table.name] for table in TABLES if table.name in loader.reports]
    altered = {f"raw.{table.table}": table.changes.total() for table in tables if table.changes.total()}
    report = LoadReport(
        latest.load_id if latest else 0,
        as_of,
        guessed,
        loader.delta,
        changed=True,
        tables=tables,
        ignored_files=source.files.unused(),
        without_recorded_at=load_log.without_recorded_at(connection),
        left_behind={name: cutoff for name, cutoff in guards.cutoffs.items() if name not in moved and cutoff != as_of},
        left_out=source.files.left_out(),
        remarks=dict(+source.adapter.remarks),
        providers=source.adapter.providers,
        forgotten=loader.forgotten.rows,
        is_restatement=loader.restate,
    )
    new_rejects = any(table.rejected for table in tables) and not load_log.was_loaded(connection, fingerprint)
    if dry_run or (not altered and not new_rejects and all(guards.cutoffs.get(name) == as_of for name in moved)):
        return replace(report, changed=False)
    for name, changes in altered.items():  # a week's few rows leave the planner's picture as it was
        if changes > _WORTH_ANALYZING * connection.value(
            "select reltuples from pg_class where oid = %s::regclass", [name]
        ):
            connection.execute(f"analyze {name}")
    return load_log.record_load(
        connection, report, fingerprint, moved, loader.past_kept_until(), simulated=source.manifest.simulated
    )


def _check_fit(source: Extract, latest: Any) -> None:
    if latest is None:
        names = {each.table.name for each in source.sources}
        if PATIENTS.name not in names or names.isdisjoint(table.name for table in CRISES):
            raise Refusal("A first load needs a file for patients, and one for crisis_events or admissions.")
    elif latest.is_simulated != source.manifest.simulated:
        stored, given = ("simulated", "real") if latest.is_simulated else ("real", "simulated")
        raise Refusal(
            f"This database holds {stored} data, and the extract is {given}, going by its manifest. "
            "The two are never mixed: use another MHMODELS_HOME or database."
        )


def _load_files(connection: Connection, source: Extract, loader: Loader) -> None:
    start_rejects(connection)
    if not loader.delta:
        for each in source.sources:
            loader.guards.note_size(each.table)
    with progress.bar("Loading the extract", sum(each.size for each in source.sources) or None) as advance:
        for each in source.sources:
            loader.load(source, each, advance)
    erase_withdrawn_texts(connection)


def oldest_note(settings: Settings) -> date | None:
    return settings.today() - settings.keep_notes_weeks * WEEK if settings.keep_notes_weeks else None


def expire_notes(connection: Connection, oldest: date | None) -> None:
    """The words go. The row stays, since features count notes."""
    expiring = "update {}.notes set text = null where written_at < %s and text is not null"
    if oldest and sum(connection.execute(expiring.format(schema), [oldest]) for schema in ("raw", "versions")):
        vectors.delete_orphans(connection)
