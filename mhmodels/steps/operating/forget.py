"""Erasing a patient."""

from contextlib import ExitStack
from pathlib import Path

from mhmodels import progress
from mhmodels.coding.review import dropping_items
from mhmodels.errors import Refusal
from mhmodels.ingest.forgotten import LEDGER, add_to_ledger, id_hash, remember
from mhmodels.plurals import counted
from mhmodels.reports.erasing import erase_from_files
from mhmodels.reports.pages import patient_page
from mhmodels.warehouse import builds, vectors
from mhmodels.warehouse.connection import Connection, Warehouse, execute, rows, transaction, value
from mhmodels.warehouse.locks import Lock, holding
from mhmodels.warehouse.migrate import SCHEMAS


def forget(warehouse: Warehouse, patient_id: str, by: str) -> str:
    """Files go first: while the database still has the patient, the same command again finishes the job."""
    settings, patient_id = warehouse.settings, patient_id.strip()
    with warehouse.connect() as connection, ExitStack() as locks:
        for lock in Lock.CODING, Lock.DATA, Lock.STUDY:
            locks.enter_context(holding(connection, lock))
        ids, tables = _records(connection, patient_id), _tables(connection)
        is_found = " or ".join(f"exists (select from {table} where patient_id = any(%(ids)s))" for table in tables)
        if not value(connection, f"select {is_found}", {"ids": ids}):
            if value(connection, "select true from ops.forgotten where id_hash = %s", [id_hash(patient_id)]):
                return "This patient is forgotten already."
            raise Refusal(
                "No patient has that patient_id. Case and leading zeros count, and a record number is not it."
            )
        with progress.bar("Erasing the patient"):
            notes = value(
                connection, "select array(select text_hash::text from raw.notes where patient_id = any(%s))", [ids]
            )
            folders = [settings.delivery_folder(), *map(settings.folder, ("teams", "coding", "reports"))]
            with dropping_items(settings.folder("reports"), notes) as items:
                files = erase_from_files(folders, {*ids, *filter(None, notes), *items})
            for each in ids:
                patient_page(settings.folder("patients"), each).unlink(missing_ok=True)
            add_to_ledger(settings.home / LEDGER, ids)
            unreached = _tell_backups(connection, ids)
            with transaction(connection):
                erased = sum(
                    execute(connection, f"delete from {table} where patient_id = any(%s)", [ids]) for table in tables
                )
                erased += vectors.delete_orphans(connection)
                builds.discard_build(connection)
                remember(connection, ids, by)
    return (
        f"Erased {erased:,} rows of {counted(len(ids), 'record')}, and took the patient out of {files:,} files. "
        "ops.forgotten has the audit entry, and later loads will leave them out.\n"
        "Extracts, and files that were copied elsewhere, are not reached. A backup keeps the rows until it is restored."
        + "".join(f"\nCopy {settings.home / LEDGER} into the backup that was at {folder}." for folder in unreached)
    )


def _tell_backups(connection: Connection, ids: list[str]) -> list[str]:
    """Returns those that could not be told."""
    unreached = []
    for (folder,) in rows(connection, "select folder from ops.backups order by made_at"):
        try:
            add_to_ledger(Path(folder) / LEDGER, ids)
        except OSError:
            unreached.append(folder)
    return unreached


def _records(connection: Connection, patient_id: str) -> list[str]:
    """Every record that is merged with this one, in either direction."""
    linked = rows(
        connection,
        """
        with recursive linked (patient_id) as (
            select %s::text collate "C"
            union
            select other from linked join raw.patients on linked.patient_id in (patients.patient_id, merged_into),
                unnest(array[patients.patient_id, merged_into]) as other
            where merged_into is not null
        )
        select patient_id from linked
        """,
        [patient_id],
    )
    return [row.patient_id for row in linked]


def _tables(connection: Connection) -> list[str]:
    """Found in the catalogue, so that a new table cannot be missed. Users' own tables are not ours to change."""
    found = rows(
        connection,
        """
        select attrelid::regclass::text as name from pg_attribute join pg_class on attrelid = pg_class.oid
        where attname = 'patient_id' and relkind = 'r' and relnamespace::regnamespace::text = any(%s)
            and relowner = (select relowner from pg_class where oid = 'raw.patients'::regclass)
        """,
        [[name for name in SCHEMAS if name != "derived"]],
    )
    return [row.name for row in found]
