"""Reads rows of the feature view. It only filters: the features themselves are all dbt's."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from queue import SimpleQueue

import numpy as np
import polars as pl

from mhmodels.core import progress
from mhmodels.features.catalogue import LABEL
from mhmodels.store import Connection, Warehouse

_ROWS_PER_SHARD = 40_000
# A row counts in training and evaluation unless the patient opted out, or died before a crisis could be seen.
TRAINABLE_ROWS = f"not opted_out and ({LABEL} = 1 or ({LABEL} = 0 and not died_within_28d))"


@dataclass(frozen=True)
class RowFilter:
    first_week: date
    last_week: date
    condition: str = "true"
    share: float = 1.0  # roughly what the condition keeps, which sizes the shards


def sampled(share: float, seed: int) -> str:
    """A condition that keeps the same patient-weeks in every build and with any number of shards."""
    return f"(hashint8extended(row_hash, {seed:d}) & 1048575) < {math.ceil(share * 1048576)}"


def read_week(connection: Connection, week: date, columns: Sequence[str]) -> pl.DataFrame:
    return connection.read_frame(
        f"select {', '.join(columns)} from features.scored_weeks where week = '{week}' order by patient_id"
    )


def read_chosen(connection: Connection, chosen: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Those of a few thousand `patient_key` and `week` pairs that are scored, by patient and then week."""
    query = f"""
        select {", ".join(dict.fromkeys(["patient_id", "patient_key", "week", *columns]))} from derived.patient_weeks
        where patient_key = any(%s::integer[]) and week between %s and %s
            and patient_key * 100000::bigint + (week - date '1970-01-01') = any(%s::bigint[])
    """
    pairs = chosen["patient_key"].cast(pl.Int64) * 100_000 + chosen["week"].cast(pl.Int64)
    parameters = [chosen["patient_key"].unique().to_list(), chosen["week"].min(), chosen["week"].max(), pairs.to_list()]
    return connection.read_frame(query, parameters).sort("patient_key", "week")


def as_matrix(frame: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    return frame.select(pl.col(names).cast(pl.Float32)).to_numpy(order="c").reshape(frame.height, len(names))


def count_labels(connection: Connection, last_week: date) -> dict[date, tuple[int, int]]:
    """Each week's positives and negatives that a model may learn from."""
    counts = connection.rows(
        f"""
        select week, sum({LABEL}) as positives, sum(1 - {LABEL}) as negatives
        from derived.patient_weeks where week <= %s and {TRAINABLE_ROWS} group by 1
        """,
        [last_week],
    )
    return {week: (positives, negatives) for week, positives, negatives in counts}


def stream(warehouse: Warehouse, selection: RowFilter, columns: Sequence[str], title: str) -> Iterator[pl.DataFrame]:
    """The selected rows by patient and then week, a shard at a time. The caller holds the data lock."""
    workers, others = warehouse.settings.workers, [name for name in columns if name not in ("patient_id", "week")]
    selected = f"select {', '.join(dict.fromkeys(['patient_key', 'week', *others]))} from derived.patient_weeks"
    with ExitStack() as stack:
        # Postgres will not run this query in parallel, so we do.
        connections = SimpleQueue[Connection]()
        for _ in range(workers + 1):
            connections.put(connection := stack.enter_context(warehouse.connect()))
        shards, schema = _shards(connection, selection, workers), connection.schema_of(selected)
        ids = connection.read_frame("select patient_id from derived.cohort order by patient_key")["patient_id"]

        def read(first_key: int, last_key: int) -> pl.DataFrame:
            query = f"""
                {selected} where patient_key between {first_key} and {last_key} and ({selection.condition})
                    and week between '{selection.first_week}' and '{selection.last_week}'
            """
            free = connections.get()
            try:
                frame = free.read_frame(query, schema=schema)
            finally:
                connections.put(free)
            order = frame.select(pl.arg_sort_by("patient_key", "week")).to_series()
            frame = frame if order.is_sorted() else frame[order]
            return frame.select(ids.gather(frame["patient_key"] - 1), "week", *others)

        pool = stack.enter_context(ThreadPoolExecutor(workers + 1))
        advance = stack.enter_context(progress.bar(title, total=len(shards)))
        waiting, started = deque(shards), deque[Future[pl.DataFrame]]()
        while waiting or started:
            while waiting and len(started) <= workers + 1:  # reading only a little ahead keeps memory flat
                started.append(pool.submit(read, *waiting.popleft()))
            yield started.popleft().result()
            advance(1)


def _shards(connection: Connection, selection: RowFilter, workers: int) -> list[tuple[int, int]]:
    weeks = (selection.last_week - selection.first_week).days // 7 + 1
    (cohort,) = connection.rows(
        """
        select coalesce(max(patient_key), 0) as patients,
            coalesce(sum(least(upper(scored) - lower(scored), %s)), 0) as max_rows
        from derived.cohort
        """,
        [weeks],
    )
    count = max(
        math.ceil(cohort.max_rows * selection.share / _ROWS_PER_SHARD), workers if cohort.patients > 1000 else 1
    )
    size = cohort.patients // count + 1
    return [(first, first + size - 1) for first in range(0, cohort.patients + 1, size)]
