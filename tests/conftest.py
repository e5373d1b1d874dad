import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from mhmodels.settings import Settings
from mhmodels.warehouse.cluster import ADMIN, Cluster
from mhmodels.warehouse.connection import Warehouse, execute, open_warehouse

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

SHARED = Path(os.environ.get("MHMODELS_TEST_DATA", Path(__file__).parents[2] / "shared"))
for name in [name for name in os.environ if name.startswith("MHMODELS_")]:
    del os.environ[name]  # the tests must never reach a developer's own home or database


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and expected files, which is not part of the project."""
    if not (SHARED / "cases").is_dir():
        pytest.skip("set MHMODELS_TEST_DATA to the folder of public data")
    return SHARED


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("cluster"))
    cluster = Cluster(settings)
    cluster.start()
    with Warehouse(settings, cluster.dsn(ADMIN, ADMIN)).connect() as connection:
        execute(connection, "alter system set fsync = off")
        execute(connection, "select pg_reload_conf()")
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


@pytest.fixture
def warehouse(new_warehouse):
    return new_warehouse()


def environment_of(warehouse):
    return {**os.environ, "MHMODELS_HOME": str(warehouse.settings.home), "MHMODELS_DATABASE_URL": warehouse.dsn}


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
