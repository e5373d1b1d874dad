"""Reads rows of the feature view. It only filters: the features themselves are all dbt's."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from queue import SimpleQueue

import polars as pl

from mhmodels.core import progress
from mhmodels.features.catalogue import Catalogue, features
from mhmodels.features.tasks.definition import Task
from mhmodels.features.tasks.views import TaskViews
from mhmodels.store import Build, Connection, Warehouse
from mhmodels.store.connection import Schema

_ROWS_PER_SHARD, _PATIENTS_PER_SHARD = 40_000, 15_000
PAIR = pl.col("patient_key").cast(pl.Int64) * 100_000 + pl.col("week").cast(pl.Int64)
# A row counts in training and evaluation unless the patient opted out, or died before the outcome could be seen.
TRAINABLE_ROWS = "not opted_out and (label = 1 or (label = 0 and not died_in_horizon))"


@dataclass(frozen=True)
class RowFilter:
    views: TaskViews
    first_week: date
    last_week: date
    condition: str = "true"

    @property
    def sql(self) -> str:
        return f"week between '{self.first_week}' and '{self.last_week}' and ({self.condition})"


def sampled(share: float, seed: int, by: str = "row_hash") -> str:
    """A condition that keeps the same patient-weeks in every build and with any number of shards."""
    return f"(hashint8extended({by}, {seed:d}) & 1048575) < {math.ceil(share * 1048576)}"


def read_week(warehouse: Warehouse, build: Build, week: date) -> pl.DataFrame:
    """The week's stored rows, by patient_id. They are read once for its check and its scoring."""
    if (key := (build.build_id, week)) not in warehouse.week_read:
        warehouse.week_read.clear()
        catalogue = features(build.declared)
        columns = ", ".join(["patient_id", "patient_key", "week", "opted_out", "in_relapse_cohort", *catalogue])
        query = f"select {columns} from features.scored_weeks where week = '{week}'"
        with warehouse.connect() as connection:
            schema = connection.schema_of(query)
            ids = connection.read_frame(f"select patient_id from ({query}) as own order by 1")["patient_id"]

        def read(connection: Connection, shard: pl.Series) -> pl.DataFrame:
            ends = [shard.first(), shard.last()]
            return compact(
                connection.read_frame(f"{query} and patient_id between %s and %s order by 1", ends, schema), catalogue
            )

        shards = [ids.slice(start, _PATIENTS_PER_SHARD) for start in range(0, max(ids.len(), 1), _PATIENTS_PER_SHARD)]
        warehouse.week_read[key] = pl.concat(in_parallel(warehouse, shards, read), how="vertical_relaxed")
    return warehouse.week_read[key]


def read_task_week(warehouse: Warehouse, build: Build, task: Task, week: date) -> pl.DataFrame:
    """Those of the week's rows that are in a task's cohort."""
    with warehouse.connect() as connection:
        keys = connection.read_frame(
            f"select patient_key from features.scored_weeks where week = '{week}' and {task.in_cohort}"
        )
    rows = read_week(warehouse, build, week)
    return (
        rows if keys.height == rows.height else rows.filter(pl.col("patient_key").is_in(keys["patient_key"].implode()))
    )


def read_chosen(
    connection: Connection, chosen: pl.DataFrame, columns: Sequence[str], schema: Schema | None = None
) -> pl.DataFrame:
    """Those of some `patient_key` and `week` pairs that are scored, by patient and then week."""
    query = f"""
        select {", ".join(dict.fromkeys(["patient_key", "week", *columns]))} from derived.patient_weeks
        where patient_key = any({array_literal(chosen["patient_key"].unique())}) and week between %s and %s
            and patient_key * 100000::bigint + (week - date '1970-01-01')
                = any({array_literal(chosen.select(PAIR).to_series())})
    """
    frame = connection.read_frame(query, [chosen["week"].min(), chosen["week"].max()], schema)
    return frame.sort("patient_key", "week")


def count_labels(connection: Connection, views: TaskViews, last_week: date) -> dict[date, tuple[int, int]]:
    """Each week's positives and negatives that a model may learn from."""
    counts = connection.rows(
        f"""
        with counts as materialized (
            select week, label, died_in_horizon, opted_out, count(*) as patients from {views.labels}
            group by 1, 2, 3, 4
        )
        select week, sum(patients * label)::bigint as positives, sum(patients * (1 - label))::bigint as negatives
        from counts where week <= %s and {TRAINABLE_ROWS} group by 1
        """,
        [last_week],
    )
    return {week: (positives, negatives) for week, positives, negatives in counts}


def stream(warehouse: Warehouse, selection: RowFilter, columns: Sequence[str], title: str) -> Iterator[pl.DataFrame]:
    """The selected rows by patient_id and then week, a shard at a time. The caller holds the data lock."""
    others = [name for name in columns if name not in ("patient_id", "week")]
    selected = f"select {', '.join(dict.fromkeys(['patient_key', 'week', *others]))} from {selection.views.weeks}"
    with warehouse.connect() as connection:
        schema, size = connection.schema_of(selected), _shard_size(connection, selection, warehouse.settings.workers)
        patients = connection.read_frame("select patient_key, patient_id from derived.cohort order by patient_id")

    def read(connection: Connection, shard: pl.DataFrame) -> pl.DataFrame:
        query = f"{selected} where patient_key = any({array_literal(shard['patient_key'])}) and {selection.sql}"
        frame = connection.read_frame(query, schema=schema)
        order = frame.select("patient_key", "week").with_row_index().join(shard.with_row_index("place"), "patient_key")
        order = order.sort("place", "week")
        frame = frame if order["index"].is_sorted() else frame[order["index"]]
        return frame.select(order["patient_id"], "week", *others)

    return in_parallel(warehouse, list(patients.iter_slices(size)) or [patients], read, title)


def array_literal(numbers: pl.Series) -> str:
    """A constant, which Postgres searches by its hash."""
    kind = "bigint" if numbers.dtype == pl.Int64 else "integer"
    return f"'{{{numbers.cast(pl.String).str.join(',').item()}}}'::{kind}[]"


def in_parallel[Shard](
    warehouse: Warehouse,
    shards: Sequence[Shard],
    read: Callable[[Connection, Shard], pl.DataFrame],
    title: str | None = None,
) -> Iterator[pl.DataFrame]:
    """Read shards in order, on several connections. Postgres will not run the view in parallel, so we do."""
    workers, connections = warehouse.settings.workers, SimpleQueue[Connection]()

    def read_one(shard: Shard) -> pl.DataFrame:
        free = connections.get()
        try:
            return read(free, shard)
        finally:
            connections.put(free)

    with ExitStack() as stack:
        for _ in range(workers + 1):
            connection = stack.enter_context(warehouse.connect())
            # For the sake of a parallel plan, Postgres would scan all the patients to find each shard's few.
            connection.execute("set max_parallel_workers_per_gather = 0")
            connections.put(connection)
        pool = stack.enter_context(ThreadPoolExecutor(workers + 1))
        advance = stack.enter_context(progress.bar(title, total=len(shards))) if title else lambda _: None
        waiting, started = deque(shards), deque[Future[pl.DataFrame]]()
        while waiting or started:
            while waiting and len(started) <= workers + 1:  # reading only a little ahead keeps memory flat
                started.append(pool.submit(read_one, waiting.popleft()))
            yield started.popleft().result()
            advance(1)


def _shard_size(connection: Connection, selection: RowFilter, workers: int) -> int:
    weeks = (selection.last_week - selection.first_week).days // 7 + 1
    (cohort,) = connection.rows(
        """
        select count(*) as patients,
            coalesce(sum(least(upper(scored) - lower(scored), %s)), 0) as max_rows
        from derived.cohort
        """,
        [weeks],
    )
    count = max(math.ceil(cohort.max_rows / _ROWS_PER_SHARD), workers if cohort.patients > 1000 else 1)
    return int(cohort.patients // count + 1)


def compact(rows: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """Each feature in the smallest type that holds it, which for most is a byte. Models read single precision."""
    return pl.DataFrame([column.shrink_dtype() if column.name in catalogue else column for column in rows])
