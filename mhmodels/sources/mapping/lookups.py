"""Columns that a mapping takes from another file, and the filters on rows."""

from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.mapping import columns
from mhmodels.sources.mapping.columns import source_column
from mhmodels.sources.mapping.files import Files
from mhmodels.sources.mapping.schema import Lookup, TableRule
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.readers.table import Header


def filtered_by(reads: TableRule | Lookup) -> list[str]:
    return [*reads.where, *reads.where_not]


def is_taken(cells: pl.DataFrame, reads: TableRule | Lookup) -> pl.Series:
    taken = pl.repeat(True, cells.height, eager=True)
    for conditions, wanted in (reads.where, True), (reads.where_not, False):
        for name, values in conditions.items():
            taken &= columns.among(cells, name, values) == wanted
    return taken


def require(file: str, header: Header, needed: Iterable[Sequence[str]], also: Iterable[str] = ()) -> None:
    there = {*header.found, *map(source_column, also)}
    for names in needed:
        if there.isdisjoint(map(source_column, names)):
            raise Refusal(
                f"{file}, line {header.line}: the header has no column {' or '.join(names)}, which the mapping names."
            )


def read_lookup(files: Files, lookup: Lookup, calendar: DateContext, remarks: Counter[str]) -> pl.DataFrame:
    """Its keys and then the columns that it takes, with one row for each key."""
    order, keys = lookup.first_by or lookup.last_by, [theirs for _, theirs in lookup.keys]
    needed, kept = [*keys, *lookup.take, *filtered_by(lookup), *filter(None, [order])], []
    names = [*(f"key {at}" for at in range(len(keys))), *map(source_column, lookup.take)]
    for file in files.named(lookup.file, optional=lookup.optional):
        with files.open(file, list(dict.fromkeys(map(source_column, needed))), lambda _: None) as sheet:
            require(files.name_of(file), sheet.header, ([name] for name in needed))
            for cells in sheet.batches:
                remarks[f"Rows of {lookup.file} with too few or too many cells, not looked up"] += cells[
                    "parse_error"
                ].count()
                cells = cells.filter(is_taken(cells, lookup), pl.col("parse_error").is_null())
                texts = (columns.text_of(cells, name) for name in (*keys, *lookup.take))
                frame = pl.DataFrame(dict(zip(names, texts, strict=True)))
                kept.append(frame.with_columns(at=calendar.read(columns.text_of(cells, order))) if order else frame)
    found = (
        pl.concat(kept).drop_nulls(names[: len(keys)]) if kept else pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    )
    if order and kept:
        found = found.sort("at", *names, descending=not lookup.first_by, nulls_last=True).drop("at")
    elif found.unique().select(names[: len(keys)]).is_duplicated().any():
        raise Refusal(
            f"{lookup.file} has differing rows for one {' and '.join(keys)}, so the mapping cannot look it up. "
            "Give the lookup first_by or last_by, with a column of dates."
        )
    return found.unique(names[: len(keys)], keep="first")


def looked_up(cells: pl.DataFrame, lookup: Lookup, found: pl.DataFrame) -> pl.DataFrame:
    keys = [columns.text_of(cells, ours) for ours, _ in lookup.keys]
    matched = pl.DataFrame([key.alias(name) for key, name in zip(keys, found.columns, strict=False)])
    return cells.with_columns(
        matched.join(found, on=matched.columns, how="left", maintain_order="left").drop(matched.columns)
    )
