"""Services that outlive the command that starts them."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil
from filelock import FileLock

from mhmodels.core.settings import Settings

_STOPPING_SECONDS = 30


@dataclass(frozen=True)
class Services:
    """Those whose record and logs are in one folder of the home."""

    settings: Settings
    folder: str

    def lock(self) -> FileLock:
        return FileLock(self.settings.folder(self.folder) / "lock")

    def log(self, name: str) -> Path:
        return self.settings.folder(self.folder, "logs") / f"{name}.log"

    def running(self) -> dict[str, bool]:
        """Whether each service is running. Empty if they have not been started, or were stopped."""
        return {name: process is not None for name, process in self._processes().items()}

    def launch(self, name: str, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        """Run a Python module. The caller holds the lock."""
        with self.log(name).open("a") as log:
            process = psutil.Popen(
                [sys.executable, "-m", *arguments],
                env=environment,
                cwd=self.settings.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        processes = self._processes() | {name: process}
        self._record.write_text(
            json.dumps({name: (each.pid, each.create_time()) for name, each in processes.items() if each})
        )

    def stop(self) -> bool:
        """Return whether any was up."""
        with self.lock():
            parents = [process for process in self._processes().values() if process]
            everyone = [*parents, *(child for parent in parents for child in parent.children(recursive=True))]
            for signal, chosen in ("terminate", parents), ("terminate", everyone), ("kill", everyone):
                for process in chosen:
                    with suppress(psutil.NoSuchProcess):
                        getattr(process, signal)()
                deadline = time.monotonic() + _STOPPING_SECONDS
                while any(map(_is_alive, chosen)) and time.monotonic() < deadline:
                    time.sleep(0.2)
            self._record.unlink(missing_ok=True)
        return bool(parents)

    @property
    def _record(self) -> Path:
        return self.settings.folder(self.folder) / "services.json"

    def _processes(self) -> dict[str, psutil.Process | None]:
        """Each service's process, or None if it has ended. Ids are reused, so the start time must match too."""
        found: dict[str, psutil.Process | None] = {}
        for name, (pid, started) in json.loads(self._record.read_text()).items() if self._record.exists() else ():
            found[name] = None
            with suppress(psutil.NoSuchProcess):
                if abs((process := psutil.Process(pid)).create_time() - started) < 5 and _is_alive(process):
                    found[name] = process
        return found


def answer_of(host: str, port: int, path: str) -> bytes | None:
    """What a service on this machine says, or None if nothing is listening."""
    with suppress(OSError), closing(HTTPConnection(host, port, timeout=10)) as server:
        server.request("GET", path, headers={"Host": "localhost"})
        return server.getresponse().read() or b"?"
    return None


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
