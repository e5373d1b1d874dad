"""Ids and codes that another program has taken for numbers."""

import polars as pl

ROUNDED = (
    "has long numbers that a spreadsheet has rounded, so different ids now look the same. "
    "Export it again without opening it in Excel, or with that column as text."
)
_EXACT_DIGITS = 15  # in a floating-point number
_AS_R_WRITES_IT = r"^[0-9](?:\.[0-9]+)?e\+(?:0[0-9]|1[0-4])$"  # only where that loses nothing
_SCIENTIFIC = r"(?:^|-)\d(?:[.,]\d+)?[eE]\+\d\d(?:$|-)"
_ZEROS_BEYOND_CHANCE = 6


def in_full(cells: pl.Series) -> pl.Series:
    """R writes the id 100000 as 1e+05."""
    if not cells.str.contains("e+", literal=True).any():
        return cells
    short = cells.str.contains(_AS_R_WRITES_IT).arg_true()
    numbers = cells.gather(short).cast(pl.Float64).round().cast(pl.Int64)
    return cells.clone().scatter(short, numbers.cast(pl.String))


def first_rounded(cells: pl.Series) -> int | None:
    """The place of the first number that has lost digits: 1.23457E+15, or zeros after every fifteenth digit."""
    if cells.str.contains("+", literal=True).any() and (found := cells.str.contains(_SCIENTIFIC).arg_true()).len():
        return int(found[0])
    long = (cells.str.len_bytes() > _EXACT_DIGITS).arg_true()
    long = long.filter(cells.gather(long).str.contains(r"^[1-9]\d+$"))
    distinct = cells.gather(long).unique()
    tails, is_padded = distinct.str.slice(_EXACT_DIGITS), (distinct.str.slice(_EXACT_DIGITS - 1, 1) == "0").all()
    if tails.str.len_bytes().sum() >= _ZEROS_BEYOND_CHANCE and tails.str.contains("^0+$").all() and not is_padded:
        return int(long[0])
    return None
