"""Commands that train and manage the crisis models."""

import re
from datetime import date
from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.models.catalogue import CRISIS_MINUTES, TRIALS

models = typer.Typer(rich_markup_mode=None)
Models = Annotated[str, typer.Option(metavar="A,B", help="Default: all of them.")]
Trials = Annotated[int, typer.Option(min=0, help="For each model. 0 takes the default settings.")]
Minutes = Annotated[float, typer.Option(min=0.1, help="The time for fitting, shared by the models.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="FROM:TO", help="Leave out a disrupted period.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="For sampling and fitting.")]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Who decided. Needed in live mode.")]
Reason = Annotated[str, typer.Option(help="Why. ops.promotions keeps it.")]


def _period(text: str) -> tuple[date, date]:
    first, colon, last = text.partition(":")
    if not colon or context.parse_date(first) > context.parse_date(last):
        raise typer.BadParameter(f"{text!r} is not of the form FROM:TO, such as 2020-03-16:2020-07-31.")
    return context.parse_date(first), context.parse_date(last)


def periods(texts: list[str] | None) -> list[tuple[date, date]]:
    return [_period(text) for text in texts or ()]


def train(
    models: Models = "",
    trials: Trials = TRIALS,
    minutes: Minutes = CRISIS_MINUTES,
    until: Annotated[date | None, context.date_option(help="Use only labels complete by this day.")] = None,
    exclude: Exclude = None,
    seed: Seed = 0,
    task: context.Task = None,
) -> None:
    """Train crisis models, and promote one if it passes the gate."""
    left_out = periods(exclude)
    from mhmodels.models.training.train import train

    names = models.split(",")
    context.show(
        train(
            context.warehouse(),
            names,
            trials=trials,
            minutes=minutes,
            until=until,
            exclude=left_out,
            seed=seed,
            task=task,
        )
    )


@models.callback(invoke_without_command=True)
def _models(call: typer.Context, task: context.Task = None) -> None:
    """List the trained models, promote one, or roll back."""
    if call.invoked_subcommand is None:
        list_models(task)
    elif task:
        call.default_map = {call.invoked_subcommand: {"task": task}}


@models.command("list")
def list_models(task: context.Task = None) -> None:
    """List every trained version."""
    from mhmodels.features.tasks.definition import open_task
    from mhmodels.store.registry import list_models

    context.show(list_models(warehouse := context.warehouse(), task=open_task(warehouse, task).name))


@models.command()
def promote(
    version: Annotated[str, typer.Argument(help="A version, or a model's name for its newest.")],
    reason: Reason = "promoted by hand",
    by: By = None,
    task: context.Task = None,
) -> None:
    """Make a model the champion, whatever the gate said."""
    from mhmodels.models.training.champion import promote

    print(f"The champion is now {promote(context.warehouse(), version, reason, by, task).model_version}.")


@models.command()
def rollback(reason: Reason = "rolled back by hand", by: By = None, task: context.Task = None) -> None:
    """Go back to the champion before this one."""
    from mhmodels.models.training.champion import roll_back

    print(f"The champion is now {roll_back(context.warehouse(), reason, by, task).model_version}.")


def encode(
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Take share I of N, counting from 0: two workers take 0/2 and 1/2.")
    ] = "0/1",
    minutes: Annotated[float | None, typer.Option(metavar="M", help="Stop after about this many minutes.")] = None,
) -> None:
    """Encode the notes that have no vector yet, newest first. It can be stopped and resumed."""
    from mhmodels.models.encode import encode

    share = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not share:
        raise typer.BadParameter(f"{shard!r} is not of the form I/N, such as 0/2.", param_hint="--shard")
    context.show(encode(context.warehouse(), shard=int(share[1]), shards=int(share[2]), minutes=minutes))
