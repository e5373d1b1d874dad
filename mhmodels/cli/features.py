"""Commands that build and read the features."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.cli.context import date_option

export = typer.Typer(help="Write the stored records in a standard format.", no_args_is_help=True, rich_markup_mode=None)


def build() -> None:
    """Run dbt: build the histories that every week's features are read from."""
    from mhmodels.features.build import build

    built = build(context.warehouse())
    print(f"Build {built.build_id} is up to date with load {built.load_id}, cut-off {built.cutoff}.")


def features(
    first_week: Annotated[date, date_option("--from", help="The first Monday.")],
    last_week: Annotated[date, date_option("--to", help="The last Monday.")],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")],
    task: context.Task = None,
) -> None:
    """Write the label and every feature of each patient-week that a task scores."""
    from mhmodels.features.export import export_features

    print(f"Wrote {export_features(context.warehouse(), first_week, last_week, out, task):,} patient-weeks to {out}.")


@export.command()
def meds(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")], task: context.Task = None
) -> None:
    """Write the records, and a task's labels, in the Medical Event Data Standard."""
    from mhmodels.operations.meds_export import export_meds

    done = export_meds(context.warehouse(), folder, task)
    print(f"Wrote {done.rows:,} rows of {done.patients:,} patients to {folder}, with the labels of {done.task}.")
    print(f"Left out: {done.opted_out:,} patients who opted out, the notes' text, record numbers and staff names.")


def docs() -> None:
    """Write dbt's documentation as one HTML page, and print its path."""
    from mhmodels.features.build import write_docs

    print(write_docs(context.warehouse()))
