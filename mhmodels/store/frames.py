"""Data frames in and out of Postgres, through COPY."""

import io

import polars as pl

from mhmodels.store.connection import Connection, Parameters

_TYPES: dict[int, pl.DataType] = {
    16: pl.Boolean(),
    20: pl.Int64(),
    21: pl.Int16(),
    23: pl.Int32(),
    25: pl.String(),
    700: pl.Float32(),
    701: pl.Float64(),
    1082: pl.Date(),
}


Schema = dict[str, pl.DataType]


def schema_of(connection: Connection, query: str) -> Schema:
    with connection.cursor() as cursor:
        cursor.execute(f"select * from ({query}) as result limit 0")
        return {column.name: _TYPES[column.type_code] for column in cursor.description or ()}


def read_frame(
    connection: Connection, query: str, parameters: Parameters = None, schema: Schema | None = None
) -> pl.DataFrame:
    """Giving the schema saves planning the query twice."""
    text = io.BytesIO()
    with connection.cursor() as cursor:
        filled = cursor.mogrify(query, parameters).decode()
        schema = schema or schema_of(connection, filled)
        # Where there is no text to quote, Postgres's plain format is the same bytes and is quicker to write.
        options = "format csv" if pl.String in schema.values() else "delimiter ',', null ''"
        cursor.copy_expert(f"copy ({filled}) to stdout ({options})", text)
    if not text.tell():
        return pl.DataFrame(schema=schema)
    flags = [name for name, kind in schema.items() if kind == pl.Boolean]
    frame = pl.read_csv(text.getvalue(), has_header=False, schema=schema | dict.fromkeys(flags, pl.String()))
    return frame.with_columns(pl.col(name) == "t" for name in flags)


def write_frame(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    text = io.BytesIO()
    frame.write_csv(text, include_header=False, quote_style="non_numeric")
    text.seek(0)
    with connection.cursor() as cursor:
        cursor.copy_expert(f"copy {table} ({', '.join(frame.columns)}) from stdin (format csv)", text)
