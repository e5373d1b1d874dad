"""The command that encodes the notes."""

import re
from typing import Annotated

import typer

from mhmodels.cli import context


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
    print(encode(context.warehouse(), shard=int(share[1]), shards=int(share[2]), minutes=minutes).render())
