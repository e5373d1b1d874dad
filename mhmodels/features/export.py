"""Writing features to a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow.parquet as pq

from mhmodels.core import Refusal
from mhmodels.core.files import atomic_write, require_writable
from mhmodels.core.formulas import escape_frame
from mhmodels.features.build import choose_week, current_build
from mhmodels.features.catalogue import features
from mhmodels.features.read import RowFilter, stream
from mhmodels.features.tasks.definition import open_task
from mhmodels.features.tasks.views import task_views
from mhmodels.store import Warehouse


def _write_csv(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> int:
    written = 0
    for number, frame in enumerate(frames):
        escape_frame(frame).write_csv(file, include_header=number == 0)
        written += frame.height
    return written


def _write_parquet(frames: Iterator[pl.DataFrame], file: IO[bytes]) -> int:
    tables = (frame.to_arrow() for frame in frames)
    first, keys = next(tables), ["patient_id", "week"]
    written = 0
    with pq.ParquetWriter(
        file, first.schema, compression="zstd", use_dictionary=False, write_statistics=keys
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            written += table.num_rows
    return written


@contextmanager
def labelled_features(
    warehouse: Warehouse, first_week: date, last_week: date, task_name: str | None = None
) -> Iterator[Iterator[pl.DataFrame]]:
    """A task's patient-weeks with their label and every feature, a shard at a time."""
    if choose_week(warehouse, first_week) > choose_week(warehouse, last_week):
        raise Refusal(f"The first week, {first_week}, is after the last, {last_week}.")
    task = open_task(warehouse, task_name)
    with current_build(warehouse) as (connection, build):
        selection = RowFilter(task_views(connection, build, task), first_week, last_week)
        frames = stream(warehouse, selection, ["label", *features(build.declared)], "Reading the features")
        yield (frame.rename({"label": task.label_name}) for frame in frames)


def export_features(warehouse: Warehouse, first_week: date, last_week: date, out: Path, task: str | None = None) -> int:
    """Returns the number of rows. The file appears whole or not at all, and only its owner can read it."""
    write = {".csv": _write_csv, ".parquet": _write_parquet}.get(out.suffix.lower())
    if write is None:
        raise Refusal(f"{out} must end in .csv or .parquet.")
    require_writable(out)
    with (
        labelled_features(warehouse, first_week, last_week, task) as frames,
        atomic_write(out) as draft,
        draft.open("wb") as file,
    ):
        return write(frames, file)
