"""Writing features to a file."""

from collections.abc import Iterator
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
from mhmodels.features.catalogue import LABEL, features
from mhmodels.features.read import RowFilter, stream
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


def export_features(warehouse: Warehouse, first_week: date, last_week: date, out: Path) -> int:
    """Returns the number of rows. The file appears whole or not at all, and only its owner can read it."""
    write = {".csv": _write_csv, ".parquet": _write_parquet}.get(out.suffix.lower())
    if write is None:
        raise Refusal(f"{out} must end in .csv or .parquet.")
    require_writable(out)
    if choose_week(warehouse, first_week) > choose_week(warehouse, last_week):
        raise Refusal(f"--from {first_week} is after --to {last_week}.")
    with current_build(warehouse), atomic_write(out) as draft, draft.open("wb") as file:
        frames = stream(warehouse, RowFilter(first_week, last_week), [LABEL, *features()], "Reading the features")
        return write(frames, file)
