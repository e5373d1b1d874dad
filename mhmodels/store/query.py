"""A user's own SQL."""

from collections.abc import Iterator, Sequence

from psycopg2.extensions import new_type, register_type, string_types

from mhmodels.store.connection import Warehouse


def query_as_text(warehouse: Warehouse, query: str) -> Iterator[Sequence[str | None]]:
    """The header and then the rows, each value as Postgres writes it. Nothing, for a statement with no result."""
    with warehouse.connect() as connection, connection.cursor() as cursor:
        register_type(new_type(tuple(string_types), "AS_TEXT", lambda text, _: text), cursor)
        cursor.execute(query)
        if cursor.description:
            yield [column.name for column in cursor.description]
            yield from cursor
