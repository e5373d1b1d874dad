"""A small table that a person filled in, such as a team's workbook. Unlike an extract, any fault refuses it whole."""

from collections.abc import Collection, Mapping
from pathlib import Path

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.contract import Column
from mhmodels.sources.parsing.cells import DateContext, clean_cells, parse_cells
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.formats import open_table
from mhmodels.sources.readers.table import refusal

MAX_BYTES = 2000 * limits.MB  # it is held in memory


def read_form(
    file: Path, columns: Mapping[str, Column], calendar: DateContext, optional: Collection[str] = ()
) -> pl.DataFrame:
    """Read a form's columns, typed, and each row's `line`."""
    if not file.is_file():
        raise Refusal(f"{file} is not a file.")
    with open_table(file, columns, lambda _: None) as sheet:
        found, batches, size = sheet.header.found, [], 0.0
        for name in columns:
            if name not in found and name not in optional:
                raise refusal(file, sheet.header.line, f"the header has no column {name}.")
        for cells in sheet.batches:
            if (size := size + cells.estimated_size()) > MAX_BYTES:
                raise Refusal(f"{file.name} holds more than {MAX_BYTES // limits.MB:,} MB, which is the limit.")
            batches.append(_typed(file, cells, {name: columns[name] for name in found}, calendar))
    if not sum(batch.height for batch in batches):
        raise Refusal(f"{file.name} has a header and no rows.")
    return pl.concat(batches)


def _typed(file: Path, cells: pl.DataFrame, columns: Mapping[str, Column], calendar: DateContext) -> pl.DataFrame:
    for line, parse_error in cells.select("line", "parse_error").drop_nulls().iter_rows():
        raise refusal(file, line, f"{parse_error}.")
    typed = []
    for name, column in columns.items():
        parsed = parse_cells(clean_cells(cells[name], column), column, calendar)
        for line in cells["line"].filter(parsed.failed):
            raise refusal(file, line, f"column {name} is {parsed.cause}.")
        typed.append(parsed.values)
    return pl.DataFrame([cells["line"], *typed])
