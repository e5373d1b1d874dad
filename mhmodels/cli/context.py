"""What commands share: the warehouse named by the environment, and options that take a date."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from mhmodels.store import Warehouse


def warehouse() -> Warehouse:
    from mhmodels.core.settings import read_settings
    from mhmodels.store import open_warehouse

    return open_warehouse(read_settings())


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as YYYY-MM-DD.") from None


def date_option(*names: str, help: str) -> Any:
    return typer.Option(*names, parser=parse_date, metavar="DATE", help=help)


def print_reports(reports: Iterable[str]) -> None:
    for report in reports:
        print(report, end="\n\n", flush=True)
