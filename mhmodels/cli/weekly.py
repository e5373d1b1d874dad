"""Commands of the weekly job."""

from datetime import date
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.cli.extract import Allow, AsOf, Delta, Extract, Format, Mapping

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
    standard: Format = None,
    mapping: Mapping = None,
    republish: Republish = None,
) -> None:
    """Load, build, check, train if there is no model, and publish."""
    from mhmodels.operations.weekly import run

    context.print_reports(
        run(
            context.warehouse(),
            extract,
            as_of=as_of,
            delta=delta,
            allow=allow or (),
            standard=standard,
            mapping=mapping,
            republish=republish,
        )
    )


def check(
    week: Week = None,
    waive: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Accept a failed check for this week.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why the data is right. risk.runs keeps it.")] = "",
) -> None:
    """Run the data checks on a week."""
    from mhmodels.features.checks.check import check

    print(check(context.warehouse(), week, waive=waive or (), reason=reason).render())


def score(
    week: Week = None,
    models: Annotated[
        str, typer.Option(metavar="A,B", help="The champion and these. Default: every trained model.")
    ] = "",
    republish: Republish = None,
) -> None:
    """Check a week, score it and publish its lists."""
    from mhmodels.operations.weekly import score

    print(score(context.warehouse(), week, models.split(","), republish=republish).render())
