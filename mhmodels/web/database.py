"""Each request's connection, which carries its session's token so that Postgres decides what it sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from flask import current_app, g, session
from sqlalchemy import Engine, create_engine

from mhmodels.store import Connection, Warehouse

THREADS = 2  # in each process, each with a connection


@dataclass(frozen=True)
class SignedIn:
    name: str
    roles: Sequence[str]
    coordinators: Sequence[str]
    has_password: bool


def pool_for(warehouse: Warehouse) -> Engine:
    """Each connection is tried before use, so a restart of the database costs no request."""

    def connect() -> Connection:
        connection = warehouse.open_connection()
        connection.execute(
            "set statement_timeout = '20s'; set work_mem = '32MB'; set max_parallel_workers_per_gather = 0"
        )
        return connection

    return create_engine(
        "postgresql+psycopg2://",
        creator=connect,
        pool_size=THREADS,
        pool_pre_ping=True,
        isolation_level="AUTOCOMMIT",
        use_native_hstore=False,
    )


def database() -> Connection:
    if "pooled" not in g:
        g.pooled = current_app.extensions["pool"].raw_connection()
        g.pooled.dbapi_connection.execute("select set_config('mhmodels.token', %s, false)", [session.get("token", "")])
    return cast(Connection, g.pooled.dbapi_connection)


def begin_reading() -> None:
    """Until `end_reading`, every query sees the same moment, so that no page mixes two lists."""
    database().execute("begin isolation level repeatable read read only")
    g.is_reading = True


def end_reading() -> None:
    if g.pop("is_reading", False):
        database().execute("rollback")


def release(error: BaseException | None) -> None:
    if "pooled" in g:
        try:
            if error or database().closed:
                g.pooled.invalidate()
            else:
                end_reading()
        finally:
            g.pop("pooled").close()


def resume_session() -> SignedIn | None:
    return database().first_as(SignedIn, "select * from web.resume_session()") if "token" in session else None
