"""The rows that one file changes, kept in temporary tables while the guards judge them.

`old_rows` has the stored rows that the file replaced or left out, and `deleted_rows` those that it marks as deleted.
`new_rows` has the rows that it stored. A row that was changed is in both.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from mhmodels.sources.contract import Table
from mhmodels.store import Connection
from mhmodels.store.connection import Parameters

OLD, NEW, DELETED = "old_rows", "new_rows", "deleted_rows"


@contextmanager
def tracking(connection: Connection, table: Table) -> Iterator[None]:
    connection.execute("; ".join(f"create temp table {name} (like raw.{table.name})" for name in (OLD, NEW, DELETED)))
    yield
    connection.execute(f"drop table {OLD}, {NEW}, {DELETED}")


def track(connection: Connection, into: str, statement: str, parameters: Parameters = None) -> int:
    """Runs a statement that changes a raw table, aliased `r`, and copies its rows. Returns their number."""
    return connection.execute(
        f"with changed as ({statement} returning r.*) insert into {into} table changed", parameters
    )


def paired(table: Table, side: str) -> str:
    """One side's rows, each with a `pair` that it shares with its version on the other side.

    A row pairs by its key or, if it has none or the key has changed, by its patient and date.
    """
    if not table.date:
        return f"(select *, {table.key} as pair from {side})"
    other = NEW if side == OLD else OLD
    return f"""(
        select own.*, coalesce(other.id, own.patient_id || ' ' || own.{table.date}) as pair
        from {side} as own left join {other} as other using (id)
    )"""


def record_changed_patients(connection: Connection, table: Table, known_from: date) -> None:
    """For the next build. A row that came and went within the file is only among the versions."""
    sides = [OLD, NEW, DELETED, f"versions.{table.name} where known_until >= %(from)s"]
    patients = " union ".join(f"select patient_id from {side}" for side in sides)
    connection.execute(
        f"insert into ops.changed_patients select %(table)s, patient_id from ({patients}) as changed",
        {"table": table.name, "from": known_from},
    )
