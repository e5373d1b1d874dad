"""Parquet files, of which only the wanted columns are read. A row's number stands for its line."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from mhmodels.core import Refusal
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.table import Header, OnProgress, SourceTable

_ROWS_PER_READ = 1024  # a row's size is unknown until it is read


@contextmanager
def open_parquet(path: Path, wanted: Collection[str], advance: OnProgress) -> Iterator[SourceTable]:
    with path.open("rb") as source:
        with refusing_damage(path):
            file = pq.ParquetFile(source, buffer_size=limits.MB, pre_buffer=False, coerce_int96_timestamp_unit="us")
            header = Header(file.schema_arrow.names, wanted).checked(path)
        yield SourceTable(header, _batches(path, file, header, advance))


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except pa.ArrowException, OSError, UnicodeError, pl.exceptions.PolarsError:
        raise Refusal(f"{path.name} is truncated, damaged or not a Parquet file. Export or copy it again.") from None


def _batches(path: Path, file: pq.ParquetFile, header: Header, advance: OnProgress) -> Iterator[pl.DataFrame]:
    done = unpacked = 0
    with refusing_damage(path):
        for table in _gathered(file, [header.names[position] for position in header.found.values()]):
            limits.check_size(path, unpacked := unpacked + table.nbytes)
            frame = pl.DataFrame([_as_cells(path, name, table[header.names[at]]) for name, at in header.found.items()])
            yield frame.with_columns(
                line=pl.int_range(done + 1, done + 1 + frame.height), parse_error=pl.lit(None, pl.String)
            )
            done += frame.height
            advance(path.stat().st_size * frame.height / file.metadata.num_rows)


def _gathered(file: pq.ParquetFile, columns: list[str]) -> Iterator[pa.Table]:
    batches, size = [], 0
    for batch in file.iter_batches(_ROWS_PER_READ, columns=columns, use_threads=False):
        batches.append(batch)
        size += batch.get_total_buffer_size() + batch.num_rows
        if size > limits.BATCH_BYTES:
            yield pa.Table.from_batches(batches).combine_chunks()
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches).combine_chunks()


def _as_cells(path: Path, name: str, stored: pa.ChunkedArray) -> pl.Series:
    """Convert a column to text or times. A whole number has no point, so that an id is the same whatever its type."""
    if stored.type == pa.uuid():
        return pl.Series(name, [key and str(key) for key in stored.to_pylist()], pl.String)
    if getattr(stored.type, "tz", None):  # Polars knows no zone that is a bare offset
        stored = stored.cast(pa.timestamp(stored.type.unit, "UTC"))
    column = pl.Series(name, stored)
    if column.dtype in (pl.Date, pl.Datetime):
        return _clip_dates(column)
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        raise Refusal(f"{path.name}, column {column.name}: its type is not text, a number, a date or yes and no.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
        exact = 2**24 if column.dtype == pl.Float32 else 2**53
        if (column.is_finite() & (column.abs() > exact)).any():
            raise Refusal(
                f"{path.name}, column {column.name}: floating-point numbers this large have lost digits. "
                "Export the column as text."
            )
    cells = column.cast(pl.String)
    return cells.str.replace(r"\.0+$", "") if column.dtype.is_numeric() else cells


def _clip_dates(times: pl.Series) -> pl.Series:
    """Clip times to the calendar's range, since databases write `infinity` as the largest number that fits."""
    if getattr(times.dtype, "time_unit", None) == "ns":
        return times
    first, last = pl.Series([date(2, 1, 1), date(9999, 12, 31)]).cast(times.dtype).to_physical()
    return times.to_physical().clip(first, last).cast(times.dtype)
