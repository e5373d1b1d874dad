"""What commands share: the warehouse named by the environment, and options that take a date."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mhmodels.cli.messages import describe

if TYPE_CHECKING:
    from mhmodels.core.settings import Settings
    from mhmodels.store import Warehouse

Task = Annotated[str | None, typer.Option(metavar="NAME", help="Default: the task that makes the lists.")]


def warehouse() -> Warehouse:
    from mhmodels.store import open_warehouse

    return open_warehouse(settings())


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as YYYY-MM-DD.") from None


def date_option(*names: str, help: str) -> Any:
    return typer.Option(*names, parser=parse_date, metavar="DATE", help=help)


def show(result: object) -> None:
    print(describe(result))


def show_each(results: Iterable[object]) -> None:
    for result in results:
        print(describe(result), end="\n\n", flush=True)


def settings() -> Settings:
    from mhmodels.core.settings import read_settings

    return read_settings()
