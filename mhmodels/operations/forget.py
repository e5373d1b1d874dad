"""Erases a patient from the database and from files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.operations import inbox
from mhmodels.operations.erase_from_files import erase_from_files
from mhmodels.reports.classifiers.review import dropping_items
from mhmodels.reports.pages import patient_page
from mhmodels.sources.contract import CRISES, DATED_TABLES, PATIENTS
from mhmodels.store import Connection, Lock, Warehouse, builds, purge, vectors
from mhmodels.store.forget_ledger import ForgetLedger
from mhmodels.store.migrate import SCHEMAS


@dataclass(frozen=True)
class Erasure:
    records: int  # 0 if the patient was forgotten already
    rows: int
    files: int
    models: Sequence[str]  # that may have been trained on the patient
    inbox_folders: int
    unreached_backups: Sequence[str]
    home: Path
    is_own_server: bool


def forget(warehouse: Warehouse, patient_id: str, by: str) -> Erasure:
    """Erase a patient everywhere. If it is interrupted, the same command again finishes the job."""
    settings, patient_id = warehouse.settings, patient_id.strip()
    with _exclusive_connection(warehouse) as connection:
        ledger, ids = ForgetLedger.open(connection, settings), _records(connection, [patient_id])
        is_found = " or ".join(
            f"exists (select from {table} where patient_id = any(%(ids)s))" for table in _tables(connection)
        )
        if not connection.value(f"select {is_found}", {"ids": ids}):
            if patient_id not in ledger:
                raise Refusal(
                    "No patient has that patient_id. Case and leading zeros count, and a record number is not it."
                )
            ids = []
        models = _models_trained_on(connection, ids)
        ledger.add(ids)
        ledger.write_to(settings.home)
        unreached = list(_write_ledger_to_backups(connection, ledger))
        erased, files = _erase(warehouse, connection, ledger, ids, by)
        loaded = len(inbox.loaded(connection, settings.inbox_folder())) if settings.inbox_folder().is_dir() else 0
    return Erasure(len(ids), erased, files, models, loaded, unreached, settings.home, bool(settings.database_url))


def forget_again(warehouse: Warehouse, backup: Path) -> int:
    """After a restore: erases the patients who were forgotten since the backup was made, and counts their records."""
    with _exclusive_connection(warehouse) as connection:
        ledger = ForgetLedger.open(connection, warehouse.settings)
        for folder in backup, warehouse.settings.home:
            ledger.read_from(folder)
        if not ledger.entries:
            return 0
        known = connection.value(
            "select array(select patient_id from raw.patients union select patient_id from versions.patients "
            "union select patient_id from risk.scores)"
        )
        ids = _records(connection, [each for each in known if each in ledger])
        ledger.add(ids)
        ledger.write_to(warehouse.settings.home)
        if ids:
            _erase(warehouse, connection, ledger, ids, "a restore")
        ledger.store(connection, "a restore")
    return len(ids)


@contextmanager
def _exclusive_connection(warehouse: Warehouse) -> Iterator[Connection]:
    with warehouse.connect() as connection, ExitStack() as locks:
        for lock in Lock.CODING, Lock.DATA, Lock.STUDY:
            locks.enter_context(connection.advisory_lock(lock))
        yield connection


def _erase(
    warehouse: Warehouse, connection: Connection, ledger: ForgetLedger, ids: list[str], by: str
) -> tuple[int, int]:
    """Erase records, and count the rows and files. Files go first, while the database still has the ids to look for."""
    tables, erased, files = _tables(connection), 0, 0
    if ids:
        with progress.bar("Erasing the patient"):
            files = _erase_files(connection, warehouse.settings, ids)
            with connection.transaction():
                for table in tables:
                    erased += connection.execute(f"delete from {table} where patient_id = any(%s)", [ids])
                for each in ids:  # the entry stays, as it may name others
                    erased += connection.execute(
                        "update staff.access_log set patient_ids = array_remove(patient_ids, %(id)s) "
                        "where patient_ids @> array[%(id)s]",
                        {"id": each},
                    )
                erased += vectors.delete_orphans(connection)
                builds.discard_build(connection)
                ledger.store(connection, by)
    with progress.bar("Rewriting the database's files"):
        purge.rewrite_tables(connection, [*tables, "vectors.texts", "ops.forgotten", "staff.access_log"])
        if not warehouse.settings.database_url:
            purge.clear_write_ahead_log(warehouse)
    return erased, files


def _erase_files(connection: Connection, settings: Settings, ids: list[str]) -> int:
    notes = connection.value(f"select array({_every_version('notes', 'text_hash::text')})", {"ids": ids})
    folders = [settings.delivery_folder(), *map(settings.folder, ("teams", "coding", "reports"))]
    with dropping_items(settings.folder("reports"), notes) as items:
        files = erase_from_files(folders, {*ids, *filter(None, notes), *items})
    for each in ids:
        patient_page(settings.folder("patients"), each).unlink(missing_ok=True)
    return files


def _write_ledger_to_backups(connection: Connection, ledger: ForgetLedger) -> Iterator[str]:
    """Write the ledger to each backup, and yield those that could not be reached."""
    for (folder,) in connection.rows("select folder from ops.backups order by made_at"):
        try:
            ledger.write_to(Path(folder))
        except OSError, Refusal:
            yield folder


def _records(connection: Connection, patient_ids: list[str]) -> list[str]:
    """These records, and every record that is merged with one of them, or was when it was withdrawn."""
    linked = connection.rows(
        """
        with recursive merges as (
            select patient_id, merged_into from raw.patients where merged_into is not null
            union all
            (
                select distinct on (patient_id) patient_id, merged_into from versions.patients as withdrawn
                where not exists (select from raw.patients where patient_id = withdrawn.patient_id)
                order by patient_id, known_until desc
            )
        ),
        linked (patient_id) as (
            select unnest(%s::text[]) collate "C"
            union
            select unnest(array[merges.patient_id, merged_into])
            from merges join linked on linked.patient_id in (merges.patient_id, merged_into)
        )
        select patient_id from linked where patient_id is not null
        """,
        [patient_ids],
    )
    return sorted(row.patient_id for row in linked)


def _models_trained_on(connection: Connection, ids: list[str]) -> list[str]:
    """Models that may have seen these patients: classifiers if they had a note, and the others if a record."""
    crises, records = (
        " union all ".join(_every_version(table.name, table.date or "registered_at") for table in tables)
        for tables in (CRISES, (PATIENTS, *DATED_TABLES))
    )
    return connection.value(
        f"""
        select array(
            select model_version from ops.model_versions where deleted_at is null and seen_until > any(
                case kind
                    when 'notes' then array({_every_version("notes", "written_at")})
                    else case task when 'relapse' then array({crises}) else array({records}) end
                end
            )
        )
        """,
        {"ids": ids},
    )


def _every_version(table: str, column: str) -> str:
    return " union all ".join(
        f"select {column} from {schema}.{table} where patient_id = any(%(ids)s)" for schema in ("raw", "versions")
    )


def _tables(connection: Connection) -> list[str]:
    """Our tables with a patient_id, from pg_catalog so that none is missed. Users' own tables are left alone."""
    found = connection.rows(
        """
        select attrelid::regclass::text as name from pg_attribute join pg_class on attrelid = pg_class.oid
        where attname = 'patient_id' and relkind = 'r' and relnamespace::regnamespace::text = any(%s)
            and relowner = (select relowner from pg_class where oid = 'raw.patients'::regclass)
        """,
        [[name for name in SCHEMAS if name != "derived"]],
    )
    return [row.name for row in found]
