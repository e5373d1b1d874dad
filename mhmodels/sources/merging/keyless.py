"""Merges the rows that have no id. Those equal in every column are one row, and any change makes another."""

from mhmodels.sources.merging import history
from mhmodels.sources.merging.changed_rows import DELETED, NEW, OLD, track
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.sources.report import Changes
from mhmodels.store import Connection


def merge_keyless(connection: Connection, staged: StagedFile, changes: Changes) -> None:
    table = staged.table
    target = f"raw.{table.name}"
    if staged.delta or (staged.is_first_load and not staged.keyless):
        return

    def twin(source: str, condition: str, *also: str) -> str:
        """Plain equality on the columns that are never empty lets the server hash the join."""
        same = (
            f"twin.{name} {'=' if name in table.required else 'is not distinct from'} r.{name}"
            for name in (*table.values, *also)
        )
        return f"exists (select from {source} twin where twin.id is null and {condition} and {' and '.join(same)})"

    deleted = twin("incoming", "twin.deleted") if staged.deletions else "false"
    changes.withdrawn += history.withdraw(connection, table, f"id is null and {deleted}", staged.known_from, DELETED)
    if not staged.is_first_load:
        missing = f"id is null and not {twin('incoming', 'true', 'recorded_at')}"
        changes.withdrawn += history.withdraw(connection, table, missing, staged.known_from, OLD)
    if not staged.keyless:
        return
    columns = {name: name for name in (*table.values, "recorded_at")} | {"last_recorded_at": "recorded_at"}
    if staged.known_from:
        columns["known_from"] = f"greatest(recorded_at, {history.as_timestamp(staged.known_from)})"
    if table.ending:
        columns["end_recorded_at"] = f"case when {table.ending[0]} is not null then recorded_at end"
    changes.added += track(
        connection,
        NEW,
        f"""
        insert into {target} as r ({", ".join(columns)})
        select distinct {", ".join(columns.values())} from incoming r
        where id is null and not deleted and not {deleted} and not {twin(target, "true", "recorded_at")}
        """,
    )
