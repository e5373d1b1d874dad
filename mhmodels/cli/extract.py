"""The command that loads an extract, and the options that `run` shares with it."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mhmodels.cli import context


class Allowance(StrEnum):
    OLDER = "older"
    SHRINK = "shrink"
    REJECTS = "rejects"


Extract = Annotated[Path, typer.Argument(help="The folder that holds one file for each table.")]
AsOf = Annotated[
    date | None,
    context.date_option(
        "--as-of", help="The extract is complete up to the start of this day. Default: the manifest's, or a guess."
    ),
]
Delta = Annotated[
    bool | None,
    typer.Option("--delta/--no-delta", help="The files hold only new and changed rows. Default: as the manifest says."),
]
Allow = Annotated[list[Allowance] | None, typer.Option("--allow", help="Load despite this refusal. Can be repeated.")]


def ingest(extract: Extract, as_of: AsOf = None, delta: Delta = None, allow: Allow = None) -> None:
    """Load an extract and print the load report."""
    from mhmodels.steps.ingest import ingest

    print(ingest(context.warehouse(), extract, as_of=as_of, delta=delta, allow=allow or ()).render())
