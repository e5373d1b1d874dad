"""Commands that bring data in or erase it, and the options that `run` shares with them."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.sources.options import Guard, LoadOptions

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
Allow = Annotated[list[Guard] | None, typer.Option("--allow", help="Load despite this refusal. Can be repeated.")]
Restate = Annotated[
    bool | None,
    typer.Option(
        "--restate", help="Earlier extracts were wrong or incomplete: these rows count as always having been so."
    ),
]
Format = Annotated[
    str | None, typer.Option("--format", metavar="fhir|meds|mhsds|omop", help="A standard format. Default: ours.")
]
Mapping = Annotated[Path | None, typer.Option(metavar="FILE", help="Names the trust's own files, columns and codes.")]


def ingest(
    extract: Extract,
    as_of: AsOf = None,
    delta: Delta = None,
    allow: Allow = None,
    restate: Restate = None,
    standard: Format = None,
    mapping: Mapping = None,
) -> None:
    """Load an extract and print the load report."""
    from mhmodels.operations.weekly import update_caseloads
    from mhmodels.sources.ingest import ingest

    warehouse = context.warehouse()
    context.show(ingest(warehouse, extract, LoadOptions(as_of, delta, standard, mapping, allow or (), restate)))
    update_caseloads(warehouse)


def inspect(
    extract: Extract,
    as_of: AsOf = None,
    delta: Delta = None,
    standard: Format = None,
    mapping: Mapping = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the starter mapping. Default: in the home.")
    ] = None,
) -> None:
    """Report on an extract and write a starter mapping. Nothing is loaded."""
    from mhmodels.sources.inspection.inspect import inspect

    context.show(inspect(context.warehouse(), extract, LoadOptions(as_of, delta, standard, mapping), out))


def pull(
    url: Annotated[
        str | None, typer.Argument(envvar="MHMODELS_PULL_URL", help="A SQLAlchemy URL of the trust's warehouse.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder. Default: in the home.")] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A .sql file for each table. Default: in the home.")
    ] = None,
    as_of: Annotated[
        date | None, context.date_option(help="Default: as as_of.sql says, or else guessed on loading.")
    ] = None,
    delta: Annotated[bool, typer.Option("--delta", help="The queries give only new and changed rows.")] = False,
) -> None:
    """Run the trust's own queries, and write a Parquet extract."""
    from mhmodels.sources.pulling.pull import pull

    context.show(pull(context.settings(), url, queries, out, as_of=as_of, delta=delta))
