"""Times `ingest` beside a plain COPY of the same files, then a week's delta and a whole-state reload.

    python -m benchmarks.ingest --patients 59750

Everything happens in a temporary folder with a cluster of its own. Each step runs in a fresh process, so that its
peak memory is its own. Starting Python and importing are not timed.
"""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.trust import apart
from mhmodels.core.settings import Settings
from mhmodels.core.weeks import WEEK
from mhmodels.simulate import DEFAULT_AS_OF, simulate
from mhmodels.sources.ingest import ingest
from mhmodels.store import Warehouse, open_warehouse
from mhmodels.store.cluster import ADMIN, Cluster


def write_extracts(folder: Path, patients: int, seed: int) -> None:
    trust = simulate(patients, seed, cohort="relapse")
    first, second = DEFAULT_AS_OF - 2 * WEEK, DEFAULT_AS_OF - WEEK
    trust.as_it_stood(first).write(folder / "first")
    trust.as_it_stood(second).delta(first).write(folder / "delta")
    trust.write(folder / "reload")


def plain_copy(warehouse: Warehouse, extract: Path) -> None:
    """Into typed tables with no index. They are made in the same transaction, which is COPY at its fastest."""
    with warehouse.connect() as connection, connection.transaction(), connection.cursor() as cursor:
        connection.execute("create schema plain")
        for path in extract.glob("*.csv"):
            with path.open("rb") as file:
                columns = file.readline().decode().strip()
                typed = f"select {columns} from raw.{path.stem}, (select false as deleted) as flag with no data"
                connection.execute(f"create table plain.{path.stem} as {typed}")
                cursor.copy_expert(f"copy plain.{path.stem} from stdin (format csv)", file, size=1 << 20)


def load(warehouse: Warehouse, extract: Path) -> int:
    return sum(table.read for table in ingest(warehouse, extract).tables)


def compare(folder: Path, cluster: Cluster, warehouse: Warehouse) -> None:
    def settle() -> None:
        with Warehouse(warehouse.settings, cluster.dsn(ADMIN, ADMIN)).connect() as connection:
            connection.execute("checkpoint")

    _, baseline, _ = apart(partial(plain_copy, warehouse, folder / "first"))
    with warehouse.connect() as connection:
        connection.execute("drop schema plain cascade")
    print(f"{'':<20}{'rows':>12}{'seconds':>10}{'x COPY':>8}{'peak GB':>9}")
    print(f"{'plain COPY':<20}{'':>12}{baseline:>10.1f}{1:>8.2f}")
    for title, name in (("first load", "first"), ("a week's delta", "delta"), ("whole-state reload", "reload")):
        settle()
        rows, seconds, peak = apart(partial(load, warehouse, folder / name))
        print(f"{title:<20}{rows:>12,}{seconds:>10.1f}{seconds / baseline:>8.2f}{peak:>9.2f}", flush=True)
        shutil.rmtree(folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--patients", type=int, default=59_750)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(partial(write_extracts, folder, arguments.patients, arguments.seed))
        settings = Settings(home=folder / "home", database_url=None)
        cluster = Cluster(settings)
        try:
            compare(folder, cluster, open_warehouse(settings))
        finally:
            cluster.stop()


if __name__ == "__main__":
    main()
