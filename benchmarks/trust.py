"""A loaded simulated trust for benchmarks to share, and the timing of real commands against it."""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from mhmodels.core.settings import Settings
from mhmodels.operations.demo import SMALL_ENCODER
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import Cluster

_WRITE = """
import sys
from datetime import timedelta
from mhmodels.simulate import simulate
trust = simulate(int(sys.argv[1]), int(sys.argv[2]), cohort="relapse")
before = trust.as_of - timedelta(weeks=1)
trust.as_it_stood(before).write("first", file_format="parquet", true_risk=sys.argv[3] == "True")
trust.delta(before).write("delta")
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float = 0

    def print(self, title: str) -> None:
        print(f"{title:<20}{self.seconds:8.1f} s" + f"{self.gigabytes:6.1f} GB" * bool(self.gigabytes), flush=True)


def parser(description: str | None, patients: int) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("folder", type=Path, help="A scratch folder. A trust that is already in it is used again.")
    made.add_argument("--patients", type=int, default=patients)
    made.add_argument("--seed", type=int, default=1)
    return made


def write_extracts(folder: Path, patients: int, seed: int, *, true_risk: bool = False) -> None:
    """`first` is the trust as it stood a week before its cut-off, and `delta` that last week."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "delta").exists():
        subprocess.run([sys.executable, "-c", _WRITE, str(patients), str(seed), str(true_risk)], cwd=folder, check=True)


@contextmanager
def new_home(home: Path, task: str = "relapse") -> Iterator[Warehouse]:
    """By default its lists are for the paper's task, as in an upgraded home."""
    settings = Settings(home=home, database_url=None, encoder=SMALL_ENCODER)
    try:
        with (warehouse := open_warehouse(settings)).connect() as connection:
            connection.execute("update ops.first_task set task = %s", [task])
        yield warehouse
    finally:
        Cluster(settings).stop()


@contextmanager
def loaded_trust(folder: Path, patients: int, seed: int, *, true_risk: bool = False) -> Iterator[Warehouse]:
    write_extracts(folder, patients, seed, true_risk=true_risk)
    with new_home(folder / "home") as warehouse:
        if not (folder / "loaded").exists():
            command(warehouse, "ingest", folder / "first")
            (folder / "loaded").touch()
        yield warehouse


def command(warehouse: Warehouse, *arguments: object) -> Cost:
    """Runs `mhmodels` as a user would. Memory is the peak for it, its children and Postgres together."""
    settings = warehouse.settings
    environment = {name: text for name, text in os.environ.items() if not name.startswith("MHMODELS_")}
    environment |= {"MHMODELS_HOME": str(settings.home), "MHMODELS_ENCODER": settings.encoder}
    server = int((settings.home / "postgres" / "data" / "postmaster.pid").read_text().split()[0])
    return timed([sys.executable, "-m", "mhmodels", *map(str, arguments)], environment, server)


def timed(program: list[str], environment: dict[str, str] | None = None, *others: int) -> Cost:
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(program, env=environment, stdout=sys.stderr) as process:
        while process.poll() is None:
            peak = max(peak, sum(map(_memory, (process.pid, *others))))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
    if process.returncode and program[-1] != "status":  # it finds a simulated trust's list stale
        sys.exit(f"{' '.join(program)} failed.")
    return Cost(time.perf_counter() - started, peak / 1e9)


def _memory(pid: int) -> int:
    """Each process's private pages, and the largest shared part once."""
    used = []
    with suppress(psutil.NoSuchProcess):
        for process in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                used.append(process.memory_info())
    return int(sum(each.rss - each.shared for each in used) + max((each.shared for each in used), default=0))


def measured[T](step: Callable[[], T]) -> tuple[T, float, float]:
    """Its result, its seconds and the process's peak memory in GB."""
    start = time.perf_counter()
    result = step()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return result, time.perf_counter() - start, peak / 1e9


def apart[T](step: Callable[[], T]) -> tuple[T, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measured, step).result()
