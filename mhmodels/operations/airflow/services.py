"""Airflow's services on one machine. They outlive the command that starts them."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
from filelock import FileLock

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.operations import heartbeat
from mhmodels.operations.airflow.environment import airflow_environment, secret
from mhmodels.store import Warehouse, open_warehouse

SERVICES = ("api-server", "dag-processor", "scheduler")
_OPTIONS = {"scheduler": ["--skip-serve-logs"]}  # its log server would listen on every interface
_STARTING_SECONDS, _STOPPING_SECONDS = 300, 30


def address(settings: Settings) -> str:
    return f"http://127.0.0.1:{settings.port}"


def running(settings: Settings) -> dict[str, bool]:
    """Whether each service is running. Empty if they have not been started, or were stopped."""
    return {name: process is not None for name, process in _processes(settings).items()}


def prepare(settings: Settings) -> None:
    """Migrates Airflow's database, and makes the user `admin` if there is none."""
    environment = airflow_environment(settings)
    with progress.bar("Preparing Airflow's database"):
        _run(settings, environment, "db", "migrate")
        user = (
            "--username=admin",
            "--firstname=mhmodels",
            "--lastname=admin",
            "--email=admin@localhost",
            "--role=Admin",
        )
        # The password goes through standard input, since other users can read a command's arguments.
        _run(settings, environment, "users", "create", *user, typed=f"{secret(settings, 'password')}\n" * 2)


def start(settings: Settings) -> None:
    with FileLock(settings.folder("airflow") / "lock"):
        processes = _processes(settings)
        if missing := [name for name in SERVICES if not processes.get(name)]:
            if "api-server" in missing and _answers(settings):
                raise Refusal(f"Port {settings.port} is in use. Set MHMODELS_PORT to another.")
            prepare(settings)
            environment = {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false"} | airflow_environment(settings)
            for name in missing:
                with _log(settings, name).open("a") as log:
                    processes[name] = psutil.Popen(
                        [sys.executable, "-m", "airflow", name, *_OPTIONS.get(name, ())],
                        env=environment,
                        cwd=settings.home,
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        start_new_session=True,
                    )
                started = {name: (each.pid, each.create_time()) for name, each in processes.items() if each}
                _record(settings).write_text(json.dumps(started))
                if name == "api-server":
                    _wait(settings, ["metadatabase"])  # a task that starts before the API answers would fail
        _wait(settings, ["scheduler", "dag_processor"])


def stop(settings: Settings) -> bool:
    """Stop the services, and return whether any was up. An interrupted task is retried after the next start."""
    with FileLock(settings.folder("airflow") / "lock"):
        parents = [process for process in _processes(settings).values() if process]
        everyone = [*parents, *(child for parent in parents for child in parent.children(recursive=True))]
        for signal, chosen in ("terminate", parents), ("terminate", everyone), ("kill", everyone):
            for process in chosen:
                with suppress(psutil.NoSuchProcess):
                    getattr(process, signal)()
            deadline = time.monotonic() + _STOPPING_SECONDS
            while any(map(_is_alive, chosen)) and time.monotonic() < deadline:
                time.sleep(0.2)
        _record(settings).unlink(missing_ok=True)
    return bool(parents)


def _record(settings: Settings) -> Path:
    return settings.folder("airflow") / "services.json"


def _log(settings: Settings, name: str) -> Path:
    return settings.folder("airflow", "logs") / f"{name}.log"


def _processes(settings: Settings) -> dict[str, psutil.Process | None]:
    """Each service's process, or None if it has ended. Ids are reused, so the start time must match too."""
    found: dict[str, psutil.Process | None] = {}
    for name, (pid, started) in json.loads(_record(settings).read_text()).items() if _record(settings).exists() else ():
        found[name] = None
        with suppress(psutil.NoSuchProcess):
            if abs((process := psutil.Process(pid)).create_time() - started) < 5 and _is_alive(process):
                found[name] = process
    return found


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _run(settings: Settings, environment: Mapping[str, str], *arguments: str, typed: str = "") -> None:
    with _log(settings, "setup").open("a") as log:
        command = [sys.executable, "-m", "airflow", *arguments]
        if subprocess.run(
            command, env=environment, input=typed.encode(), stdout=log, stderr=log, start_new_session=True
        ).returncode:
            raise Refusal(f"`airflow {' '.join(arguments[:2])}` failed. See {log.name}.")


def _answers(settings: Settings) -> bytes | None:
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", settings.port, timeout=10)) as server:
        server.request("GET", "/api/v2/monitor/health")
        return server.getresponse().read() or b"?"
    return None


def _wait(settings: Settings, parts: Sequence[str]) -> None:
    deadline = time.monotonic() + _STARTING_SECONDS
    with progress.bar("Waiting for Airflow"):
        while time.monotonic() < deadline:
            for name in (name for name, is_up in running(settings).items() if not is_up):
                raise Refusal(f"Airflow's {name} stopped. See {_log(settings, name)}.")
            health = json.loads(_answers(settings) or "{}")
            if all(health.get(part, {}).get("status") == "healthy" for part in parts):
                return
            time.sleep(1)
    raise Refusal(
        f"Airflow did not answer in {_STARTING_SECONDS} s. See the logs in {_log(settings, 'scheduler').parent}."
    )


def start_airflow(warehouse: Warehouse, *, prepare_only: bool) -> None:
    (prepare if prepare_only else start)(warehouse.settings)
    with warehouse.connect() as connection:
        heartbeat.beat(connection)


def stop_airflow(settings: Settings) -> bool:
    """Stop Airflow, record that for `status`, and return whether it was up."""
    was_started, was_up = bool(running(settings)), stop(settings)
    if was_started:
        with suppress(Refusal), open_warehouse(settings).connect() as connection:  # else the missed heartbeat shows it
            heartbeat.beat(connection, stopped=True)
    return was_up
