"""The `mhmodels` command."""

import sys

import typer

from mhmodels.cli import database, extract, features
from mhmodels.errors import Refusal

app = typer.Typer(
    help="Weekly lists of the patients most likely to have a mental-health crisis in the next 28 days, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    extract.ingest,
    features.build,
    features.features,
    features.docs,
    database.sql,
    database.up,
    database.down,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="mhmodels")
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
    except Exception as error:
        from mhmodels.cli.failures import explain

        sys.exit(f"Error: {explain(error)}")
