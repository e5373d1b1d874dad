"""Commands of the weekly job."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.cli.extract import Allow, AsOf, Delta, Extract

Week = Annotated[
    date | None, context.date_option("--week", help="A Monday. Default: the last on or before the cut-off.")
]
Republish = Annotated[
    str | None, typer.Option(metavar="REASON", help="Replace a published week, and archive its rows.")
]


def print_reports(reports: Iterable[str]) -> None:
    for report in reports:
        print(report, end="\n\n", flush=True)


def run(
    extract: Extract, as_of: AsOf = None, delta: Delta = None, allow: Allow = None, republish: Republish = None
) -> None:
    """Load, build, check, train if there is no model, and publish."""
    from mhmodels.steps.weekly import run

    print_reports(run(context.warehouse(), extract, as_of=as_of, delta=delta, allow=allow or (), republish=republish))


def check(
    week: Week = None,
    waive: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Accept a failed check for this week.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why the data is right. risk.runs keeps it.")] = "",
) -> None:
    """Run the data checks on a week."""
    from mhmodels.steps.check import check

    print(check(context.warehouse(), week, waive=waive or (), reason=reason).render())


def score(
    week: Week = None,
    models: Annotated[
        str, typer.Option(metavar="A,B", help="The champion and these. Default: every trained model.")
    ] = "",
    republish: Republish = None,
) -> None:
    """Check a week, score it and publish its lists."""
    from mhmodels.steps.score import score

    print(score(context.warehouse(), week, models.split(","), republish=republish).render())
