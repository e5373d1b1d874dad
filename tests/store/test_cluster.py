import os
import pwd
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from psycopg2.extensions import make_dsn, parse_dsn

from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.store import Lock, open_warehouse
from mhmodels.store.cluster import Cluster


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """In a folder that only its owner can enter, with a path too long for a socket and awkward to quote."""
    closed = tmp_path_factory.mktemp("closed")
    closed.chmod(0o700)
    settings = Settings(home=closed / ("a trust's $home " * 8))
    with ThreadPoolExecutor(3) as pool:
        warehouses = list(pool.map(open_warehouse, [settings] * 3))
    yield warehouses[0]
    Cluster(settings).stop()


def test_commands_that_start_together_share_one_migrated_cluster(private):
    with private.connect() as connection:
        assert connection.value("select count(*) from ops.alembic_version") == 1
        assert connection.value("select count(*) from risk.crisis_list") == 0
        assert not connection.value("select rolsuper from pg_roles where rolname = current_user")


def test_it_is_closed_to_others(private):
    with private.connect() as connection:
        assert connection.value("show listen_addresses") == ""
    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(make_dsn(private.dsn, password="guess"))
    for path in private.settings.home, private.settings.home / "postgres" / "password":
        assert path.stat().st_mode & 0o077 == 0
    assert os.stat(parse_dsn(private.dsn)["host"]).st_mode & 0o077 == 0  # noqa: PTH116


def test_the_server_never_runs_as_root_and_logs_no_values(private):
    assert (private.settings.home / "postgres" / "data").stat().st_uid != pwd.getpwnam("root").pw_uid
    with private.connect() as connection, pytest.raises(psycopg2.DataError):
        connection.execute("select 'canary'::integer")
    assert "canary" not in (private.settings.home / "postgres" / "server.log").read_text()


def test_it_comes_back_with_its_data_after_a_stop_and_after_a_crash(private):
    with private.connect() as connection:
        connection.execute("create table kept as select 7 as number")
    assert Cluster(private.settings).stop()
    assert not Cluster(private.settings).is_up()
    open_warehouse(private.settings)

    pid_file = private.settings.home / "postgres" / "data" / "postmaster.pid"
    os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)  # stops at once, with no checkpoint
    while pid_file.exists():
        time.sleep(0.05)
    with open_warehouse(private.settings).connect() as connection:
        assert connection.value("select number from kept") == 7


def test_a_database_from_a_newer_release_is_refused(warehouse):
    with warehouse.connect() as connection:
        connection.execute("update ops.alembic_version set version_num = '9999'")
    with pytest.raises(Refusal, match="newer mhmodels"):
        open_warehouse(warehouse.settings)


def test_someone_elses_schema_is_never_taken_over(cluster, tmp_path):
    cluster.create_database("occupied")
    with psycopg2.connect(cluster.dsn("occupied")) as connection:
        connection.cursor().execute("create schema derived")
    connection.close()
    with pytest.raises(Refusal, match="database of its own"):
        open_warehouse(Settings(home=tmp_path, database_url=cluster.dsn("occupied")))


def test_a_bad_url_is_refused_without_its_password(tmp_path):
    with pytest.raises(Refusal) as refusal:
        open_warehouse(Settings(home=tmp_path, database_url="postgres-ish://me:secret@nowhere"))
    assert "secret" not in str(refusal.value)


def test_a_load_waits_for_readers(warehouse):
    got_it = threading.Event()

    def load():
        with warehouse.connect() as connection, connection.advisory_lock(Lock.DATA):
            got_it.set()

    with warehouse.connect() as one, warehouse.connect() as two:
        with one.advisory_lock(Lock.DATA, shared=True), two.advisory_lock(Lock.DATA, shared=True):
            threading.Thread(target=load).start()
            assert not got_it.wait(0.5)
        assert got_it.wait(30)
