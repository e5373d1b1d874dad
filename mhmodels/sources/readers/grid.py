"""Rows of text from a delimited file or a worksheet, less what the exporting program put around them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import polars as pl
import pyarrow as pa

from mhmodels.sources.readers import limits
from mhmodels.sources.readers.table import Header, refusal, truncated

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

_FOOTER = r"\((\d{1,18}) rows? affected\)"
_NON_DATA_ROW = rf"^(?:[\s\x00\x1a-]*|\s*{_FOOTER}\s*|Completion time: \S+\s*)$"


def cell(position: int) -> str:
    return f"cell_{position}"


def as_grids(rows: Iterable[Row], width: int) -> Iterator[pl.DataFrame]:
    """Turn rows into frames with a column for each cell, `line`, the row's `width` and whether it `overflows`."""
    rest = iter(rows)
    while some := list(islice(rest, limits.BATCH_CELLS // width)):
        cells = pl.Series(pa.array([row for _, row in some], type=pa.list_(pa.large_string())))
        yield pl.DataFrame(
            {
                **{cell(position): cells.list.get(position, null_on_oob=True) for position in range(width)},
                "line": [line for line, _ in some],
                "width": cells.list.len(),
                "overflows": cells.list.slice(width).list.join("").str.strip_chars() != "",
            }
        )


def data_rows(path: Path, header: Header, grids: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Drop empty rows, lines of dashes, repeated headers and SQL Server's footer, whose row count must be met."""
    named = max(position for position, name in enumerate(header.names, 1) if name.strip())
    first, whole = pl.col(cell(0)), pl.concat_str(map(cell, range(len(header.names))), ignore_nulls=True)
    parse_error = (
        pl.when(pl.col("width") < named)
        .then(pl.lit("the row has too few cells"))
        .when("overflows")
        .then(pl.lit("the row has too many cells"))
    )
    is_suspect = first.str.contains(_NON_DATA_ROW) | (first == header.names[0])
    seen = promised = 0
    for grid in grids:
        counts = []
        if (suspects := grid.filter(is_suspect)).height:
            non_data = suspects.select("line", "overflows", text=whole).filter(
                ~pl.col("overflows"),
                pl.col("text").str.contains(_NON_DATA_ROW) | (pl.col("text") == "".join(header.names)),
            )
            grid = grid.join(non_data, on="line", how="anti", maintain_order="left")
            counts = non_data.select("line", pl.col("text").str.extract(_FOOTER).cast(pl.Int64)).drop_nulls().rows()
        seen += grid.height
        for line, count in counts:
            promised += count
            if seen < promised:
                raise refusal(path, line, f"the file is truncated: it should have {promised:,} rows, and has {seen:,}.")
        if "unterminated" in grid.columns:
            for line in grid.filter("unterminated", pl.col("width") < named)["line"]:
                raise truncated(path, line)
        yield grid.select(
            "line",
            pl.col("^unterminated$"),
            parse_error=parse_error,
            **{name: pl.col(cell(position)) for name, position in header.found.items()},
        )
