"""Steps that the rows of several types of resource go through."""

import polars as pl

from mhmodels.sources.formats.adapter import as_date
from mhmodels.sources.formats.fhir.export import Export

_AT_ITS_END = (-1, 14)  # days from an end to its stamp


def resolved(export: Export, rows: pl.DataFrame, **kinds: str) -> pl.DataFrame:
    """A patient who cannot be found stays as referred to, and so makes a reject."""
    ids = [export.ids(rows[name], kind) for name, kind in kinds.items()]
    return rows.with_columns(*ids, export.ids(rows["patient"], "Patient").fill_null(rows["patient"].str.head(100)))


def latest(export: Export, name: str) -> pl.DataFrame:
    """Of a resource that several Bundles hold, the version that was updated last."""
    rows = pl.concat(export.rows(name))
    return rows.sort(export.adapter.calendar.read(rows["lastUpdated"]), "line").unique("id", keep="last").sort("line")


def ended(export: Export, rows: pl.DataFrame, is_over: pl.Expr, end: pl.Expr, noun: str) -> pl.DataFrame:
    """Else it would stay open for ever."""
    lacks_end = is_over & pl.col("end").is_null()
    export.adapter.remarks[f"{noun} that are over and have no end, given one"] += rows.select(lacks_end.sum()).item()
    return rows.with_columns(end=pl.when(lacks_end).then(end).otherwise("end"))


def with_open_versions(export: Export, rows: pl.DataFrame, table: str) -> pl.DataFrame:
    """A resource last updated at its end was there while it ran, though a first export lacks that version."""
    if not export.adapter.manifest.restate and export.adapter.connection.value(
        f"select exists (select from raw.{table})"
    ):
        return rows
    is_stamped_at_end = (as_date("lastUpdated") - as_date("end")).dt.total_days().is_between(*_AT_ITS_END)
    running = rows.filter(is_stamped_at_end, as_date("end") > as_date("start"))
    return pl.concat([running.with_columns(end=pl.lit(None, pl.String), lastUpdated=pl.lit(None, pl.String)), rows])


def whole_date(name: str, *, last: bool = False) -> pl.Expr:
    """A year or a month as its first day, or its last."""
    written = pl.col(name)
    first = as_date(written.str.replace(r"^(\d{4})$", "$1-12" if last else "$1-01") + "-01")
    return (
        pl.when(written.str.len_bytes() < 8)
        .then((first.dt.month_end() if last else first).cast(pl.String))
        .fill_null(written)
        .alias(name)
    )
