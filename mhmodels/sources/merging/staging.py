"""Copies a file's rows into the temporary table `incoming`, and its rejects into `rejects`."""

import io
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl

from mhmodels.sources.contract import Table
from mhmodels.sources.merging.entry_delays import EntryDelays
from mhmodels.sources.parsing.day_order import DayOrder
from mhmodels.sources.parsing.rows import Batch
from mhmodels.sources.readers import limits
from mhmodels.store import Connection

_TIME = "%Y-%m-%d %H:%M:%S%.f"
Copy = tuple[str, io.BytesIO]  # a statement and its data


@dataclass
class StagedFile:
    table: Table
    found: Collection[str]
    delta: bool
    is_first_load: bool  # the raw table was empty, so each row's first version went straight into it
    known_from: date | None = None  # nothing in the file was known earlier: see history.py
    restate: bool = False
    read: int = 0
    direct: int = 0
    keyless: bool = False
    deletions: bool = False
    placeholders: int = 0
    days: Counter[date] = field(default_factory=Counter)
    delays: EntryDelays = field(default_factory=EntryDelays)
    day_order: DayOrder = field(default_factory=DayOrder)


def stage(connection: Connection, staged: StagedFile, batches: Iterator[Batch]) -> None:
    table = staged.table
    columns = ", ".join(name for name in table.columns if name != "deleted")
    connection.execute(
        f"create temp table incoming as select 0::bigint as line, false as deleted, {columns} "
        f"from raw.{table.name} with no data"
    )
    if (
        staged.is_first_load
    ):  # an index is quicker built than kept up, and a truncated table can skip the write-ahead log
        connection.execute(f"truncate raw.{table.name}; drop index raw.{table.name}_id")
    with connection.cursor() as cursor, closing(_prefetched(_copies(staged, batches))) as joined:
        for copies in joined:
            for statement, data in copies:
                cursor.copy_expert(statement, data, size=limits.BATCH_BYTES)  # each read waits its turn to run
    if staged.is_first_load:
        connection.execute(f"create unique index {table.name}_id on raw.{table.name} (id) where id is not null")
    connection.execute(f"analyze incoming ({', '.join({table.key, *table.required})}, deleted)")


def _copies(staged: StagedFile, batches: Iterator[Batch]) -> Iterator[list[Copy]]:
    table, seen = staged.table, _Seen()
    for batch in batches:
        rows = batch.rows
        staged.read += batch.days.len()
        staged.placeholders += batch.placeholders
        staged.days.update(dict(batch.days.drop_nulls().value_counts().rows()))
        staged.delays.add(table, rows)
        staged.day_order.add(table, rows)
        staged.deletions |= rows["deleted"].any()
        copies = [_copy("rejects", batch.rejects.with_columns(table_name=pl.lit(table.name)))]
        if staged.is_first_load:
            direct = seen.first_time(rows) & ~rows["deleted"]
            staged.direct += int(direct.sum())
            copies.append(_copy(f"raw.{table.name}", _as_stored(table, rows.filter(direct)), ", freeze"))
            rows = rows.filter(~direct)
        staged.keyless |= rows[table.key].has_nulls()
        yield [copy for copy in (*copies, _copy("incoming", rows)) if copy]


def _as_stored(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Rows that have one version so far. `versions.py` says what the stamps mean."""
    stamp = pl.lit(None, pl.String)
    if "recorded_at" in rows.columns:
        rows = rows.with_columns(last_recorded_at="recorded_at")
        stamp = pl.col("recorded_at").dt.to_string(_TIME)
    if table.ending and table.ending[0] in rows.columns:
        ended = pl.when(pl.col(table.ending[0]).is_not_null())
        rows = rows.with_columns(
            end_recorded_at=ended.then(stamp), first_end_stamp=ended.then(stamp.fill_null("-infinity"))
        )
    return rows.drop("line", "deleted")


def _copy(target: str, frame: pl.DataFrame, options: str = "") -> Copy | None:
    if frame.is_empty():
        return None
    data = io.BytesIO()
    frame.write_csv(data, include_header=False, datetime_format=_TIME)
    data.seek(0)
    return f"copy {target} ({', '.join(frame.columns)}) from stdin (format csv{options})", data


class _Seen:
    """The rows met so far, as eight bytes each. A clash of hashes only sends a row the slower way."""

    def __init__(self) -> None:
        self._hashes = np.zeros(1, np.uint64)

    def first_time(self, rows: pl.DataFrame) -> pl.Series:
        hashes = rows["id"].hash()
        if rows["id"].has_nulls():
            hashes = hashes.zip_with(rows["id"].is_not_null(), rows.drop("line", "deleted").hash_rows())
        distinct, firsts = np.unique(hashes.to_numpy(), return_index=True)
        places = np.searchsorted(self._hashes, distinct)
        new = self._hashes.take(places, mode="clip") != distinct
        self._hashes = np.insert(self._hashes, places[new], distinct[new])
        first = np.zeros(rows.height, bool)
        first[firsts[new]] = True
        return pl.Series(first)


def _prefetched[T](items: Iterator[T]) -> Generator[T]:
    """Prepares the next item while the server takes in this one."""
    with ThreadPoolExecutor(1) as thread:
        pending = thread.submit(next, items, None)
        while (item := pending.result()) is not None:
            pending = thread.submit(next, items, None)
            yield item
