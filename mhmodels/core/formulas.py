"""Escapes CSV text that a spreadsheet would run as a formula.

Such a cell is written with an apostrophe before it, which our readers take off again. A signed number is left alone.
"""

import re

import polars as pl

_START = r"'*[=+\-@\t\r]"  # text that starts with apostrophes gains one too, so that it reads back as it was
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def escape(cell: str) -> str:
    return f"'{cell}" if re.match(_START, cell) and not re.fullmatch(_NUMBER, cell) else cell


def escape_frame(frame: pl.DataFrame) -> pl.DataFrame:
    texts = (frame[name] for name, kind in frame.schema.items() if kind == pl.String)
    return frame.with_columns(
        each.replace({cell: escape(cell) for cell in each.drop_nulls().unique()}) for each in texts
    )


def unescape_frame(frame: pl.DataFrame) -> pl.DataFrame:
    texts = (frame[name] for name, kind in frame.schema.items() if kind == pl.String)
    return frame.with_columns(
        each.str.replace(f"^'({_START})", "$1") for each in texts if each.str.starts_with("'").any()
    )
