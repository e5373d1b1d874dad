"""Runs dbt, from a copy of the project in the home."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from importlib import import_module
from pathlib import Path

from mhmodels.bundled import DBT_PROJECT
from mhmodels.core import Refusal, progress
from mhmodels.features.code_lists import as_csv, by_key, read_code_lists
from mhmodels.features.common_codes import common_code_sources
from mhmodels.features.declaration import as_declared
from mhmodels.features.generate import dbt_files
from mhmodels.features.own_features import own_sources
from mhmodels.store import Connection, Warehouse
from mhmodels.store.programs import client_environment

# Every join here is of many rows to a short list, and a merge join would sort the many.
# Plans need only rough statistics, and fine ones of arrays take a second a table.
_SESSION = "-c jit=off -c work_mem=256MB -c enable_mergejoin=off -c default_statistics_target=15"
# dbt is brief, and would spend a quarter of its start and all of its exit looking for garbage.
_DBT = "import gc; gc.disable(); from dbt.cli.main import cli; gc.freeze(); cli()"
_FOLDERS = ("macros", "models", "seeds", "tests")


class DbtProject:
    """The packaged dbt project, with the trust's own code lists in place of ours, and its own features beside ours."""

    def __init__(self, warehouse: Warehouse, connection: Connection) -> None:
        self._settings = warehouse.settings
        self.folder = self._settings.folder("dbt")
        self._inherited: list[int] = []
        lists = read_code_lists(self._settings.home)
        paths = [*DBT_PROJECT.glob("*.yml"), *(path for name in _FOLDERS for path in (DBT_PROJECT / name).rglob("*.*"))]
        self._files = {str(path.relative_to(DBT_PROJECT)): path.read_text() for path in sorted(paths)}
        self._files |= {f"seeds/{name}.csv": as_csv(table) for name, table in lists.items()}
        common = common_code_sources(connection)
        added = [*common, *own_sources(self._settings.home, common)]
        self.declared = as_declared(added)
        self._files |= dbt_files(self.declared) if added else {}
        self.code_lists = by_key(lists)
        self.hash = hashlib.sha256(repr(self._files).encode()).hexdigest()

    @contextmanager
    def dbt_lock(self) -> Iterator[None]:
        """dbt outlives a run that is killed. It inherits this lock, so the next run waits until it has gone."""
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._inherited = [lock.fileno()]
            yield

    def run(self, connection: Connection, title: str, week: date, *arguments: str, preload: str | None = None) -> None:
        """The caller holds the data lock, and is `dbt_lock`. `preload` is imported while dbt starts, on one core."""
        self._copy()
        command = [sys.executable, "-c", _DBT, *arguments, "--threads", str(self._settings.workers)]
        said = []
        with (
            progress.bar(title, total=1) as advance,
            subprocess.Popen(
                command,
                cwd=self.folder,
                env=_environment(connection, self.folder, week),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                pass_fds=self._inherited,
            ) as process,
        ):
            try:
                if preload:
                    import_module(preload)
                for line in process.stdout or ():
                    said.append(line)
                    if done := re.search(r"\d+ of (\d+) (OK|PASS)", line):
                        advance(1 / int(done[1]))
            except BaseException:
                process.terminate()
                raise
        if process.returncode:
            summary = re.split(r"Completed with .*\n", "".join(said))[-1].strip()[-3000:]
            raise Refusal(f"dbt failed. Its log is in {self.folder / 'logs'}.\n{summary}")

    def _copy(self) -> None:
        for name in _FOLDERS:
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for name, text in self._files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)


def _environment(connection: Connection, folder: Path, week: date) -> dict[str, str]:
    info = connection.info
    return {
        **{name: text for name, text in os.environ.items() if not name.startswith("DBT_")},
        **client_environment(connection),
        "PGOPTIONS": f"{info.options} {_SESSION}",
        "DBT_ENV_SECRET_PASSWORD": info.password or "",
        "DBT_PROFILES_DIR": str(folder),
        "DBT_LOG_LEVEL_FILE": "info",
        "DO_NOT_TRACK": "1",
        "MHMODELS_BUILD_WEEK": week.isoformat(),
        "PYTHONUNBUFFERED": "1",
    }
