import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from psycopg2.extensions import parse_dsn

from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.operations import weekly
from mhmodels.simulate import simulate
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import ADMIN, OWNER, Cluster

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

SHARED = Path(os.environ.get("MHMODELS_TEST_DATA", Path(__file__).parents[2] / "shared"))
NEWER_POSTGRES = os.environ.get("MHMODELS_TEST_NEWER_POSTGRES")

for name in [name for name in os.environ if re.match("MHMODELS_(?!TEST_)", name)]:
    del os.environ[name]  # the tests must never reach a developer's own home or database


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and expected files, which is not part of the project."""
    if not (SHARED / "cases").is_dir():
        pytest.skip("set MHMODELS_TEST_DATA to the folder of public data")
    return SHARED


@pytest.fixture(scope="session")
def newer_postgres():
    """The programs of a later Postgres than the tests' server."""
    return Path(
        NEWER_POSTGRES or pytest.skip("set MHMODELS_TEST_NEWER_POSTGRES to the bin folder of Postgres 17 or later")
    )


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("cluster"))
    cluster = Cluster(settings)
    cluster.start()
    with Warehouse(settings, cluster.dsn(ADMIN, ADMIN)).connect() as connection:
        connection.execute("alter system set fsync = off")
        connection.execute("select pg_reload_conf()")
    yield cluster
    cluster.stop()
    shutil.rmtree(settings.home)


@pytest.fixture(scope="session")
def new_warehouse(cluster, tmp_path_factory):
    """Makes an empty database and home, reached as a trust's own server is: by URL, with no superuser."""

    def make(**settings):
        name = f"test_{uuid.uuid4().hex}"
        cluster.create_database(name)
        home = tmp_path_factory.mktemp("home")
        return open_warehouse(Settings(home=home, database_url=cluster.dsn(name), **settings))

    return make


@pytest.fixture(scope="session")
def copy_of(cluster, tmp_path_factory):
    """Makes a copy of a warehouse's database and home that a test may change."""

    def copy(original, **settings):
        name, home = f"test_{uuid.uuid4().hex}", tmp_path_factory.mktemp("home")
        with Warehouse(original.settings, cluster.dsn(ADMIN, ADMIN)).connect() as connection:
            template = parse_dsn(original.dsn)["dbname"]
            connection.execute(f"create database {name} owner {OWNER} template {template} strategy file_copy")
        shutil.copytree(original.settings.home, home, dirs_exist_ok=True)
        return open_warehouse(Settings(home=home, database_url=cluster.dsn(name), **settings))

    return copy


@pytest.fixture(scope="session")
def trust():
    return simulate(2000, seed=11, years=4, cohort="relapse")


@pytest.fixture(scope="session")
def last_week_published(new_warehouse, trust, tmp_path_factory):
    """The whole job, run on the simulated trust as it stood a week before its cut-off. Copy it to change it."""
    warehouse, extract = new_warehouse(), tmp_path_factory.mktemp("extract")
    trust.as_it_stood(trust.as_of - WEEK).write(extract)
    list(weekly.run(warehouse, extract))
    return warehouse


def table(warehouse, query, *parameters):
    with warehouse.connect() as connection:
        return connection.rows(query, parameters or None)


def change(warehouse, statement, *parameters):
    with warehouse.connect() as connection:
        return connection.execute(statement, parameters or None)


@pytest.fixture
def warehouse(new_warehouse):
    return new_warehouse()


def environment_of(warehouse):
    ours = {"HOME": str(warehouse.settings.home), "DATABASE_URL": warehouse.dsn, "ENCODER": warehouse.settings.encoder}
    return {**os.environ, **{f"MHMODELS_{name}": text for name, text in ours.items()}}


@pytest.fixture(scope="session")
def command():
    """Runs the real command against a warehouse."""

    def run(warehouse, *arguments):
        return subprocess.run(
            [sys.executable, "-m", "mhmodels", *map(str, arguments)],
            env=environment_of(warehouse),
            capture_output=True,
            text=True,
        )

    return run
