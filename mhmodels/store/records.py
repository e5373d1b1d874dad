"""Reads rows of a fixed width through binary COPY, as blocks of a numpy array."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mhmodels.store.connection import Connection

_HEADER_BYTES = 19
_TRAILER = b"\xff\xff"
_BLOCK_BYTES = 1 << 20


class _Blocks(io.RawIOBase):
    def __init__(self, record: np.dtype[Any], take: Callable[[NDArray[Any]], None]) -> None:
        self._record, self._take = record, take
        self._skip = _HEADER_BYTES
        self.rest = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        block = self.rest + data[self._skip :]
        count = len(block) // self._record.itemsize
        self._take(np.frombuffer(block, self._record, count))
        self._skip, self.rest = max(0, self._skip - len(data)), block[count * self._record.itemsize :]
        return len(data)


def copy_records(
    connection: Connection,
    query: str,
    parameters: Mapping[str, Any],
    columns: Mapping[str, DTypeLike],
    take: Callable[[NDArray[Any]], None],
) -> None:
    """`columns` gives each column's type as Postgres sends it. None may be null. `take` is called at least once."""
    fields: list[tuple[str, DTypeLike]] = [("field count", ">i2")]
    for name, kind in columns.items():
        fields += [(f"length of {name}", ">i4"), (name, kind)]
    blocks = _Blocks(np.dtype(fields), take)
    # psycopg2 writes a row at a time. The buffer gathers them without running any Python.
    with connection.cursor() as cursor, io.BufferedWriter(blocks, _BLOCK_BYTES) as buffer:
        cursor.copy_expert(cursor.mogrify(f"copy ({query}) to stdout (format binary)", parameters), buffer)
    if blocks.rest != _TRAILER:
        raise ValueError("the rows are not of the width that was declared")
