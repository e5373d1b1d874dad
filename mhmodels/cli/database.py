"""The command that runs SQL."""

import csv
import sys
from typing import Annotated

import typer

from mhmodels.cli import context


def sql(query: Annotated[str, typer.Argument(help="The SQL to run, as the pipeline's owner.")]) -> None:
    """Run SQL and print its result as CSV."""
    from mhmodels.steps.query import query_as_text

    csv.writer(sys.stdout, lineterminator="\n").writerows(query_as_text(context.warehouse(), query))
