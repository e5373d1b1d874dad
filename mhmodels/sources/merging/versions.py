"""Merges the incoming versions of rows that have an id with what is stored.

A stored row, or the trace of a deleted one, sums up its versions so far and enters as one more version. So a series of
loads ends where one load of all their rows would. A missing recorded_at sorts as `-infinity`, before every stamp.
`first_end_stamp` is the earliest stamp of a version with an end, and outlives a correction that removes the end.
"""

from collections.abc import Sequence

from mhmodels.core import Refusal
from mhmodels.sources.merging import history
from mhmodels.sources.merging.changed_rows import DELETED, NEW, OLD, track
from mhmodels.sources.merging.corrections import count_changes
from mhmodels.sources.merging.staging import StagedFile
from mhmodels.sources.readers.table import Origin, place_in
from mhmodels.sources.report import Changes
from mhmodels.store import Connection


def merge_versions(connection: Connection, staged: StagedFile, origin: Origin) -> Changes:
    missing = _find_touched(connection, staged)
    _gather_versions(connection, staged)
    _refuse_shared_ids(connection, origin)
    if "text" in staged.found:
        _refuse_split_notes(connection, staged, origin)
    _resolve(connection, staged)
    history.resolve_spans(connection, staged)
    changes = count_changes(connection, staged)
    changes.withdrawn += missing
    _store(connection, staged)
    connection.execute("drop table touched, all_versions, resolved, spans")
    return changes


def _listed(alias: str, names: Sequence[str]) -> str:
    return ", ".join(f"{alias}.{name}" for name in names)


def _find_touched(connection: Connection, staged: StagedFile) -> int:
    """Narrows the work to ids with a version unlike the stored row. Withdraws those that a whole state lacks."""
    table = staged.table
    if staged.delta or staged.is_first_load:
        connection.execute("create temp table touched as select distinct id from incoming where id is not null")
        connection.execute("analyze touched")
        return 0
    names = [name for name in table.values if name != "text"]
    given, stored = (", md5(text)::uuid as text_hash", ["text_hash"]) if "text" in table.values else ("", [])
    connection.execute(f"""
        create temp table touched as
        select coalesce(i.id, r.id) as id, bool_or(i.id is null) as missing,
            case when bool_and(({_is_summed_up(staged)}) is true) then count(*) end as earlier_versions
        from (select id, deleted, recorded_at, {", ".join(names)}{given} from incoming where id is not null offset 0) i
        full join (select * from raw.{table.name} where id is not null) r on i.id = r.id
        where i.id is null or r.id is null or i.deleted
            or ({_listed("i", names + stored)}, i.recorded_at)
                is distinct from ({_listed("r", names + stored)}, r.last_recorded_at)
        group by 1;
        analyze touched;
        delete from touched where id in (  -- the file has the stored version too, so it brings nothing new
            select id from incoming join touched using (id) group by id having count(*) > min(earlier_versions)
        );
        analyze touched
        """)
    connection.execute(
        "delete from ops.deleted_rows d where table_name = %s and not exists (select from touched where id = d.id)",
        [table.name],
    )
    missing = """
        id in (select id from touched where missing)
        and not exists (select from rejects where table_name = %s and set_aside and key = r.id)
    """
    return history.withdraw(connection, table, missing, staged.known_from, OLD, [table.name])


def _is_summed_up(staged: StagedFile) -> str:
    """SQL for whether an incoming version `i` is an earlier one that would leave the stored row `r` as it is."""
    ending = staged.table.ending
    return f"""
        {not staged.restate} and not i.deleted and i.patient_id = r.patient_id
        and i.recorded_at >= r.recorded_at and i.recorded_at < r.last_recorded_at
        {f"and (i.{ending[0]} is null or i.recorded_at >= r.first_end_stamp)" if ending else ""}
    """


def _gather_versions(connection: Connection, staged: StagedFile) -> None:
    """What is stored has line 0."""
    table = staged.table
    names = list(table.values)
    end = table.ending[0] if table.ending else None
    connection.execute(
        f"""
        create temp table all_versions as
        select id, 0::bigint as line, false as deleted, {", ".join(names)},
            coalesce(recorded_at, '-infinity') as first_stamp, coalesce(last_recorded_at, '-infinity') as stamp,
            {"first_end_stamp" if end else "null::timestamp as first_end_stamp"},
            {history.known_from(table)} as known_from,
            {"coalesce(end_known_from, end_recorded_at, '-infinity')" if end else "null::timestamp"} as end_known_from
        from raw.{table.name} r where id in (select id from touched);
        insert into all_versions (id, line, deleted, first_stamp, stamp, first_end_stamp, known_from)
        select id, 0, true, first_stamp, stamp, first_end_stamp, '-infinity'
        from ops.deleted_rows where table_name = %s and id in (select id from touched);
        analyze all_versions (id)
        """,
        [table.name],
    )
    values = [f"{'s' if staged.delta and name not in staged.found else 'i'}.{name}" for name in names]
    stamp = "coalesce(i.recorded_at, '-infinity')"
    if "recorded_at" not in staged.found:  # with no stamps to go by, the later load wins
        stamp = "coalesce(s.stamp, '-infinity')"
    elif staged.deletions:  # an undated deletion follows whatever came before it
        before = "max(i.recorded_at) over (partition by i.id order by i.line)"
        stamp = f"coalesce(i.recorded_at, case when i.deleted then greatest(s.stamp, {before}) end, '-infinity')"
    first_stamp = stamp if staged.delta or "recorded_at" in staged.found else "'-infinity'::timestamp"
    connection.execute(f"""
        insert into all_versions
        select i.id, i.line, i.deleted, {", ".join(values)}, {first_stamp}, {stamp},
            {f"case when i.{end} is not null then {first_stamp} end" if end else "null"}
        from incoming i left join all_versions s on i.id = s.id
        where i.id in (select id from touched)
        """)
    if staged.restate:  # the file's version stands, whenever it was recorded. A whole state also says when that was
        others = "" if staged.delta else ", first_stamp = null, first_end_stamp = null"
        connection.execute(
            f"update all_versions set stamp = '-infinity'{others} "
            "where line = 0 and id in (select id from all_versions where line > 0)"
        )
    for name in (name for name in table.required if name not in staged.found):
        connection.execute(
            f"""
            with unusable as (delete from all_versions where {name} is null and not deleted returning line, id)
            insert into rejects (table_name, line, column_name, cause, set_aside, key)
            select %s, line, %s, 'a new row needs this column', true, id from unusable
            """,
            [table.name, name],
        )


def _refuse_shared_ids(connection: Connection, origin: Origin) -> None:
    """A row may move between records that are merged, since they are one patient."""
    clashes = connection.rows("""
        with named as (
            select id, line, coalesce(survivor_id, patient_id) as patient,
                first_value(coalesce(survivor_id, patient_id)) over (partition by id order by line) as first_patient
            from all_versions left join ops.merged_records using (patient_id)
            where patient_id is not null
        )
        select line from named where patient <> first_patient order by line limit 1
        """)
    for clash in clashes:
        raise Refusal(
            f"{place_in(origin, clash.line)}, column id: one id for two patients. An earlier line or load gave it to "
            "another patient. An id must be the row's own lasting key; to move a row, withdraw it in one load first."
        )


def _refuse_split_notes(connection: Connection, staged: StagedFile, origin: Origin) -> None:
    """Of two versions with one stamp the later line stands, which would lose the other's words."""
    line = connection.value(f"""
        select min(later.line) from all_versions earlier join all_versions later using (id, stamp)
        where earlier.line < later.line and (earlier.line > 0 or {staged.is_first_load})
            and strpos(later.text, earlier.text) = 0
        """)
    if line:
        raise Refusal(
            f"{place_in(origin, line)}: an earlier row has this id, the same recorded_at and other words. If they are "
            "lines of one note, sort the file by id, and in a mapping give notes `join_lines_by:` and the column that "
            "numbers the lines. If they are versions, give each its own recorded_at."
        )


def _resolve(connection: Connection, staged: StagedFile) -> None:
    connection.execute(f"""
        create temp table resolved as
        select distinct on (id) id, line, deleted, {", ".join(staged.table.values)}, stamp,
            min(first_stamp) over same_id as first_stamp, min(first_end_stamp) over same_id as first_end_stamp,
            max(line) over same_id as last_line
        from all_versions window same_id as (partition by id)
        order by id, stamp desc, line desc;
        analyze resolved (id)
        """)


def _store(connection: Connection, staged: StagedFile) -> None:
    table = staged.table
    columns = {name: name for name in ("id", *table.values)} | {
        "recorded_at": "nullif(first_stamp, '-infinity')",
        "last_recorded_at": "nullif(stamp, '-infinity')",
        "known_from": "nullif(known_from, first_stamp)",
    }
    if table.ending:
        columns["first_end_stamp"] = "first_end_stamp"
        columns["end_known_from"] = "nullif(end_known_from, first_end_stamp)"
        columns["end_recorded_at"] = (
            f"case when {table.ending[0]} is not null then nullif(first_end_stamp, '-infinity') end"
        )
    for into, condition in (DELETED, "deleted"), (OLD, "not deleted"):
        track(
            connection, into, f"delete from raw.{table.name} r where id in (select id from resolved where {condition})"
        )
    history.keep_spans(connection, table)
    track(
        connection,
        NEW,
        f"""
        insert into raw.{table.name} as r ({", ".join(columns)})
        select {", ".join(columns.values())} from resolved
        join (select id, known_from, end_known_from from spans where known_until is null) as latest using (id)
        where not deleted
        """,
    )
    connection.execute(
        """
        delete from ops.deleted_rows where table_name = %(table)s and id in (select id from resolved);
        insert into ops.deleted_rows (table_name, id, first_stamp, stamp, first_end_stamp)
        select %(table)s, id, first_stamp, stamp, first_end_stamp from resolved where deleted
        """,
        {"table": table.name},
    )
