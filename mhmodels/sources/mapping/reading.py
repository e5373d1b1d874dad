"""Reads known columns of a standard's files, as text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from mhmodels.sources.mapping.columns import source_column, text_of
from mhmodels.sources.mapping.files import ROWS_PER_BATCH, Files, numbered_from
from mhmodels.sources.parsing import numbers
from mhmodels.sources.readers.formats import open_table
from mhmodels.sources.readers.table import LINES_PER_FILE, Origin, refusal


def columns_in(spec: str) -> dict[str, list[str]]:
    """NAME=ONE/OTHER reads either column as NAME, and ONE/OTHER as ONE. See `read_columns` for the marks."""
    return {re.split("[=/]", term)[0]: term.split("=")[-1].split("/") for term in re.sub("[!#]", "", spec).split()}


def read_columns(
    files: Files,
    paths: Sequence[Path],
    spec: str,
    *,
    first: int = 0,
    exact: Collection[str] = (),
    keep_faulty: bool = False,
) -> Iterator[pl.DataFrame]:
    """Batches with `line` and every column of `spec`, the first of them empty. A file must have those marked with !.

    One marked with # holds whole numbers, which pandas writes as 7.0 if there is a gap among them.
    The files are numbered from `first`. An `exact` column may hold no rounded number. A row with too few or too many
    cells is refused, unless it is kept with its `parse_error`.
    """
    columns, faults, origin = columns_in(spec), ["parse_error"] * keep_faulty, Origin(tuple(map(files.name_of, paths)))
    required, whole = (columns_in(" ".join(term for term in spec.split() if mark in term)) for mark in "!#")
    wanted = [source_column(name) for names in columns.values() for name in names]

    def each_file() -> Iterator[pl.DataFrame]:
        for number, path in enumerate(paths):
            with open_table(path, wanted, lambda _: None, files.encoding) as sheet:
                for names in required.values():
                    if sheet.header.found.keys().isdisjoint(map(source_column, names)):
                        line = number * LINES_PER_FILE + sheet.header.line
                        raise refusal(origin, line, f"the header has no column {' or '.join(names)}.")
                yield from (cells.with_columns(numbered_from(number)) for cells in sheet.batches)

    yield pl.DataFrame(schema={"line": pl.Int64(), **dict.fromkeys([*faults, *columns], pl.String())})
    for cells in map(files.emptied, in_batches(each_file(), ROWS_PER_BATCH)):
        for line, parse_error in () if keep_faulty else cells.select("line", "parse_error").drop_nulls().rows():
            raise refusal(origin, line, f"{parse_error}.")
        found = {column: [name for name in names if source_column(name) in cells] for column, names in columns.items()}
        texts = {
            column: pl.coalesce(*(text_of(cells, name) for name in names), pl.lit(None, pl.String))
            for column, names in found.items()
        }
        batch = cells.with_columns(**texts).select("line", *faults, *columns)
        pointed = [name for name in whole if batch[name].str.ends_with(".0").any()]
        batch = batch.with_columns(pl.col(pointed).str.strip_suffix(".0"))
        for column in columns.keys() & exact:
            if (row := numbers.first_rounded(batch[column])) is not None:
                raise refusal(origin, batch["line"][row], f"column {found[column][0]} {numbers.ROUNDED}")
        yield batch.with_columns(numbered_from(first))


def in_batches(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Gather frames into batches of at least this many rows, since each step on a batch has a fixed cost."""
    held, count = [], 0
    for frame in frames:
        held.append(frame)
        if (count := count + frame.height) >= rows:
            yield pl.concat(held, how="diagonal_relaxed", rechunk=True)
            held, count = [], 0
    if held:
        yield pl.concat(held, how="diagonal_relaxed", rechunk=True)
