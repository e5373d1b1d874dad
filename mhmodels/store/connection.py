"""Connections to the one store, and the few ways in which we use them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import psycopg2
from psycopg2.extensions import connection as Connection
from psycopg2.extras import NamedTupleCursor

from mhmodels.core.errors import Refusal
from mhmodels.core.interrupts import cancelled_by_a_signal
from mhmodels.core.settings import Settings
from mhmodels.store.cluster import Cluster
from mhmodels.store.migrate import migrate

__all__ = ["Connection", "Warehouse", "execute", "open_warehouse", "rows", "transaction", "value"]

Parameters = Sequence[Any] | Mapping[str, Any] | None

# Compiling the feature view's hundreds of expressions takes longer than running them.
SESSION = "set jit = off; set work_mem = '256MB'; set datestyle = 'ISO, YMD'; set extra_float_digits = 1"


@dataclass(frozen=True)
class Warehouse:
    settings: Settings
    dsn: str = field(repr=False)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which each statement commits, unless it is inside `transaction`."""
        try:
            connection = psycopg2.connect(
                self.dsn, client_encoding="UTF8", application_name="mhmodels", connect_timeout=30
            )
        except psycopg2.OperationalError as error:
            advice = "Check MHMODELS_DATABASE_URL." if self.settings.database_url else "Run `mhmodels up`."
            raise Refusal(f"Cannot reach the database: {str(error).strip()}\n{advice}") from None
        except psycopg2.ProgrammingError:  # its message would quote the password
            raise Refusal(
                "MHMODELS_DATABASE_URL is not of the form postgresql://USER:PASSWORD@HOST/DATABASE."
            ) from None
        with closing(connection), cancelled_by_a_signal(connection.cancel):
            connection.autocommit = True
            execute(connection, f"{SESSION}; set timezone = %s", [self.settings.timezone.key])
            yield connection


def open_warehouse(settings: Settings) -> Warehouse:
    """The trust's server or else the private cluster, started if need be, with our schemas up to date."""
    if settings.database_url:
        warehouse = Warehouse(settings, settings.database_url.get_secret_value())
    else:
        cluster = Cluster(settings)
        cluster.start()
        warehouse = Warehouse(settings, cluster.dsn())
    with warehouse.connect() as connection:
        migrate(connection)
    return warehouse


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    with connection:  # psycopg2 opens a transaction here even on a connection that autocommits
        yield


def execute(connection: Connection, statement: str, parameters: Parameters = None) -> int:
    """Returns the number of rows affected."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.rowcount


def rows(connection: Connection, query: str, parameters: Parameters = None) -> list[Any]:
    """The result as named tuples."""
    with connection.cursor(cursor_factory=NamedTupleCursor) as cursor:
        cursor.execute(query, parameters)
        return list(cursor)


def value(connection: Connection, query: str, parameters: Parameters = None) -> Any:
    """The first column of the first row, or None if there is no row."""
    found = rows(connection, query, parameters)
    return found[0][0] if found else None
