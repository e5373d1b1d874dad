"""Commands for the database itself."""

import csv
import sys
from typing import Annotated

import typer

from mhmodels.cli import context


def sql(query: Annotated[str, typer.Argument(help="The SQL to run, as the pipeline's owner.")]) -> None:
    """Run SQL and print its result as CSV."""
    from mhmodels.steps.query import query_as_text

    csv.writer(sys.stdout, lineterminator="\n").writerows(query_as_text(context.warehouse(), query))


def up() -> None:
    """Start the private database. Other commands start it too, when they need it."""
    settings = context.warehouse().settings
    print("The trust's database answers." if settings.database_url else f"The database in {settings.home} is up.")


def down() -> None:
    """Stop the private database."""
    from mhmodels.settings import read_settings
    from mhmodels.warehouse.cluster import Cluster

    print(
        "The private database has stopped." if Cluster(read_settings()).stop() else "The private database was not up."
    )
