"""The peer's half of `benchmarks.features`. It runs in the peer's own environment, and prints its seconds."""

import json
import sys
import time
from contextlib import redirect_stdout
from datetime import timedelta
from pathlib import Path

import polars as pl
import timeseriesflattener as peer

EVER = timedelta(days=36_500)


def flatten(folder: Path) -> float:
    wanted: dict[str, dict[str, int | str]] = json.loads((folder / "wanted.json").read_text())
    times = pl.read_parquet(folder / "times.parquet")
    events = {signal: pl.read_parquet(folder / f"{signal}.parquet") for signal in wanted}

    def spec(frame: pl.DataFrame, name: str, spans: list[timedelta], aggregators: list[object]) -> object:
        values = peer.ValueFrame(frame.rename({"day": name}), "patient_key", "timestamp")
        return peer.PredictorSpec(values, spans, aggregators, fallback=0)

    # Reading the events is not timed. Each kind of event has its own frame, cut to what its windows can reach.
    started, specs, names = time.perf_counter(), [], dict[str, str]()
    for signal, features in wanted.items():
        windows = {name: timedelta(weeks=details) for name, details in features.items() if isinstance(details, int)}
        whole = {name: details for name, details in features.items() if isinstance(details, str)}
        if windows:
            reach = events[signal].filter(
                pl.col("timestamp") >= times.select(pl.min("week")).item() - max(windows.values())
            )
            specs.append(spec(reach, f"{signal}#w", list(windows.values()), [peer.CountAggregator()]))
            names |= {
                f"pred_{signal}#w_within_0_to_{span.days}_days_count_fallback_0": name for name, span in windows.items()
            }
        if whole:
            aggregators = [
                {"count": peer.CountAggregator(), "max": peer.MaxAggregator()}[details] for details in whole.values()
            ]
            specs.append(spec(events[signal], f"{signal}#e", [EVER], aggregators))
            names |= {
                f"pred_{signal}#e_within_0_to_{EVER.days}_days_{details}_fallback_0": name
                for name, details in whole.items()
            }
    with redirect_stdout(sys.stderr if sys.stderr.isatty() else None):
        flat = peer.Flattener(peer.PredictionTimeFrame(times, "patient_key", "week")).aggregate_timeseries(specs)
    flat.df.rename(names).select("patient_id", "patient_key", "week", *names.values()).write_parquet(
        folder / "flat.parquet"
    )
    return time.perf_counter() - started


if __name__ == "__main__":
    print(flatten(Path(sys.argv[1])))
