"""Advisory locks. They die with their connection, so a killed run leaves none behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum

import psycopg2

from mhmodels.core import progress
from mhmodels.store.connection import Connection, execute, value

_APPLICATION = 0x6D686D64  # "mhmd", apart from other programs' locks on a shared server


class Lock(IntEnum):
    DATA = 1  # ingest and build hold it alone; whatever reads the build shares it
    CHECKS = 2
    REGISTRY = 3
    PUBLISHING = 4
    STUDY = 5
    CODING = 6
    INBOX = 7
    TUNING = 8
    ALERTS = 9


@contextmanager
def holding(connection: Connection, lock: Lock, *, shared: bool = False) -> Iterator[None]:
    mode = "_shared" if shared else ""
    key = [_APPLICATION, int(lock)]
    if not value(connection, f"select pg_try_advisory_lock{mode}(%s, %s)", key):
        progress.say("Waiting for another run to finish ...")
        execute(connection, f"select pg_advisory_lock{mode}(%s, %s)", key)
    try:
        yield
    finally:
        with suppress(psycopg2.Error):  # a broken connection has let go already
            execute(connection, f"select pg_advisory_unlock{mode}(%s, %s)", key)
