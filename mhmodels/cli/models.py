"""Commands that train and manage the crisis models."""

from datetime import date
from typing import Annotated

import typer

from mhmodels.cli import context


def train(
    models: Annotated[str, typer.Option(metavar="A,B", help="Default: all of them.")] = "",
    until: Annotated[date | None, context.date_option(help="Use only labels complete by this day.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Train crisis models, and promote one if it passes the gate."""
    from mhmodels.steps.train import train

    print(train(context.warehouse(), models.split(","), until=until, seed=seed).render())
