"""Reads rows of the feature view. It only filters: the features themselves are all dbt's."""

import io
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import polars as pl

from mhmodels import progress
from mhmodels.features.catalogue import LABEL
from mhmodels.warehouse.connection import Connection, Warehouse, rows

_ROWS_IN_A_SHARD = 40_000
_TYPES = {
    16: pl.Boolean(),
    20: pl.Int64(),
    23: pl.Int32(),
    25: pl.String(),
    700: pl.Float32(),
    701: pl.Float64(),
    1082: pl.Date(),
}
# A row counts in training and evaluation unless the patient opted out, or died before a crisis could be seen.
LEARNABLE = f"not opted_out and ({LABEL} = 1 or ({LABEL} = 0 and not died_within_28d))"


@dataclass(frozen=True)
class Selection:
    first_week: date
    last_week: date
    condition: str = "true"
    share: float = 1.0  # roughly what the condition keeps, which sizes the shards


def sampled(share: float, seed: int) -> str:
    """A condition that keeps the same patient-weeks in every build and with any number of shards."""
    return f"(hashint8extended(row_hash, {seed:d}) & 1048575) < {math.ceil(share * 1048576)}"


def read_query(connection: Connection, query: str) -> pl.DataFrame:
    """A query's result, through COPY. The query has no parameters."""
    text = io.BytesIO()
    with connection.cursor() as cursor:
        cursor.execute(f"select * from ({query}) as result limit 0")
        schema = {column.name: _TYPES[column.type_code] for column in cursor.description or ()}
        cursor.copy_expert(f"copy ({query}) to stdout (format csv)", text)
    if not text.tell():
        return pl.DataFrame(schema=schema)
    flags = [name for name, kind in schema.items() if kind == pl.Boolean]
    frame = pl.read_csv(text.getvalue(), has_header=False, schema=schema | dict.fromkeys(flags, pl.String()))
    return frame.with_columns(pl.col(flags) == "t")


def read_week(connection: Connection, week: date, columns: Sequence[str]) -> pl.DataFrame:
    return read_query(
        connection, f"select {', '.join(columns)} from features.scored_weeks where week = '{week}' order by patient_id"
    )


def stream(warehouse: Warehouse, selection: Selection, columns: Sequence[str], title: str) -> Iterator[pl.DataFrame]:
    """The selected rows by patient and then week, a shard at a time. The caller holds the data lock."""
    workers = warehouse.settings.workers
    with warehouse.connect() as connection:
        shards = _shards(connection, selection, workers)

    def read(first_key: int, last_key: int) -> pl.DataFrame:
        with warehouse.connect() as connection:
            return read_query(
                connection,
                f"""
                select {", ".join(dict.fromkeys(["patient_id", "week", *columns]))} from derived.patient_weeks
                where patient_key between {first_key} and {last_key} and ({selection.condition})
                    and week between '{selection.first_week}' and '{selection.last_week}'
                """,
            ).sort("patient_id", "week")

    # Postgres will not run this query in parallel, so we do. Reading only a little ahead keeps memory flat.
    with ThreadPoolExecutor(workers + 1) as pool, progress.bar(title, total=len(shards)) as advance:
        waiting, started = deque(shards), deque[Future[pl.DataFrame]]()
        while waiting or started:
            while waiting and len(started) <= workers:
                started.append(pool.submit(read, *waiting.popleft()))
            yield started.popleft().result()
            advance(1)


def _shards(connection: Connection, selection: Selection, workers: int) -> list[tuple[int, int]]:
    weeks = (selection.last_week - selection.first_week).days // 7 + 1
    (cohort,) = rows(
        connection,
        """
        select coalesce(max(patient_key), 0) as patients,
            coalesce(sum(least(upper(scored) - lower(scored), %s)), 0) as most_rows
        from derived.cohort
        """,
        [weeks],
    )
    count = max(
        math.ceil(cohort.most_rows * selection.share / _ROWS_IN_A_SHARD), workers if cohort.patients > 1000 else 1
    )
    size = cohort.patients // count + 1
    return [(first, first + size - 1) for first in range(0, cohort.patients + 1, size)]
