"""Times a whole caseload with many events, from its first load to a Monday's job.

    python -m benchmarks.events FOLDER --patients 60000 --events 50000000

The simulated trust gains random events with values, of 5,000 codes, of which the nth is n times rarer than the first.
The trees are trained on the last two years.
"""

import json
import shutil
from datetime import date, datetime, time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.trust import apart, command, new_home, parser
from mhmodels.core.weeks import WEEK
from mhmodels.simulate import DEFAULT_AS_OF, simulate

CODES, YEARS = 5_000, 4
_SHARD = 2_000_000
_FIRST = DEFAULT_AS_OF - WEEK


def write_extracts(folder: Path, patients: int, events: int, seed: int) -> None:
    trust, rng = simulate(patients, seed, years=YEARS, notes="none"), np.random.default_rng(seed)
    first, weeks = trust.as_it_stood(_FIRST), 52 * YEARS
    ids = first.tables["patients"].filter(pl.col("died_at").is_null())["patient_id"]
    for name, extract, until, span in ("first", first, _FIRST, weeks), ("delta", trust.delta(_FIRST), trust.as_of, 1):
        for table, rows in extract.tables.items():
            rows.write_parquet(folder / name / table / "simulated.parquet", mkdir=True)
        for start in range(0, count := events * span // weeks, _SHARD):
            shard = _random_events(rng, ids, min(_SHARD, count - start), until, span)
            shard = shard.with_columns(id=pl.format(f"{name}-{{}}", pl.int_range(start, start + pl.len())))
            pl.concat([extract.tables["events"].clear(), shard], how="diagonal_relaxed").write_parquet(
                folder / name / "events" / f"{start}.parquet"
            )
        manifest = {"as_of": str(until), "delta": name == "delta", "simulated": True}
        (folder / name / "manifest.json").write_text(json.dumps(manifest))


def _random_events(rng: np.random.Generator, ids: pl.Series, count: int, until: date, weeks: int) -> pl.DataFrame:
    shares = 1 / np.arange(1, CODES + 1)
    before = pl.Series(rng.integers(1, weeks * 7 * 1440, count))
    return pl.select(
        patient_id=ids.gather(rng.integers(len(ids), size=count)),
        occurred_at=datetime.combine(until, time()) - pl.duration(minutes=pl.lit(before)),
        code="lab:random " + pl.Series(rng.choice(CODES, count, p=shares / shares.sum())).cast(pl.String),
        value=rng.normal(50, 10, count).round(1),
    ).with_columns(recorded_at="occurred_at")


def main() -> None:
    arguments = parser(__doc__, 60_000)
    arguments.add_argument("--events", type=int, default=50_000_000)
    given = arguments.parse_args()
    apart(partial(write_extracts, given.folder, given.patients, given.events, given.seed))
    with new_home(given.folder / "home", "caseload") as warehouse:
        command(warehouse, "ingest", given.folder / "first").print("first load")
        shutil.rmtree(given.folder / "first")
        command(warehouse, "check").print("first check")
        earlier = f"2000-01-01:{_FIRST - 104 * WEEK}"
        command(warehouse, "train", "--models=struct_xgb", "--trials=0", "--exclude", earlier).print("training")
        command(warehouse, "score").print("first list")
        command(warehouse, "run", given.folder / "delta").print("Monday's job")
        with warehouse.connect() as connection:
            (found,) = connection.rows(
                "select count(*) as events, (select max(patients_scored) from risk.runs) as scored, "
                "pg_database_size(current_database()) / 1e9 as size from raw.events"
            )
        print(f"{found.events:,} events, {found.scored:,} patients scored, {found.size:.1f} GB")


if __name__ == "__main__":
    main()
