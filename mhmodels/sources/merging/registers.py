"""Merges the registers, such as patients and teams: one row for each key."""

from collections.abc import Mapping, Sequence
from datetime import date
from graphlib import CycleError, TopologicalSorter

from mhmodels.core.weeks import monday_of
from mhmodels.sources.contract import DATED_TABLES, PATIENTS
from mhmodels.sources.merging import history
from mhmodels.sources.merging.changed_rows import DELETED, NEW, OLD, track
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.sources.readers.table import Origin, refusal
from mhmodels.sources.report import Changes
from mhmodels.store import Connection


def merge_register(connection: Connection, staged: StagedFile, origin: Origin) -> Changes:
    table, key = staged.table, staged.table.key
    _refuse_differing_rows(connection, staged, origin)
    until = staged.known_from  # none for a reference table, which has no versions
    marked = f"{key} in (select {key} from incoming where deleted)"
    changes = Changes(withdrawn=history.withdraw(connection, table, marked, until, DELETED))
    if not staged.delta:
        missing = f"""
            not exists (select from incoming where {key} = r.{key})
            and not exists (select from rejects where table_name = %s and set_aside and key = r.{key})
        """
        changes.withdrawn += history.withdraw(connection, table, missing, until, OLD, [table.name])
    connection.execute("delete from incoming where deleted")
    if table.link:
        _drop_broken_links(connection, staged)
    names = [name for name in table.values if name in staged.found or not staged.delta]
    if names:
        given, stored = (", ".join(f"{alias}.{name}" for name in names) for alias in "ir")
        differing = f"i.{key} = r.{key} and row({given}) is distinct from row({stored})"
        connection.execute(
            f"insert into {OLD} select distinct r.* from raw.{table.name} r, incoming i where {differing}"
        )
        if until and (versioned := [name for name in names if name in table.versioned]):
            _start_versions(connection, versioned, until)
        changes.corrected = track(
            connection,
            NEW,
            f"update raw.{table.name} r set ({', '.join(names)}) = row({given}) from incoming i where {differing}",
        )
    columns = {name: name for name in (key, *names)} | ({"known_from": history.as_timestamp(until)} if until else {})
    changes.added = track(
        connection,
        NEW,
        f"""
        insert into raw.{table.name} as r ({", ".join(columns)})
        select distinct {", ".join(columns.values())} from incoming i
        where not exists (select from raw.{table.name} where {key} = i.{key})
        """,
    )
    if table.link:
        changes.corrected += connection.execute(
            f"update raw.{table.name} set {table.link} = null where {table.link} not in ({_targets(staged)})"
        )
        _refuse_cycles(connection, staged, origin)
    return changes


def _start_versions(connection: Connection, names: Sequence[str], until: date) -> None:
    """Keep the stored version of each patient whose attributes are about to change."""
    given, stored = (", ".join(f"{alias}.{name}" for name in names) for alias in "ir")
    differs = f"row({given}) is distinct from row({stored})"
    edited = f"exists (select from incoming i where i.patient_id = r.patient_id and {differs})"
    history.keep_versions(connection, PATIENTS, f"(select * from raw.patients r where {edited})", until)
    connection.execute(f"update raw.patients r set known_from = greatest(known_from, %s) where {edited}", [until])


def withdraw_orphans(connection: Connection, known_from: Mapping[str, date]) -> dict[str, int]:
    """Withdraw the rows of patients who are no longer stored, and count them by table."""
    orphaned = "not exists (select from raw.patients where patient_id = r.patient_id)"
    counts = {
        table.name: history.withdraw(connection, table, orphaned, known_from.get(table.name), None)
        for table in DATED_TABLES
    }
    for table in DATED_TABLES:  # of a patient who now counts as never having been stored
        connection.execute(
            f"delete from versions.{table.name} r where {orphaned} "
            "and not exists (select from versions.patients where patient_id = r.patient_id)"
        )
    return counts


def record_successions(connection: Connection, as_of: date) -> None:
    """Notes the week in which each team's successor became known. Its readers see no earlier week of the successor."""
    connection.execute(
        """
        delete from ops.successions
        where (team, successor) not in (select team, successor from raw.teams where successor is not null);
        insert into ops.successions
        select team, successor, case when exists (select from risk.runs) then %s else '0001-01-01'::date end
        from raw.teams where successor is not null
        on conflict do nothing
        """,
        [monday_of(as_of)],
    )


def _refuse_differing_rows(connection: Connection, staged: StagedFile, origin: Origin) -> None:
    key = staged.table.key
    lines = connection.value(f"""
        select array_agg(line order by line) from (
            select {key}, min(line) as line from incoming group by {", ".join(staged.table.columns)}
        ) as different
        group by {key} having count(*) > 1 order by 1 limit 1
        """)
    if lines:
        noun = staged.table.name.removesuffix("s").replace("_", " ")
        raise refusal(
            origin,
            lines[1],
            f"this row and line {origin.place(lines[0])[1]} have the same {key} and differ. "
            f"Give one row for each {noun}.",
        )


def _targets(staged: StagedFile) -> str:
    table = staged.table
    known = f"select {table.key} from raw.{table.name}"
    return known if table is PATIENTS else f"{known} union select team from raw.referrals where team is not null"


def _drop_broken_links(connection: Connection, staged: StagedFile) -> None:
    """A link to the row itself is how some systems write `not merged`, and is no fault."""
    table, link = staged.table, staged.table.link
    connection.execute(
        f"""
        update incoming set {link} = null where {link} = {table.key};
        with broken as (
            update incoming set {link} = null
            where {link} not in ({_targets(staged)} union select {table.key} from incoming)
            returning line
        )
        insert into rejects (table_name, line, column_name, cause, set_aside) select %s, line, %s, %s, false from broken
        """,
        [table.name, link, f"names no known {table.name.removesuffix('s')}"],
    )


def _refuse_cycles(connection: Connection, staged: StagedFile, origin: Origin) -> None:
    table = staged.table
    links = connection.rows(f"select {table.key}, {table.link} from raw.{table.name} where {table.link} is not null")
    try:
        TopologicalSorter({key: [target] for key, target in links}).prepare()
    except CycleError as cycle:
        line = connection.value(f"select min(line) from incoming where {table.key} = any(%s)", [cycle.args[1]])
        raise refusal(
            origin, line, f"column {table.link} leads in a circle back to this row. Clear one link."
        ) from None
