"""A source's recent rows, as they were known on the Monday being checked."""

from datetime import date, timedelta

import polars as pl

from mhmodels.core import weeks
from mhmodels.sources.contract import Category, ColumnKind, IntRange, Table
from mhmodels.store import Connection

CHECKED_WEEKS = 8
REFERENCE_WEEKS = 26
_CODE_FORM = """case when code ~ '^[A-Z][0-9]{2}' then left(code, 1) || ' codes'
    when code ~ '^[0-9]{3,5}$' then 'ICD-9 codes' when code is not null then 'other codes' end"""


def coded_columns(table: Table) -> dict[str, str]:
    """SQL for each column's code or, for a column with no code list, for whether it is filled."""
    columns = {}
    for name, kind in table.values.items():
        if isinstance(kind, Category | IntRange) or kind is ColumnKind.YES_NO:
            columns[name] = f"{name}::text"
        elif kind is ColumnKind.DIAGNOSIS:
            columns[name] = _CODE_FORM
        elif kind is not ColumnKind.STRICT_YES_NO:
            columns[name] = f"case when {name} is not null then '' end"
    return {name: sql for name, sql in columns.items() if name not in (*table.required, *table.ending)}


def read_recent(connection: Connection, table: Table, week: date) -> pl.DataFrame:
    """Read recent rows. `age`, `entered` and `touched` are days before the week's eve (Sunday). `patient` is a hash."""
    own = table.date
    content = ", ".join("text_hash" if kind is ColumnKind.NOTE else name for name, kind in table.values.items())
    codes = "".join(f", {sql} as {name}" for name, sql in coded_columns(table).items())
    return connection.read_frame(
        f"""
        select hashtextextended(patient_id, 0) as patient, %(sunday)s - {own}::date as age,
            %(sunday)s - coalesce(recorded_at, last_recorded_at, {own})::date as entered,
            %(sunday)s - coalesce(last_recorded_at, {own})::date as touched,
            {own}::time != '00:00' as is_timed, hash_record_extended(row({content}), 0) as content {codes}
        from (
            select *, timestamp 'infinity' as known_until from raw.{table.name}
            union all select * from versions.{table.name}
        ) as versions
        where {own} >= %(start)s and {own} < %(week)s
            and coalesce(known_from, recorded_at, {own}) < %(week)s and known_until >= %(week)s
        """,
        {
            "week": week,
            "sunday": week - timedelta(days=1),
            "start": week - timedelta(weeks=CHECKED_WEEKS + REFERENCE_WEEKS),
        },
    )


def is_holiday(week: date, age: int) -> bool:
    return weeks.is_holiday(week - timedelta(days=age + 1))
