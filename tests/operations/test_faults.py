"""The Monday job is killed at seeded points. A reader must always see whole lists, and the next run must finish it."""

import os
import random
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import psutil
import psycopg2
import pytest

from mhmodels.core import Refusal
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster
from tests.conftest import change, table
from tests.operations.conftest import CANARY

# What each stage prints as it starts, and the longest wait after that before the kill.
STAGES = {"Loading the": 0.4, "Building the": 5, "Checking week": 1, "Scoring week": 0.1, "Writing the": 0.1}
VICTIMS = ("the run", "its worker", "postgres")
TABLES = ("risk.scores", "risk.crisis_list", "risk.reasons", "risk.not_scored", "care.patients", "care.trends")
SIZES = "select " + ", ".join(f"(select count(*) from {name}) as {name.replace('.', '_')}" for name in TABLES)
STALL = """
    create function public.stall() returns trigger language plpgsql
    as 'begin perform pg_advisory_xact_lock(1); return null; end';
    create trigger stall after insert on {} execute function public.stall()
"""


def result(home):
    warehouse = open_warehouse(home.settings)
    rows = [sorted(table(warehouse, f"select (to_jsonb(t) - 'run_id')::text from {name} as t")) for name in TABLES]
    return rows, sorted(str(file.relative_to(home.folder)) for file in home.folder.glob("teams/*/*/list.*"))


@pytest.fixture(scope="module")
def undisturbed(new_home):
    """The result, and the tables' sizes before and after it."""
    home = new_home()
    before = table(warehouse := open_warehouse(home.settings), SIZES)[0]
    home.run("run", home.delta)
    assert not home.hosts()
    logs = [*home.folder.rglob("*.log"), *home.folder.glob("models/*/*.json")]
    assert not [file for file in logs if CANARY in file.read_text()]
    assert CANARY not in str(
        [table(warehouse, f"select * from ops.{name}") for name in ("checks", "profiles", "loads")]
    )
    return result(home), {before, table(warehouse, SIZES)[0]}


@contextmanager
def only_whole_lists_seen(home, whole):
    warehouse, seen, done = Warehouse(home.settings, Cluster(home.settings).dsn()), set(), threading.Event()

    def read():
        while not done.wait(0.2):
            with suppress(Refusal, psycopg2.Error):  # the server is down
                seen.update(table(warehouse, SIZES))

    (reader := threading.Thread(target=read)).start()
    try:
        yield
    finally:
        done.set()
        reader.join()
    assert seen
    assert seen <= whole


def kill(victim, process, home):
    """Returns once the run has ended, which after a fault must be with a message."""
    if victim == "postgres":
        server = psutil.Process(int((home.folder / "postgres" / "data" / "postmaster.pid").read_text().split()[0]))
        for each in [server, *server.children()]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    else:
        (os.kill if victim == "the run" else os.killpg)(process.pid, signal.SIGKILL)
    said = process.communicate()[0]
    assert "Traceback" not in said
    assert CANARY not in said


def kill_during(stage, victim, delay, home):
    """If that stage is done already, the kill comes in the next that starts."""
    later = tuple(STAGES)[list(STAGES).index(stage) :]
    with home.start("run", home.delta) as process:
        said = ""
        while not (line := process.stdout.readline()).startswith(later):
            said += line
            assert line, said
        time.sleep(delay)
        kill(victim, process, home)


def kill_while_publishing(name, victim, home):
    """A trigger stalls the transaction once it has written that table."""
    change(warehouse := open_warehouse(home.settings), STALL.format(name))
    with warehouse.connect() as connection:
        connection.execute("select pg_advisory_lock(1)")
        with home.start("run", home.delta) as process:
            while not connection.value(
                "select true from pg_locks where locktype = 'advisory' and objid = 1 and classid = 0 and not granted"
            ):
                assert process.poll() is None, process.stdout.read()
                time.sleep(0.1)
            kill(victim, process, home)
    change(open_warehouse(home.settings), "drop function public.stall cascade")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 7))])
def test_after_any_kills_the_next_run_gives_the_undisturbed_result(new_home, undisturbed, seed):
    """Two kills in the short form, and eight in each of the six long ones."""
    home, draw = new_home(), random.Random(seed)
    with only_whole_lists_seen(home, undisturbed[1]):
        for stage in (
            ("Loading the", "Building the", "Building the", "Checking week", "Scoring week")
            if seed
            else ("Building the",)
        ):
            kill_during(stage, draw.choice(VICTIMS) if seed else "the run", draw.uniform(0, STAGES[stage]), home)
        for _ in range(2 if seed else 1):
            kill_while_publishing(draw.choice(TABLES), draw.choice(VICTIMS) if seed else "postgres", home)
        if seed:
            kill_during("Writing the", draw.choice(VICTIMS), draw.uniform(0, STAGES["Writing the"]), home)
        home.run("run", home.delta)
    assert result(home) == undisturbed[0]
    home.run("down")


@pytest.mark.long
def test_two_runs_at_once_publish_one_list(new_home, undisturbed):
    home = new_home()
    with only_whole_lists_seen(home, undisturbed[1]), home.start("run", home.delta) as other:
        said = home.run("run", home.delta) + other.communicate()[0]
    assert (other.returncode, said.count("Published week"), said.count("already published")) == (0, 1, 1)
    assert result(home) == undisturbed[0]


@pytest.mark.long
@pytest.mark.parametrize("free_megabytes", [0, 3])
def test_a_full_disk_loses_nothing(new_home, undisturbed, tmp_path, free_megabytes):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("it needs the right to mount a small disk")
    try:
        home = new_home(tmp_path)
        open_warehouse(home.settings)
        with (tmp_path / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(tmp_path).free - free_megabytes * 2**20)
        with only_whole_lists_seen(home, undisturbed[1]):
            with home.start("run", home.delta) as process:
                said = process.communicate()[0]
            assert process.returncode
            assert "Traceback" not in said
            assert "space" in said
            (tmp_path / "filler").unlink()
            home.run("run", home.delta)
        assert result(home) == undisturbed[0]
        home.run("down")
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
