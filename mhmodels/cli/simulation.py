"""Commands that use the simulated trust."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from mhmodels.cli import context

Patients = Annotated[int, typer.Option(min=1, max=500_000, help="Registered by the cut-off.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same trust.")]


def demo(patients: Patients = 1500, seed: Seed = 1) -> None:
    """Run the whole job on a simulated trust, in a home of its own."""
    from mhmodels.core.settings import read_settings
    from mhmodels.operations.demo import demo

    context.print_reports(demo(read_settings(), patients, seed))


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the extract.")],
    patients: Patients = 3000,
    seed: Seed = 1,
    as_of: Annotated[date | None, context.date_option(help="The cut-off. Default: 2026-03-02.")] = None,
    years: Annotated[int, typer.Option(min=1, max=30, help="The length of the record.")] = 8,
    notes: Annotated[
        Literal["informative", "noise", "none"], typer.Option(help="Whether the notes' wording reflects the illness.")
    ] = "informative",
    parquet: Annotated[bool, typer.Option("--parquet", help="Write Parquet in place of CSV.")] = False,
    true_risk: Annotated[bool, typer.Option("--true-risk", help="Also write each week's true risk.")] = False,
) -> None:
    """Write a simulated trust's extract, with its manifest."""
    from mhmodels.core import progress
    from mhmodels.simulate import DEFAULT_AS_OF, simulate

    with progress.bar(f"Simulating {patients:,} patients"):
        trust = simulate(patients, seed, as_of=as_of or DEFAULT_AS_OF, years=years, notes=notes)
        trust.write(folder, file_format="parquet" if parquet else "csv", true_risk=true_risk)
    rows = sum(table.height for table in trust.tables.values())
    print(f"Wrote {rows:,} simulated rows to {folder}, complete up to {trust.as_of}.")
