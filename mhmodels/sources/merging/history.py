"""Keeps the versions that a load supersedes, each with the time in which it was the known one.

A load's rows count as known no earlier than the last cut-off before its own, so it changes no week up to that cut-off.
A table's first load and a restatement have no such limit.
"""

from datetime import date

from mhmodels.sources.contract import Table
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.store import Connection
from mhmodels.store.connection import Parameters


def known_from(table: Table, alias: str = "r") -> str:
    """SQL for when a stored row's current version became known, leaving aside its own date."""
    return f"coalesce({alias}.known_from, {f'{alias}.recorded_at, ' * bool(table.date)}'-infinity')"


def as_timestamp(day: date | None) -> str:
    return f"timestamp '{day or '-infinity'}'"


def stored_columns(table: Table) -> str:
    times = ["recorded_at", "last_recorded_at"] * bool(table.date) + ["known_from"]
    return ", ".join([table.key, *table.values, *times, *["end_recorded_at", "end_known_from"] * bool(table.ending)])


def keep_versions(connection: Connection, table: Table, rows: str, until: date | None) -> None:
    """Copy rows that stop being current. One that no week up to `until` could see is not kept."""
    if until:
        connection.execute(_keeping(table, rows, until))


def withdraw(
    connection: Connection,
    table: Table,
    condition: str,
    until: date | None,
    into: str | None,
    parameters: Parameters = None,
) -> int:
    """Delete the rows, aliased `r`, that meet a condition, and keep them as versions. `into` gets a copy of them."""
    steps = [f"withdrawn as (delete from raw.{table.name} r where {condition} returning r.*)"]
    steps += [f"kept as ({_keeping(table, 'withdrawn', until)})"] if until else []
    steps += [f"tracked as (insert into {into} table withdrawn)"] if into else []
    return int(connection.value(f"with {', '.join(steps)} select count(*) from withdrawn", parameters))


def _keeping(table: Table, rows: str, until: date) -> str:
    return f"""
        insert into versions.{table.name} ({stored_columns(table)}, known_until)
        select {stored_columns(table)}, {as_timestamp(until)} from {rows} as r where {known_from(table)} < '{until}'
    """


def drop_history(connection: Connection, staged: StagedFile) -> int:
    """For a restatement: forget the earlier versions of the file's rows, and when they came. Return how many rows."""
    table = staged.table
    named = f"{table.key} in (select {table.key} from incoming)" if staged.delta else "true"
    times = ["known_from", *["end_known_from"] * bool(table.ending)]
    return connection.execute(f"delete from versions.{table.name} where {named}") + connection.execute(
        f"update raw.{table.name} set {', '.join(f'{name} = null' for name in times)} "
        f"where {named} and coalesce({', '.join(times)}) is not null"
    )


def erase_withdrawn_texts(connection: Connection) -> None:
    """A note that is withdrawn, or emptied, loses its text in every version."""
    connection.execute(
        """
        update versions.notes as earlier set text = null
        where text is not null and not exists (select from raw.notes where id = earlier.id and text_hash is not null)
        """
    )


def resolve_spans(connection: Connection, staged: StagedFile) -> None:
    """From `all_versions`, make the table `spans`: each version that some week could see, and when it was known.

    A version that only gains an end, or changes no versioned column, continues the one before it.
    """
    table, floor = staged.table, as_timestamp(staged.known_from)
    end = table.ending[0] if table.ending else "null::timestamp"
    content, ending = ", ".join(table.versioned), ", ".join(table.ending or ["null::timestamp"])
    if staged.restate:  # the stored version gives way, and the file's first takes its place in time
        chosen = "line > 0 or max(line) over same_id = 0"
        is_first = "row_number() over (partition by id, line > 0 order by stamp, line) = 1"
        start = f"case when {is_first} then min(first_stamp) over same_id else stamp end"
        end_start = f"case when {is_first} then greatest(min(first_end_stamp) over same_id, {start}) else stamp end"
    elif staged.is_first_load:
        chosen, start, end_start = "true", "stamp", "stamp"
    else:  # a version that was recorded before the stored one is not applied
        chosen = "stamp >= coalesce(min(stamp) filter (where line = 0) over same_id, '-infinity')"
        start = f"case when line = 0 then known_from else greatest(stamp, {floor}, max(known_from) over same_id) end"
        end_start = f"case when line = 0 then end_known_from else {start} end"
    connection.execute(
        f"""
        create temp table spans as
        with timed as (
            select *, {chosen} as is_chosen, {start} as start, {end_start} as end_start
            from all_versions window same_id as (partition by id)
        ),
        ordered as (
            select *, lead(start) over (partition by id order by stamp, line) as next_start from timed where is_chosen
        ),
        compared as (
            select *, (
                deleted or lag(deleted, 1, true) over earlier
                or lag(row({content})) over earlier is distinct from row({content})
                or lag({end}) over earlier is not null
                    and lag(row({ending})) over earlier is distinct from row({ending})
            ) as is_new
            from ordered where next_start is null or next_start > start
            window earlier as (partition by id order by stamp, line)
        ),
        numbered as (
            select *, count(*) filter (where is_new) over (partition by id order by stamp, line) as number from compared
        ),
        joined as (
            select distinct on (id, number) id, number, deleted, {", ".join(table.values)}, stamp,
                min(start) over span as known_from,
                min(end_start) filter (where {end} is not null) over span as end_known_from
            from numbered window span as (partition by id, number)
            order by id, number, stamp desc, line desc
        )
        select *, lead(known_from) over (partition by id order by number) as known_until from joined;
        analyze spans (id, known_until)
        """
    )


def keep_spans(connection: Connection, table: Table) -> None:
    columns = ", ".join(["id", *table.values, "known_from", *["end_known_from"] * bool(table.ending), "known_until"])
    connection.execute(
        f"""
        insert into versions.{table.name} ({columns}, last_recorded_at)
        select {columns}, nullif(stamp, '-infinity') from spans where known_until is not null and not deleted
        """
    )
