"""Queries on the trust's own warehouse, written out as Parquet with every value as text."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Connection

from mhmodels.core import Refusal
from mhmodels.sources.contract import TABLES, Category, Column, ColumnKind, IntRange

AS_OF = "as_of"
_ROWS_PER_FETCH = 5000
_HINTS = {
    "id": "the row's lasting key",
    "recorded_at": "when the row was first entered: not its last change, and not a migration",
    "display_id": "the number that staff look up",
    "display_name": "the name that staff search for in the web app; leave it out to keep names out of the database",
    "patient_id": "a pseudonym",
    "team": "a code that does not change",
}


def write_query(connection: Connection, query: str, file: Path, advance: Callable[[float], None]) -> int:
    """Write a query's rows as text, the one type that all databases and rows agree on. It loads as a CSV file does."""
    options = {"stream_results": True, "max_row_buffer": _ROWS_PER_FETCH, "no_parameters": True}
    with connection.exec_driver_sql(query, execution_options=options) as result:
        if not result.returns_rows:
            raise Refusal(f"{file.stem}.sql must be one query that returns rows.")
        schema, count = pa.schema((name, pa.large_string()) for name in result.keys()), 0  # noqa: SIM118
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for rows in result.partitions(_ROWS_PER_FETCH):
                writer.write_table(
                    pa.table([list(map(_as_text, cells)) for cells in zip(*rows, strict=True)], schema=schema)
                )
                count += len(rows)
                advance(len(rows))
    return count


def _as_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bytes | memoryview):
        return cell.hex()
    if isinstance(cell, Decimal):  # a NUMERIC comes with all of its column's decimal places
        digits = f"{cell:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def templates() -> Iterator[tuple[str, str]]:
    """A query for each table, to be edited and then renamed to end in .sql."""
    for table in TABLES:
        columns = {name: column for name, column in table.columns.items() if name != "deleted"}
        lines = [
            f"    {',' if at else ' '} null as {name}  -- {'required: ' * (name in table.required)}"
            f"{_HINTS.get(name) or _hint(column)}"
            for at, (name, column) in enumerate(columns.items())
        ]
        heading = (
            "-- Put your own column in place of each null, delete the lines that you lack, and rename this file .sql."
        )
        yield f"{table.name}.sql.example", "\n".join([heading, "select", *lines, f"from your_{table.name}", ""])
    yield (
        f"{AS_OF}.sql.example",
        "-- The day up to whose start the warehouse is complete.\nselect max(finished_at) from your_refreshes\n",
    )


def _hint(column: Column) -> str:
    if isinstance(column, Category):
        return column.values.replace(" ", ", ")
    if isinstance(column, IntRange):
        return f"{column.lowest} to {column.highest}"
    named = {
        ColumnKind.TIME: "a date or time",
        ColumnKind.BIRTH_DATE: "a date",
        ColumnKind.SCORE: "a number",
        ColumnKind.NUMBER: "a number",
        ColumnKind.DIAGNOSIS: "an ICD code",
    }
    return named.get(column, "yes or no" if column in (ColumnKind.YES_NO, ColumnKind.STRICT_YES_NO) else "text")
