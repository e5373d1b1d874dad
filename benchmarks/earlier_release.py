"""Times the same commands on the same extracts with an earlier release and with this one, turn about.

    git worktree add EARLIER 940401f && make -C EARLIER setup
    python -m benchmarks.earlier_release FOLDER --python EARLIER/.venv/bin/python

Each has a home of its own in the folder, which should be new. The models are the baselines and the trees.
"""

import json
import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.trust import Cost, apart, parser, timed
from mhmodels.core.weeks import WEEK
from mhmodels.simulate import simulate

_PART = 250_000  # patients, who take 12 GB to simulate
_READ = "train --models one_year_total"  # which is all reading
_MODELS = "--models one_year_total,logreg5,struct_xgb --trials 0"
STEPS = {
    "first load": "ingest first",
    "first check": "check",
    "first training": f"train {_MODELS}",
    "first list": "score",
    "Monday's job": "run delta",
    "training set": _READ,
    "training again": f"train {_MODELS}",
    "evaluate": f"evaluate {_MODELS}",
    "whole state again": "ingest whole",
}


def write_part(patients: int, seed: int, years: int, part: int | None, whole: bool) -> None:
    """A larger trust is written in parts with ids of their own, as shards."""
    trust = simulate(patients, seed + (part or 0), years=years, cohort="relapse")
    first, second = trust.as_of - 2 * WEEK, trust.as_of - WEEK
    if whole:
        trust.write("whole")
    for name, extract in ("first", trust.as_it_stood(first)), ("delta", trust.as_it_stood(second).delta(first)):
        if part is None:
            extract.write(name, file_format="parquet" if name == "first" else "csv")
            continue
        for table, rows in extract.tables.items():
            ids = pl.col("^(id|patient_id|display_id|merged_into)$")
            rows.with_columns((f"{part}-" + ids).name.keep()).write_parquet(
                f"{name}/{table}/{part}.parquet", mkdir=True
            )
        manifest = {"as_of": str(extract.as_of), "delta": name == "delta", "simulated": True}
        Path(name, "manifest.json").write_text(json.dumps(manifest))


def _environment(home: Path) -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if not name.startswith("MHMODELS_")} | {
        "MHMODELS_HOME": str(home),
        "PYTHONPATH": "",
    }


def _query(python: str, home: Path, query: str) -> str:
    command = [python, "-m", "mhmodels", "sql", query]
    return subprocess.check_output(command, env=_environment(home), text=True).split()[-1]


def _time(python: str, home: Path, arguments: str) -> Cost:
    _query(python, home, "select 1")  # which starts Postgres
    server = int((home / "postgres" / "data" / "postmaster.pid").read_text().split()[0])
    os.sync()
    return timed([python, "-m", "mhmodels", *arguments.split()], _environment(home), server)


def main() -> None:
    arguments = parser(__doc__, 59_750)
    arguments.add_argument("--python", help="The Python of the earlier release. Default: time this one alone.")
    arguments.add_argument("--years", type=int, default=8)
    arguments.add_argument("--exclude", metavar="FROM:TO", help="Weeks not to train on, where only Monday is wanted.")
    arguments.add_argument("--skip", nargs="*", default=[], choices=list(STEPS))
    given = arguments.parse_args()
    pythons = {"earlier": given.python and str(Path(given.python).absolute()), "this": sys.executable}
    releases = [(python, given.folder.absolute() / name) for name, python in pythons.items() if python]
    given.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(given.folder)
    parts = math.ceil(given.patients / _PART)
    for part in range(parts) if parts > 1 else [None]:
        apart(
            partial(
                write_part,
                given.patients // parts,
                given.seed,
                given.years,
                part,
                "whole state again" not in given.skip,
            )
        )
    try:
        _query(*releases[-1], "update ops.first_task set task = 'relapse' returning task")  # as the earlier one has it
        for title in (title for title in STEPS if title not in given.skip):
            step = STEPS[title] + f" --exclude {given.exclude}" * bool(
                given.exclude and STEPS[title].startswith("train")
            )
            costs = [_time(*release, step) for release in releases]
            figures = "".join(f"{cost.seconds:8.1f} s{cost.gigabytes:6.1f} GB" for cost in costs)
            print(f"{title:<20}{figures}{costs[0].seconds / costs[-1].seconds:7.2f}x", flush=True)
        sizes = (_query(*release, "select pg_database_size(current_database())") for release in releases)
        print(f"{'database':<20}" + "".join(f"{int(size) / 1e9:16.2f} GB" for size in sizes))
    finally:
        for python, home in releases:
            subprocess.run([python, "-m", "mhmodels", "down"], env=_environment(home), check=False)


if __name__ == "__main__":
    main()
