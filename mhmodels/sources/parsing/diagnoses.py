"""The codes in a diagnosis's cell."""

import polars as pl

# A concept's id has 00 or 10 before its check digit, and may be followed by its term.
_SNOMED_ID = r"^([1-9]\d{2,14}[01]0\d)(?:$|\s*\|| [^\d\s])"
_ICD = r"\b(?:[A-Z]\d[\dA-Z]{1,6}|\d{3,5})\b"


def snomed_ids(cells: pl.Series) -> pl.Series:
    return cells.str.extract(_SNOMED_ID)


def read_codes(cells: pl.Series) -> pl.Series:
    """Each cell's distinct codes, in upper case with no dots and a space between. Words beside them are dropped."""
    codes = cells.str.replace_all(".", "", literal=True).str.to_uppercase()
    others = codes.str.contains("[^0-9A-Z]").arg_true()
    if others.len():
        written = codes.gather(others).str.replace(r"^([A-Z]) (\d)", "$1$2")
        found = written.str.extract_all(_ICD).list.unique(maintain_order=True).list.join(" ")
        codes = codes.scatter(others, found.zip_with(found != "", written))
    return codes
