"""The database that the settings name: the trust's own server, or the private cluster."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date

import polars as pl
import psycopg2
from psycopg2.extensions import new_type, register_type, string_types

from mhmodels.core import Refusal
from mhmodels.core.interrupts import cancel_on_signal
from mhmodels.core.settings import Settings
from mhmodels.store.cluster import Cluster
from mhmodels.store.connection import Connection
from mhmodels.store.migrate import migrate

# Compiling the feature view's hundreds of expressions takes longer than running them.
SESSION = "set jit = off; set work_mem = '256MB'; set datestyle = 'ISO, YMD'; set extra_float_digits = 1"


@dataclass(frozen=True)
class Warehouse:
    settings: Settings
    dsn: str = field(repr=False)
    setting: str = "MHMODELS_DATABASE_URL"  # that gives it, for messages
    # The week that was read last, by build and Monday: see features/read.py.
    week_read: dict[tuple[int, date], pl.DataFrame] = field(default_factory=dict, init=False, repr=False, compare=False)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with closing(self.open_connection()) as connection, cancel_on_signal(connection.cancel):
            yield connection

    def open_connection(self) -> Connection:
        """A connection on which each statement commits, unless it is inside `transaction`."""
        try:
            connection = psycopg2.connect(
                self.dsn,
                connection_factory=Connection,
                client_encoding="UTF8",
                application_name="mhmodels",
                connect_timeout=30,
            )
        except psycopg2.OperationalError as error:
            advice = (
                f"Check {self.setting}."
                if self.settings.database_url or self.settings.web_database_url
                else "Run `mhmodels up`."
            )
            raise Refusal(f"Cannot reach the database: {str(error).strip()}\n{advice}") from None
        except psycopg2.ProgrammingError:  # its message would quote the password
            raise Refusal(f"{self.setting} is not of the form postgresql://USER:PASSWORD@HOST/DATABASE.") from None
        connection.autocommit = True
        connection.execute(f"{SESSION}; set timezone = %s", [self.settings.timezone.key])
        return connection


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


def query_as_text(warehouse: Warehouse, query: str) -> Iterator[Sequence[str | None]]:
    """The header and then the rows, each value as Postgres writes it. Nothing, for a statement with no result."""
    with warehouse.connect() as connection, connection.cursor() as cursor:
        register_type(new_type(tuple(string_types), "AS_TEXT", lambda text, _: text), cursor)
        cursor.execute(query)
        if cursor.description:
            yield [column.name for column in cursor.description]
            yield from cursor
