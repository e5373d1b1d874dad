"""The command that runs SQL."""

import csv
import sys
from typing import Annotated

import typer

from mhmodels.cli import context


def sql(
    query: Annotated[str, typer.Argument(help="The SQL to run, as the pipeline's owner.")],
    raw: Annotated[bool, typer.Option("--raw", help="For a program: do not guard text against spreadsheets.")] = False,
) -> None:
    """Run SQL and print its result as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    from mhmodels.core.formulas import escape
    from mhmodels.store.warehouse import query_as_text

    rows = query_as_text(context.warehouse(), query)
    escaped = ([cell and escape(cell) for cell in row] for row in rows)
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows if raw else escaped)
