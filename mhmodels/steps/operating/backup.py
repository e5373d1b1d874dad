"""Carrying the database and the models to a new home."""

import os
import shutil
import subprocess
from pathlib import Path

from mhmodels import progress
from mhmodels.drafts import new_folder
from mhmodels.errors import Refusal
from mhmodels.ingest.forgotten import LEDGER, id_hash, read_ledger
from mhmodels.plurals import counted
from mhmodels.steps.operating.forget import forget
from mhmodels.warehouse.connection import Connection, Warehouse, execute, open_warehouse, rows, value
from mhmodels.warehouse.locks import Lock, holding
from mhmodels.warehouse.migrate import SCHEMAS
from mhmodels.warehouse.programs import client_environment, find_client

_DUMP = "database.dump"
_FOLDERS = ("models", "seeds", "mappings", "queries")


def backup(warehouse: Warehouse, folder: Path) -> str:
    """The dump comes first: a model's files are written before its row, so every row in it has its files."""
    folder, settings = folder.resolve(), warehouse.settings
    with (
        warehouse.connect() as connection,
        holding(connection, Lock.DATA, shared=True),  # or a patient could be forgotten between the dump and its record
        new_folder(folder) as draft,
        progress.bar("Backing up"),
    ):
        execute(connection, "insert into ops.backups values (%s) on conflict do nothing", [str(folder)])
        schemas = [f"--schema={name}" for name in SCHEMAS if name != "derived"]
        _run(warehouse, connection, "pg_dump", "--format=custom", "--compress=1", *schemas, f"--file={draft / _DUMP}")
        for name in _FOLDERS:
            shutil.copytree(settings.folder(name), draft / name, ignore=shutil.ignore_patterns(".draft-*"))
        os.sync()
    return f"The database and models are in {folder}. It holds patient data, and is not encrypted."


def restore(warehouse: Warehouse, folder: Path) -> str:
    if not (folder / _DUMP).is_file():
        raise Refusal(f"{folder} has no {_DUMP}. Give a folder that `mhmodels backup` wrote.")
    settings = warehouse.settings
    with warehouse.connect() as connection, holding(connection, Lock.DATA), progress.bar("Restoring"):
        if value(connection, "select exists (select from ops.loads)"):
            raise Refusal("This database holds data. Restore into a new MHMODELS_HOME, or an empty database.")
        for name in _FOLDERS:
            shutil.copytree(folder / name, settings.folder(name), dirs_exist_ok=True)
        # If the restore fails, the next command makes the empty schemas again.
        execute(connection, f"drop schema if exists {', '.join(SCHEMAS)} cascade")
        options = ("--single-transaction", "--no-owner", "--no-privileges", "--dbname=")
        _run(warehouse, connection, "pg_restore", *options, str((folder / _DUMP).resolve()))
        execute(connection, "create schema derived; analyze")
        execute(connection, "grant select on ops.own_lists, ops.own_caseloads to public")  # for the row policies
    forgotten = _forget_again(
        open_warehouse(settings), read_ledger(folder / LEDGER) | read_ledger(settings.home / LEDGER)
    )
    return (
        f"Restored {folder}."
        + f" Erased again: {counted(forgotten, 'patient')} forgotten since it was made." * bool(forgotten)
        + "\nRun `mhmodels grant` again for each reader, and `mhmodels score` to write the week's files."
    )


def _forget_again(warehouse: Warehouse, hashes: set[str]) -> int:
    with warehouse.connect() as connection:
        known = (
            rows(connection, "select patient_id from raw.patients union select patient_id from risk.scores")
            if hashes
            else []
        )
    again = [row.patient_id for row in known if id_hash(row.patient_id) in hashes]
    for patient_id in again:
        forget(warehouse, patient_id, "a restore")
    with warehouse.connect() as connection:
        execute(
            connection,
            "insert into ops.forgotten (id_hash, forgotten_by) select unnest(%s::text[]), 'a restore' "
            "on conflict do nothing",
            [sorted(hashes)],
        )
    return len(again)


def _run(warehouse: Warehouse, connection: Connection, program: str, *arguments: str) -> None:
    path = find_client(program, warehouse.settings.postgres_bin)
    done = subprocess.run(
        [path, *arguments], env=os.environ | client_environment(connection), capture_output=True, text=True
    )
    if done.returncode:  # the lines after the first can quote a row
        raise Refusal(done.stderr.strip().partition("\n")[0] or f"{program} failed.")
