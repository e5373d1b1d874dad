import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.operations import weekly
from mhmodels.operations.demo import SMALL_ENCODER
from mhmodels.simulate import simulate
from mhmodels.store import open_warehouse
from mhmodels.store.cluster import Cluster

CANARY = "CANARY7Q"
# Python loads this into every process of a run, dbt's and Airflow's too.
_WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        where = arguments[0] if event == "socket.getaddrinfo" else arguments[1]
        if event == "socket.getaddrinfo" or isinstance(where, tuple):
            with open(os.path.join(os.path.dirname(__file__), "hosts"), "a") as hosts:
                print(where[0] if isinstance(where, tuple) else where, file=hosts)
sys.addaudithook(watch)
"""


@dataclass(frozen=True)
class Home:
    """A home with a private cluster of its own, which a test may kill."""

    folder: Path
    delta: Path
    watched: Path

    @property
    def settings(self):
        return Settings(home=self.folder, encoder=SMALL_ENCODER)

    def start(self, *arguments, log=None, **others):
        ours = {"MHMODELS_HOME": str(self.folder), "MHMODELS_ENCODER": SMALL_ENCODER, "PYTHONPATH": str(self.watched)}
        command = [sys.executable, "-m", "mhmodels", *map(str, arguments)]
        said = {"stdout": log.open("w") if log else subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, env=os.environ | ours | others, start_new_session=True, **said)

    def run(self, *arguments, **others):
        with self.start(*arguments, **others) as process:
            said = process.communicate()[0]
        assert process.returncode == 0, said[-3000:]
        assert CANARY not in said
        return said

    def hosts(self):
        return set((self.watched / "hosts").read_text().split())


@pytest.fixture(scope="package")
def new_home(tmp_path_factory):
    """Makes copies of a small trust with one week published. Every id and note in it holds the canary."""
    folder, trust, homes = tmp_path_factory.mktemp("first"), simulate(700, seed=5, years=4, cohort="relapse"), []
    trust.as_it_stood(trust.as_of - WEEK).write(folder / "extract", file_format="parquet")
    trust.delta(trust.as_of - WEEK).write(folder / "delta", file_format="parquet")
    for file in folder.glob("*/*.parquet"):
        pl.read_parquet(file).with_columns(
            pl.col("^(patient_id|merged_into|text)$").str.replace("^", CANARY)
        ).write_parquet(file)
    settings = Settings(home=folder / "home")
    list(weekly.run(open_warehouse(settings), folder / "extract"))
    Cluster(settings).stop()

    def make(parent=None):
        own = tmp_path_factory.mktemp("home")
        (own / "sitecustomize.py").write_text(_WATCH)
        (own / "hosts").touch()
        subprocess.run(["cp", "-a", settings.home, (parent or own) / "home"], check=True)
        homes.append(Home((parent or own) / "home", folder / "delta", own))
        return homes[-1]

    yield make
    for home in homes:
        if home.folder.exists():
            home.run("down")
            shutil.rmtree(home.folder)
