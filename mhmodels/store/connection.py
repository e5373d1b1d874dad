"""A Postgres connection with the few ways in which we use one: queries, data frames and advisory locks."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any, Self

import polars as pl
import psycopg2.extensions
from psycopg2.extras import NamedTupleCursor

from mhmodels.core import progress

Parameters = Sequence[Any] | Mapping[str, Any] | None
Schema = dict[str, pl.DataType]

_LOCK_NAMESPACE = 0x6D686D64  # "mhmd", apart from other programs' locks on a shared server
_TYPES_BY_OID: dict[int, pl.DataType] = {
    16: pl.Boolean(),
    20: pl.Int64(),
    21: pl.Int16(),
    23: pl.Int32(),
    25: pl.String(),
    700: pl.Float32(),
    701: pl.Float64(),
    1082: pl.Date(),
}


class Lock(IntEnum):
    DATA = 1  # exclusive for a load or a build, and shared by whatever reads the build
    CHECKS = 2
    REGISTRY = 3
    PUBLISHING = 4
    STUDY = 5
    CODING = 6
    INBOX = 7
    TUNING = 8
    ALERTS = 9
    TASKS = 10


class Connection(psycopg2.extensions.connection):
    def execute(self, statement: str, parameters: Parameters = None) -> int:
        """Run a statement, and return the number of rows affected."""
        with self.cursor() as cursor:
            cursor.execute(statement, parameters)
            return cursor.rowcount

    def rows(self, query: str, parameters: Parameters = None) -> list[Any]:
        """The result as named tuples."""
        with self.cursor(cursor_factory=NamedTupleCursor) as cursor:
            cursor.execute(query, parameters)
            return list(cursor)

    def rows_as[Row](self, kind: Callable[..., Row], query: str, parameters: Parameters = None) -> list[Row]:
        """The result as objects, whose fields are the query's columns."""
        return [kind(**row._asdict()) for row in self.rows(query, parameters)]

    def first_as[Row](self, kind: Callable[..., Row], query: str, parameters: Parameters = None) -> Row | None:
        return next(iter(self.rows_as(kind, query, parameters)), None)

    def value(self, query: str, parameters: Parameters = None) -> Any:
        """The first column of the first row, or None if there is no row."""
        found = self.rows(query, parameters)
        return found[0][0] if found else None

    def insert(self, table: str, returning: str = "null", /, **columns: object) -> Any:
        """Insert one row, and return the value of `returning`."""
        statement = f"insert into {table} ({', '.join(columns)}) values %s returning {returning}"
        return self.value(statement, [tuple(columns.values())])

    def transaction(self) -> Self:
        """Open a transaction as a `with` block. psycopg2 does so even on a connection that autocommits."""
        return self

    def schema_of(self, query: str) -> Schema:
        with self.cursor() as cursor:
            cursor.execute(f"select * from ({query}) as result limit 0")
            return {column.name: _TYPES_BY_OID[column.type_code] for column in cursor.description or ()}

    def read_frame(self, query: str, parameters: Parameters = None, schema: Schema | None = None) -> pl.DataFrame:
        """Read a query's result through COPY. Giving the schema saves planning the query twice."""
        text = io.BytesIO()
        with self.cursor() as cursor:
            filled = cursor.mogrify(query, parameters).decode()
            schema = schema or self.schema_of(filled)
            # Where there is no text to quote, Postgres's plain format is the same bytes and is quicker to write.
            options = "format csv" if pl.String in schema.values() else "delimiter ',', null ''"
            cursor.copy_expert(f"copy ({filled}) to stdout ({options})", text)
        if not text.tell():
            return pl.DataFrame(schema=schema)
        flags = [name for name, kind in schema.items() if kind == pl.Boolean]
        frame = pl.read_csv(text.getvalue(), has_header=False, schema=schema | dict.fromkeys(flags, pl.String()))
        return frame.with_columns(pl.col(name) == "t" for name in flags)

    def write_frame(self, table: str, frame: pl.DataFrame) -> None:
        text = io.BytesIO()
        frame.write_csv(text, include_header=False, quote_style="non_numeric")
        text.seek(0)
        with self.cursor() as cursor:
            cursor.copy_expert(f"copy {table} ({', '.join(frame.columns)}) from stdin (format csv)", text)

    @contextmanager
    def advisory_lock(self, lock: Lock, *, shared: bool = False) -> Iterator[None]:
        """Hold a lock. It ends with its connection, so a killed run leaves none behind."""
        mode, key = "_shared" if shared else "", [_LOCK_NAMESPACE, int(lock)]
        if not self.value(f"select pg_try_advisory_lock{mode}(%s, %s)", key):
            progress.say("Waiting for another run to finish ...")
            self.execute(f"select pg_advisory_lock{mode}(%s, %s)", key)
        try:
            yield
        finally:
            with suppress(psycopg2.Error):  # a broken connection has released it already
                self.execute(f"select pg_advisory_unlock{mode}(%s, %s)", key)
