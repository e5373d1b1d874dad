"""Commands that build and read the features."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.cli.context import date_option


def build() -> None:
    """Run dbt: build the histories that every week's features are read from."""
    from mhmodels.features.build import build

    built = build(context.warehouse())
    print(f"Build {built.build_id} is up to date with load {built.load_id}, cut-off {built.cutoff}.")


def features(
    first_week: Annotated[date, date_option("--from", help="The first Monday.")],
    last_week: Annotated[date, date_option("--to", help="The last Monday.")],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")],
) -> None:
    """Write the label and every feature of each scored patient-week."""
    from mhmodels.features.export import export_features

    print(f"Wrote {export_features(context.warehouse(), first_week, last_week, out):,} patient-weeks to {out}.")


def docs() -> None:
    """Write dbt's documentation as one HTML page, and print its path."""
    from mhmodels.features.build import write_docs

    print(write_docs(context.warehouse()))
