"""Backs up the database and the models, and restores them into a new home."""

import os
import shutil
from pathlib import Path

from mhmodels.core import Refusal, progress
from mhmodels.core.files import atomic_folder
from mhmodels.operations.forget import forget_again
from mhmodels.store import Lock, Warehouse, open_warehouse
from mhmodels.store.dumps import dump, load_dump
from mhmodels.store.forget_ledger import ForgetLedger
from mhmodels.store.migrate import SCHEMAS

_DUMP = "database.dump"
_FOLDERS = ("models", "seeds", "mappings", "queries", "features", "tasks")


def backup(warehouse: Warehouse, folder: Path) -> Path:
    """Write a backup. The dump is first: a model's files are written before its row, so every row has its files."""
    folder, settings = folder.resolve(), warehouse.settings
    with (
        warehouse.connect() as connection,
        connection.advisory_lock(
            Lock.DATA, shared=True
        ),  # or a patient could be forgotten between the dump and its record
        atomic_folder(folder) as draft,
        progress.bar("Backing up"),
    ):
        connection.execute("insert into ops.backups values (%s) on conflict do nothing", [str(folder)])
        ForgetLedger.open(connection, settings)  # so that no plain hash is copied
        dump(connection, settings.postgres_bin, [name for name in SCHEMAS if name != "derived"], draft / _DUMP)
        for name in _FOLDERS:
            shutil.copytree(settings.folder(name), draft / name, ignore=shutil.ignore_patterns(".draft-*"))
        os.sync()
    return folder


def restore(warehouse: Warehouse, folder: Path) -> int:
    """Fill an empty home, and return how many records were erased again, as they had been forgotten since."""
    if not (folder / _DUMP).is_file():
        raise Refusal(f"{folder} has no {_DUMP}. Give a folder that `mhmodels backup` wrote.")
    settings = warehouse.settings
    with warehouse.connect() as connection, connection.advisory_lock(Lock.DATA), progress.bar("Restoring"):
        if connection.value("select exists (select from ops.loads)"):
            raise Refusal("This database holds data. Restore into a new MHMODELS_HOME, or an empty database.")
        for name in (name for name in _FOLDERS if (folder / name).is_dir()):
            shutil.copytree(folder / name, settings.folder(name), dirs_exist_ok=True)
        for each in folder, settings.home:  # a missing key must stop it before any forgotten patient is back
            ForgetLedger(settings.home).read_from(each)
        # If the restore fails, the next command makes the empty schemas again.
        connection.execute(f"drop schema if exists {', '.join(SCHEMAS)} cascade")
        load_dump(connection, settings.postgres_bin, folder / _DUMP)
        connection.execute("create schema derived; analyze")
        connection.execute("grant select on ops.own_lists, ops.own_caseloads to public")  # for the row policies
    with (restored := open_warehouse(settings)).connect() as connection:
        connection.execute(
            "delete from staff.sessions; update staff.accounts set is_suspended = true"
        )  # some may have left
    return forget_again(restored, folder)
