"""Brings a database's schemas up to date, with Alembic."""

from collections.abc import Callable
from pathlib import Path

from psycopg2.errors import DuplicateSchema, InsufficientPrivilege, UndefinedTable
from psycopg2.extensions import connection as Connection

from mhmodels.core import Refusal
from mhmodels.store.programs import OLDEST_VERSION

MIGRATIONS = Path(__file__).parent / "migrations"
SCHEMAS = (
    "raw",
    "versions",
    "ops",
    "vectors",
    "derived",
    "features",
    "tuning",
    "risk",
    "risk_archive",
    "care",
    "study",
    "coding",
    "staff",
    "web",
)


def known_formats() -> list[str]:
    """Oldest first."""
    return sorted(script.name.partition("_")[0] for script in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def migrate(connection: Connection) -> None:
    if connection.server_version < OLDEST_VERSION * 10_000:
        raise Refusal(
            f"The server is Postgres {connection.server_version // 10_000}; {OLDEST_VERSION} is the oldest that works."
        )
    known, stored = known_formats(), _stored_revision(connection)
    if stored is not None and stored not in known:
        raise Refusal(f"A newer mhmodels made this database (format {stored}). Upgrade mhmodels to open it.")
    if stored != known[-1]:
        _upgrade(connection)


def sql_beside(script: str) -> Callable[[], None]:
    """A migration's `upgrade`, which runs the SQL file of the same name."""
    from alembic import op

    return lambda: op.get_bind().connection.cursor().execute(Path(script).with_suffix(".sql").read_text())


def _stored_revision(connection: Connection) -> str | None:
    with connection.cursor() as cursor:
        try:
            cursor.execute("select version_num from ops.alembic_version")
        except UndefinedTable:
            return None
        return next((str(row[0]) for row in cursor), None)


def _upgrade(connection: Connection) -> None:
    """Run all pending migrations in one transaction, under a lock so that two first runs take turns."""
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import StaticPool, create_engine

    connection.autocommit = False
    # psycopg2's hstore lookup mistakes a connection that has `execute` for a cursor.
    engine = create_engine(
        "postgresql+psycopg2://", creator=lambda: connection, poolclass=StaticPool, use_native_hstore=False
    )
    try:
        with engine.begin() as bound:
            bound.connection.cursor().execute(
                "select pg_advisory_xact_lock(hashtext('mhmodels migrations')); create schema if not exists ops"
            )
            config = Config(attributes={"connection": bound})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
    except (InsufficientPrivilege, DuplicateSchema) as error:
        raise Refusal(
            f"Cannot make our schemas: {error.diag.message_primary}. "
            "Give mhmodels a database of its own, and make its role that database's owner."
        ) from None
