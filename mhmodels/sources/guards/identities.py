"""Patients and rows that are stored already, and that come again under other ids."""

from collections.abc import Iterator

from mhmodels.core import counted
from mhmodels.sources.contract import Table
from mhmodels.sources.guards import FEW_ROWS
from mhmodels.sources.merging.changed_rows import NEW, OLD
from mhmodels.store import Connection

# An id without what a spreadsheet or a cast to a number changes: leading zeros, case, spaces, dashes and ".0".
_PLAIN_ID = r"ltrim(translate(regexp_replace(lower({}.patient_id), '[.]0+$', ''), ' -', ''), '0')"
_SHARE = 0.05  # of a file's new rows, that can be true double entries


def respelt_patients(connection: Connection, file: str) -> Iterator[str]:
    """One is enough: a death that is sent under 7, for patient 007, would leave them on a list."""
    count = _count_lookalikes(connection, f"{_PLAIN_ID.format('added')} = {_PLAIN_ID.format('stored')}")
    if count:
        yield (
            f"{file}, column patient_id: {counted(count, 'new id')} would differ from a stored one only in leading "
            "zeros, case or spacing, and so be another patient. Export ids as text."
        )


def repeated_patients(connection: Connection, file: str) -> Iterator[str]:
    added = connection.value(f"select count(*) from {NEW} where patient_id not in (select patient_id from {OLD})")
    if added <= FEW_ROWS:
        return
    for columns in ("display_id",), ("birth_date", "registered_at"):
        count = _count_lookalikes(connection, " and ".join(f"added.{name} = stored.{name}" for name in columns))
        if _is_many(count, added):
            yield (
                f"{file}: {count:,} of the {added:,} new patients have a stored patient's {' and '.join(columns)}. "
                "Have the ids changed? If so, link each pair with merged_into."
            )
            return


def _count_lookalikes(connection: Connection, alike: str) -> int:
    """New patients who are like one that was stored before this file, and are not merged with them."""
    return int(
        connection.value(f"""
            with added as (
                select * from {NEW} join ops.survivors using (patient_id)
                where not exists (select from {OLD} where patient_id = {NEW}.patient_id)
            ),
            stored as (
                select * from (table raw.patients union all table {OLD}) as ever
                left join ops.survivors using (patient_id)
                where not exists (select from added where patient_id = ever.patient_id)
            )
            select count(distinct added.patient_id) from added join stored on {alike}
            where added.survivor_id is distinct from stored.survivor_id
            """)
    )


def repeated_rows(connection: Connection, table: Table, file: str) -> Iterator[str]:
    """New rows that equal, in all but their id, a row that stays stored. One that has since ended is still the same."""
    same = " and ".join(
        f"stored.{name} {'=' if name in table.required else 'is not distinct from'} added.{name}"
        for name in ("text_hash" if name == "text" else name for name in table.values if name not in table.ending)
    )
    (found,) = connection.rows(f"""
        with added as (select * from {NEW} where id is not null and not exists (select from {OLD} where id = {NEW}.id)),
        same_times as materialized (
            select * from raw.{table.name} where {table.date} in (select {table.date} from added)
        )
        select (select count(*) from added) as added, count(distinct added.id) as repeats
        from added join same_times as stored on {same}
        where not exists (select from added as other where other.id = stored.id)
        """)
    if _is_many(found.repeats, found.added):
        yield (
            f"{file}, column id: {found.repeats:,} of the {found.added:,} new rows are stored already under another "
            "id, and would count twice. An id must be the row's lasting key."
        )


def _is_many(count: int, among: int) -> bool:
    return count > FEW_ROWS and count > _SHARE * among
