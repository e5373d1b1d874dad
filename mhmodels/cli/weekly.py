"""The commands of the weekly job, and the simulated trust to try it on."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from mhmodels.cli import context
from mhmodels.cli.sources import Allow, AsOf, Delta, Extract, Format, Mapping, Restate
from mhmodels.sources.options import LoadOptions

Patients = Annotated[int, typer.Option(min=1, max=500_000, help="Registered by the cut-off.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same trust.")]

Week = Annotated[
    date | None, context.date_option("--week", help="A Monday. Default: the last on or before the cut-off.")
]
Republish = Annotated[
    str | None, typer.Option(metavar="REASON", help="Replace a published week, and archive its rows.")
]


def run(
    extract: Extract,
    as_of: AsOf = None,
    delta: Delta = None,
    allow: Allow = None,
    restate: Restate = None,
    standard: Format = None,
    mapping: Mapping = None,
    republish: Republish = None,
) -> None:
    """Load, build, check, train if there is no model, and publish."""
    from mhmodels.operations.weekly import run

    options = LoadOptions(as_of, delta, standard, mapping, allow or (), restate)
    context.show_each(run(context.warehouse(), extract, options, republish))


def check(
    week: Week = None,
    waive: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Accept a failed check for this week.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why the data is right. risk.runs keeps it.")] = "",
) -> None:
    """Run the data checks on a week."""
    from mhmodels.features.checks.check import check

    context.show(check(context.warehouse(), week, waive=waive or (), reason=reason))


def score(
    week: Week = None,
    models: Annotated[
        str, typer.Option(metavar="A,B", help="The champion and these. Default: every trained model.")
    ] = "",
    republish: Republish = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the lists' task, and then each other that has a model.")
    ] = None,
) -> None:
    """Check a week, score it and publish its lists."""
    from mhmodels.operations.weekly import score, score_task

    warehouse, names = context.warehouse(), models.split(",")
    context.show(
        score_task(warehouse, task, week, names, republish=republish)
        if task
        else score(warehouse, week, names, republish=republish)
    )


def demo(patients: Patients = 1500, seed: Seed = 1) -> None:
    """Run the whole job on a simulated trust, in a home of its own, and start its web app."""
    from mhmodels.operations.demo import demo

    context.show_each(demo(context.settings(), patients, seed))


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the extract.")],
    patients: Patients = 3000,
    seed: Seed = 1,
    as_of: Annotated[date | None, context.date_option(help="The cut-off. Default: 2026-03-02.")] = None,
    years: Annotated[int, typer.Option(min=1, max=30, help="The length of the record.")] = 8,
    notes: Annotated[
        Literal["informative", "noise", "none"], typer.Option(help="Whether the notes' wording reflects the illness.")
    ] = "informative",
    cohort: Annotated[
        Literal["caseload", "relapse"],
        typer.Option(help="A whole caseload, or the paper's, in which all have a crisis."),
    ] = "caseload",
    useless_codes: Annotated[
        int, typer.Option(min=0, max=10_000, help="Codes of events that say nothing of risk.")
    ] = 40,
    parquet: Annotated[bool, typer.Option("--parquet", help="Write Parquet in place of CSV.")] = False,
    true_risk: Annotated[bool, typer.Option("--true-risk", help="Also write each week's true risk.")] = False,
) -> None:
    """Write a simulated trust's extract, with its manifest."""
    from mhmodels.core import progress
    from mhmodels.simulate import DEFAULT_AS_OF, simulate

    with progress.bar(f"Simulating {patients:,} patients"):
        trust = simulate(
            patients,
            seed,
            as_of=as_of or DEFAULT_AS_OF,
            years=years,
            notes=notes,
            cohort=cohort,
            useless_codes=useless_codes,
        )
        trust.write(folder, file_format="parquet" if parquet else "csv", true_risk=true_risk)
    rows = sum(table.height for table in trust.tables.values())
    print(f"Wrote {rows:,} simulated rows to {folder}, complete up to {trust.as_of}.")
