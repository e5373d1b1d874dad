"""Airflow's configuration, as environment variables. Any that the user has set stand."""

import os
import sys
from pathlib import Path

from psycopg2.extensions import parse_dsn
from sqlalchemy import URL

from mhmodels.bundled import DAGS
from mhmodels.settings import Settings
from mhmodels.warehouse.cluster import Cluster

_DATABASE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"


def airflow_environment(settings: Settings) -> dict[str, str]:
    ours = {
        "AIRFLOW_HOME": str(settings.folder("airflow")),
        "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DEFAULT_TIMEZONE": settings.timezone.key,
        "AIRFLOW__CORE__PARALLELISM": "2",
        "AIRFLOW__API__HOST": "127.0.0.1",
    }
    if _DATABASE not in os.environ:
        ours[_DATABASE] = _private_database(settings)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    return ours | dict(os.environ) | {"MHMODELS_HOME": str(settings.home), "PATH": path}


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
