"""Keeps the patient-weeks that training and the study have read, so that the view computes each only once.

A week's features do not change once its Monday is within the cut-off. Whatever does change them either empties schema
`derived`, or is a merge, which gives the patient a new key. Labels and who is selected are always read afresh.
"""

import io
from collections.abc import Iterator, Sequence

import polars as pl

from mhmodels.features.catalogue import features
from mhmodels.features.read import PAIR, RowFilter, compact, in_parallel, read_chosen
from mhmodels.store import Build, Connection, Warehouse

_PATIENTS_PER_BLOCK = 500


def stream_computed(
    warehouse: Warehouse, build: Build, selection: RowFilter, columns: Sequence[str], title: str
) -> Iterator[pl.DataFrame]:
    """The selected rows by patient_key and then week, a block at a time. The caller holds the data lock.

    A feature's type may differ between blocks.
    """
    names = list(catalogue := features(build.declared))
    fresh = dict.fromkeys(["patient_key", "week", *(name for name in columns if name not in catalogue)])
    selected = f"select {', '.join(fresh)} from {selection.views.labels}"
    with warehouse.connect() as connection:
        fresh_schema = connection.schema_of(selected)
        schema = connection.schema_of(f"select patient_key, week, {', '.join(names)} from derived.patient_weeks")
        blocks = connection.value(
            f"select array(select distinct patient_key / {_PATIENTS_PER_BLOCK} from derived.cohort order by 1)"
        )

    def read(connection: Connection, block: int) -> pl.DataFrame:
        first, last = block * _PATIENTS_PER_BLOCK, (block + 1) * _PATIENTS_PER_BLOCK - 1
        query = f"{selected} where patient_key between {first} and {last} and {selection.sql}"
        wanted = connection.read_frame(query, schema=fresh_schema).sort("patient_key", "week")
        parts = [compact(pl.DataFrame(schema=schema), catalogue), *_read_parts(connection, block, selection)]
        missing = wanted.filter(~PAIR.is_in(pl.concat(part.select(PAIR) for part in parts).to_series().implode()))
        if missing.height:
            parts.append(compact(read_chosen(connection, missing, names, schema), catalogue))
            _write_part(connection, block, parts[-1])
        rows = pl.concat(parts, how="vertical_relaxed")
        places = wanted.select(PAIR).join(  # two readers may each have stored a row
            rows.select(PAIR).with_row_index().unique("patient_key"), "patient_key", maintain_order="left"
        )["index"]
        rows = rows.select("week", *(name for name in columns if name in catalogue))
        rows = rows if len(places) == len(rows) and places.is_sorted() else rows[places]
        return wanted.hstack(rows.drop("week").get_columns())

    return in_parallel(warehouse, blocks or [0], read, title)


def _read_parts(connection: Connection, block: int, selection: RowFilter) -> list[pl.DataFrame]:
    parts = connection.rows(
        "select parquet from derived.computed_weeks where block = %s and first_week <= %s and last_week >= %s",
        [block, selection.last_week, selection.first_week],
    )
    return [pl.read_parquet(bytes(part.parquet)) for part in parts]


def _write_part(connection: Connection, block: int, rows: pl.DataFrame) -> None:
    rows.write_parquet(file := io.BytesIO(), statistics=False, compression_level=1)
    connection.execute(
        "insert into derived.computed_weeks values (%s, %s, %s, %s)",
        [block, rows["week"].min(), rows["week"].max(), file.getvalue()],
    )
