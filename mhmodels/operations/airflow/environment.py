"""Airflow's configuration, as environment variables. Any that the user has set take priority."""

import os
import secrets
import sys
from pathlib import Path

from filelock import FileLock
from psycopg2.extensions import parse_dsn
from sqlalchemy import URL

from mhmodels.bundled import DAGS
from mhmodels.core.settings import Settings
from mhmodels.store.cluster import Cluster

DATABASE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"


def airflow_environment(settings: Settings) -> dict[str, str]:
    ours = {
        "AIRFLOW_HOME": str(settings.folder("airflow")),
        "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DEFAULT_TIMEZONE": settings.timezone.key,
        "AIRFLOW__CORE__PARALLELISM": str(4 + settings.shards),  # the list and the alerts never wait for training
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__API__PORT": str(settings.port),
        "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{settings.port}",
        "AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
        "AIRFLOW__API__SECRET_KEY": secret(settings, "session-key"),
        "AIRFLOW__API_AUTH__JWT_SECRET": secret(settings, "token-key"),
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "300",  # our DAGs change only with an upgrade
    }
    if DATABASE not in os.environ:
        ours[DATABASE] = _private_database(settings)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    return ours | dict(os.environ) | {"MHMODELS_HOME": str(settings.home), "PATH": path}


def secret(settings: Settings, name: str) -> str:
    """Read a secret, which is generated on first use in a file that only its owner can read."""
    file = settings.folder("airflow") / name
    with FileLock(file.with_name("secrets.lock")):
        if not file.exists() or not file.stat().st_size:
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(24 if name == "password" else 64))
    return file.read_text()


def _private_database(settings: Settings) -> str:
    cluster = Cluster(settings)
    cluster.start()
    cluster.create_database("airflow")
    given = parse_dsn(cluster.dsn())
    # With psycopg2, Airflow's asynchronous engine logs an error at every exit.
    url = URL.create(
        "postgresql+psycopg", given["user"], given["password"], database="airflow", query={"host": given["host"]}
    )
    return url.render_as_string(hide_password=False).replace("%2F", "/")
