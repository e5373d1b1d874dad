"""Times `build` and `features` beside timeseriesflattener on the same events and rows, and compares their values.

    python -m venv PEER && PEER/bin/pip install timeseriesflattener==2.5.2 attrs
    python -m benchmarks.features FOLDER --peer PEER/bin/python

The peer computes those of our features that it can express: counts, and the day of the last event.
"""

import json
import subprocess
from collections import defaultdict
from datetime import date
from pathlib import Path

import polars as pl

from benchmarks.trust import command, loaded_trust, parser
from mhmodels.core.weeks import WEEK
from mhmodels.features.build import choose_week
from mhmodels.features.catalogue import Feature, features
from mhmodels.store import Warehouse

WEEKS = 26
DAY_OF_1970 = date(1970, 1, 1).toordinal() - 1


def shared_features() -> dict[str, list[Feature]]:
    shared = defaultdict(list)
    for feature in features().values():
        if feature.call and len(feature.call.arrays) == 1 and (feature.source.facts or "").startswith("stg_"):
            shared[feature.call.arrays[0].name].append(feature)
    return shared


def write_peer_inputs(warehouse: Warehouse, ours: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    weeks = "event_week, known_week, until_week"
    wanted: dict[str, dict[str, int | str]] = defaultdict(dict)
    with warehouse.connect() as connection:
        keys = connection.read_frame("select patient_id, patient_key from derived.cohort")
        times = pl.read_parquet(ours, columns=["patient_id", "week"]).join(keys, on="patient_id")
        times.cast({"week": pl.Datetime}).write_parquet(folder / "times.parquet")
        for signal, group in shared_features().items():
            for feature in group:
                assert feature.call
                wanted[signal][feature.name] = feature.window or ("max" if feature.kind == "elapsed" else "count")
                query = f"from derived.{feature.source.facts} where {feature.call.arrays[0].rows}"
            events = connection.read_frame(f"select patient_key, event_day as day, {weeks} {query}")
            # The weeks that knew something other than the current rows.
            is_current = pl.col("until_week").is_null()
            unlike = events.select(
                "patient_key",
                first=pl.when(is_current).then("event_week").otherwise("known_week"),
                until=pl.when(is_current).then("known_week").otherwise("until_week"),
            )
            unlike.filter(pl.col("until") > pl.col("first")).write_parquet(folder / f"{signal}.late.parquet")
            events = events.filter(is_current)
            noon = (pl.col("day") - DAY_OF_1970).cast(pl.Date).cast(pl.Datetime) + pl.duration(hours=12)
            events.select("patient_key", "day", timestamp=noon).write_parquet(folder / f"{signal}.parquet")
    (folder / "wanted.json").write_text(json.dumps(wanted))


def compare(ours: Path, folder: Path) -> tuple[int, int]:
    """The cells compared, and those that differ. Those with a late or edited row pending are left out."""
    flat = pl.read_parquet(folder / "flat.parquet").sort("patient_id", "week")
    flat = flat.with_columns(number=((pl.col("week").cast(pl.Date).cast(pl.Int32) + DAY_OF_1970) // 7).cast(pl.Int32))
    compared = differing = 0
    for signal, group in shared_features().items():
        pending = pl.read_parquet(folder / f"{signal}.late.parquet").select(
            "patient_key", number=pl.int_ranges("first", "until", dtype=pl.Int32)
        )
        mine = pl.read_parquet(ours, columns=[feature.name for feature in group]).select(pl.all().name.suffix("/ours"))
        both = flat.select("patient_key", "number", *(feature.name for feature in group)).hstack(mine)
        both = both.join(pending.explode("number"), on=["patient_key", "number"], how="anti")
        for feature in group:
            theirs = pl.col(feature.name)
            since = pl.when(theirs > 0).then(pl.col("number") - theirs // 7 - 1)
            value = {"count": theirs, "flag": (theirs > 0).cast(pl.Int32), "elapsed": since}[feature.kind]
            compared += both.height
            differing += both.select(value.ne_missing(pl.col(f"{feature.name}/ours")).sum()).item()
    return compared, differing


def main() -> None:
    arguments = parser(__doc__, 59_750)
    arguments.add_argument(
        "--peer", help="The Python of an environment with timeseriesflattener. Default: time ours alone."
    )
    given = arguments.parse_args()
    ours, theirs = given.folder / "features.parquet", given.folder / "peer"
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        with warehouse.connect() as connection:
            connection.execute("update ops.builds set project_hash = ''")
        last = choose_week(warehouse)
        build = command(warehouse, "build")
        export = command(warehouse, "features", "--from", last - (WEEKS - 1) * WEEK, "--to", last, "--out", ours)
        rows = pl.scan_parquet(ours).select(pl.len()).collect().item()
        speed = rows * len(features()) / (build.seconds + export.seconds)
        print(f"{rows:,} patient-weeks")
        print(f"build     {build.seconds:6.1f} s  {build.gigabytes:.1f} GB")
        print(f"features  {export.seconds:6.1f} s  {export.gigabytes:.1f} GB")
        print(f"ours: {len(features())} features, {speed / 1e6:.2f} million cells a second", flush=True)
        if not given.peer:
            return
        write_peer_inputs(warehouse, ours, theirs)
    script = Path(__file__).with_name("features_peer.py")
    seconds = float(subprocess.run([given.peer, "-P", script, theirs], check=True, stdout=subprocess.PIPE).stdout)
    count = sum(map(len, shared_features().values()))
    peer_speed = rows * count / seconds
    print(f"peer: {count} features in {seconds:.1f} s, {peer_speed / 1e6:.2f} million cells a second")
    print(f"ratio {speed / peer_speed:.2f}")
    print("{:,} cells compared, {:,} differ".format(*compare(ours, theirs)))


if __name__ == "__main__":
    main()
