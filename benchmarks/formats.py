"""Times `ingest` of each standard format beside the same rows in our own layout, at two sizes.

    python -m benchmarks.formats FOLDER

A simulated trust is written in the format and loaded. What was stored is then written as CSV, and loaded into a new
home. Starting Python and importing are not timed.
"""

import shutil
from datetime import timedelta
from functools import partial
from pathlib import Path

from benchmarks.format_files import WRITERS
from benchmarks.trust import apart, new_home, parser
from mhmodels.simulate import DEFAULT_AS_OF, simulate
from mhmodels.sources.contract import TABLES
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import Guard, LoadOptions
from mhmodels.store import Warehouse


def write(folder: Path, patients: int, seed: int) -> None:
    tables = simulate(patients, seed, cohort="relapse").as_it_stood(DEFAULT_AS_OF - timedelta(days=1)).snapshot().tables
    for name, writer in WRITERS.items():
        (folder / name).mkdir(parents=True)
        writer(tables, folder / name)


def load(warehouse: Warehouse, folder: Path, standard: str | None) -> int:
    report = ingest(warehouse, folder, LoadOptions(DEFAULT_AS_OF, format=standard, allow=[Guard.DATES]))
    assert not any(table.rejected for table in report.tables)
    return sum(table.changes.added for table in report.tables)


def write_ours(warehouse: Warehouse, folder: Path) -> None:
    """With the columns that the format filled."""
    folder.mkdir()
    with warehouse.connect() as connection, connection.cursor() as cursor:
        for table in TABLES:
            counts = ", ".join(f"count({name}) as {name}" for name in table.columns if name != "deleted")
            if filled := [
                name
                for name, count in connection.rows(f"select {counts} from raw.{table.name}")[0]._asdict().items()
                if count
            ]:
                with (folder / f"{table.name}.csv").open("wb") as file:
                    cursor.copy_expert(
                        f"copy raw.{table.name} ({', '.join(filled)}) to stdout (format csv, header)", file
                    )


def main() -> None:
    given = parser(__doc__, 30_000).parse_args()
    print(f"{'':<8}{'patients':>9}{'rows':>12}{'MB':>7}{'seconds':>9}{'ours':>7}{'ratio':>7}{'peak GB':>9}{'ours':>6}")
    for patients in given.patients // 10, given.patients:
        apart(partial(write, folder := given.folder / str(patients), patients, given.seed))
        for name in WRITERS:
            size = sum(path.stat().st_size for path in (folder / name).rglob("*")) / 1e6
            with new_home(folder / f"{name}-home") as warehouse:
                rows, seconds, peak = apart(partial(load, warehouse, folder / name, name))
                write_ours(warehouse, ours := folder / f"{name}-ours")
            with new_home(folder / f"{name}-other-home") as warehouse:
                same, baseline, our_peak = apart(partial(load, warehouse, ours, None))
            assert same == rows
            figures = f"{rows:>12,}{size:>7.0f}{seconds:>9.1f}{baseline:>7.1f}{seconds / baseline:>7.2f}"
            figures += f"{peak:>9.2f}{our_peak:>6.2f}"
            print(f"{name:<8}{patients:>9,}{figures}", flush=True)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
