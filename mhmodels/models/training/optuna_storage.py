"""Where Optuna keeps its studies: schema `tuning`, whose tables it makes and owns."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import psycopg2
from optuna.storages import RDBStorage

from mhmodels.store import Connection, Lock


@contextmanager
def study_storage(dsn: str) -> Iterator[RDBStorage]:
    def connect() -> Connection:
        connection = psycopg2.connect(dsn, connection_factory=Connection)
        with connection:
            connection.execute("set search_path = tuning")
        return connection

    with (
        closing(connect()) as connection,
        connection.advisory_lock(Lock.TUNING),
    ):  # two workers would both make its tables
        storage = RDBStorage(
            "postgresql+psycopg2://",
            engine_kwargs={"creator": connect, "pool_pre_ping": True, "use_native_hstore": False},
        )
    try:
        yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()
