"""Airflow's services on one machine. They outlive the command that starts them."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from mhmodels.core import Refusal, progress
from mhmodels.core.settings import Settings
from mhmodels.operations import heartbeat
from mhmodels.operations.airflow.environment import airflow_environment, secret
from mhmodels.operations.processes import Services, answer_of
from mhmodels.store import Warehouse, open_warehouse

SERVICES = ("api-server", "dag-processor", "scheduler")
_OPTIONS = {"scheduler": ["--skip-serve-logs"]}  # its log server would listen on every interface
_STARTING_SECONDS = 300


def address(settings: Settings) -> str:
    return f"http://127.0.0.1:{settings.port}"


def _services(settings: Settings) -> Services:
    return Services(settings, "airflow")


def running(settings: Settings) -> dict[str, bool]:
    return _services(settings).running()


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
    with (services := _services(settings)).lock():
        if missing := [name for name in SERVICES if not services.running().get(name)]:
            if "api-server" in missing and _answers(settings):
                raise Refusal(f"Port {settings.port} is in use. Set MHMODELS_PORT to another.")
            prepare(settings)
            environment = {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false"} | airflow_environment(settings)
            for name in missing:
                services.launch(name, ["airflow", name, *_OPTIONS.get(name, ())], environment)
                if name == "api-server":
                    _wait(settings, ["metadatabase"])  # a task that starts before the API answers would fail
        _wait(settings, ["scheduler", "dag_processor"])


def _run(settings: Settings, environment: Mapping[str, str], *arguments: str, typed: str = "") -> None:
    with _services(settings).log("setup").open("a") as log:
        command = [sys.executable, "-m", "airflow", *arguments]
        if subprocess.run(
            command, env=environment, input=typed.encode(), stdout=log, stderr=log, start_new_session=True
        ).returncode:
            raise Refusal(f"`airflow {' '.join(arguments[:2])}` failed. See {log.name}.")


def _answers(settings: Settings) -> bytes | None:
    return answer_of("127.0.0.1", settings.port, "/api/v2/monitor/health")


def _wait(settings: Settings, parts: Sequence[str]) -> None:
    deadline = time.monotonic() + _STARTING_SECONDS
    with progress.bar("Waiting for Airflow"):
        while time.monotonic() < deadline:
            for name in (name for name, is_up in running(settings).items() if not is_up):
                raise Refusal(f"Airflow's {name} stopped. See {_services(settings).log(name)}.")
            health = json.loads(_answers(settings) or "{}")
            if all(health.get(part, {}).get("status") == "healthy" for part in parts):
                return
            time.sleep(1)
    raise Refusal(
        f"Airflow did not answer in {_STARTING_SECONDS} s. See the logs in {settings.folder('airflow', 'logs')}."
    )


def start_airflow(warehouse: Warehouse, *, prepare_only: bool) -> None:
    (prepare if prepare_only else start)(warehouse.settings)
    with warehouse.connect() as connection:
        heartbeat.beat(connection)


def stop_airflow(settings: Settings) -> bool:
    """Stop Airflow, record that for `status`, and return whether it was up."""
    was_started, was_up = bool(running(settings)), _services(settings).stop()
    if was_started:
        with suppress(Refusal), open_warehouse(settings).connect() as connection:  # else the missed heartbeat shows it
            heartbeat.beat(connection, stopped=True)
    return was_up
