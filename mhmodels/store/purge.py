"""Purges deleted rows from Postgres's own files, where they stay readable until their space is reused."""

import time
from collections.abc import Sequence

from psycopg2.errors import LockNotAvailable

from mhmodels.core import Refusal
from mhmodels.store.cluster import ADMIN, Cluster
from mhmodels.store.connection import Connection
from mhmodels.store.warehouse import Warehouse

_PATIENCE_SECONDS = 60
_BUSY = (
    "The patient is erased from every table, but another session's open transaction keeps their rows in Postgres's "
    "files. Run the same command again when it has ended."
)


def rewrite_tables(connection: Connection, tables: Sequence[str]) -> None:
    """Rewrite tables with VACUUM FULL, and the planner's statistics too, which hold samples of ids and dates."""
    connection.execute(f"set lock_timeout = '{_PATIENCE_SECONDS}s'")
    try:
        connection.execute(f"analyze {', '.join(tables)}")
        _wait_for_older_transactions(connection)
        connection.execute(f"vacuum full {', '.join(tables)}, pg_catalog.pg_statistic")
    except LockNotAvailable:
        raise Refusal(_BUSY) from None
    finally:
        connection.execute("reset lock_timeout")


def _wait_for_older_transactions(connection: Connection) -> None:
    """Wait for older transactions to end, since a rewrite keeps any deleted row that one could still see."""
    now, deadline = connection.value("select pg_current_xact_id()::xid"), time.monotonic() + _PATIENCE_SECONDS
    older = """
        select exists (
            select from pg_stat_activity where pid != pg_backend_pid() and usesysid is not null and (
                age(backend_xid) > age(%(now)s::xid)
                or datname = current_database() and age(backend_xmin) > age(%(now)s::xid)
            )
        )
    """
    while connection.value(older, {"now": now}):
        if time.monotonic() > deadline:
            raise Refusal(_BUSY)
        time.sleep(0.2)


def clear_write_ahead_log(warehouse: Warehouse) -> None:
    """Clear the private cluster's write-ahead log. Postgres recycles old segments, so each is overwritten first."""
    admin = Warehouse(warehouse.settings, Cluster(warehouse.settings).dsn(ADMIN, ADMIN))
    ahead = "select count(*) from pg_ls_waldir() where name > pg_walfile_name(pg_current_wal_insert_lsn())"
    with admin.connect() as connection:
        connection.execute("alter system set wal_recycle = off")
        connection.execute("select pg_reload_conf()")
        try:
            connection.execute("checkpoint")
            for _ in range(connection.value(ahead) + 1):
                connection.execute("select pg_logical_emit_message(false, 'mhmodels', ''), pg_switch_wal()")
            connection.execute("checkpoint")
        finally:
            connection.execute("alter system reset wal_recycle")
            connection.execute("select pg_reload_conf()")
