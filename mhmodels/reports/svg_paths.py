"""The outlines of the small charts on teams' and patients' pages. A template would take several times as long."""

from collections.abc import Iterable
from datetime import date
from typing import Protocol


class Scored(Protocol):
    @property
    def trend_week(self) -> date: ...
    @property
    def probability(self) -> float | None: ...


class Dated(Protocol):
    @property
    def first_day(self) -> date: ...
    @property
    def last_day(self) -> date | None: ...


def bars(weeks: Iterable[Scored], start: date, top: float) -> str:
    """A bar for each week with a score. A day is 1 across, and `top` is 100 high."""
    return "".join(
        f"M{(each.trend_week - start).days} 100h5.5V{97 - 97 * each.probability / top:.0f}h-5.5z"
        for each in weeks
        if each.probability is not None
    )


def spans(events: Iterable[Dated], start: date, until: date) -> str:
    """A box 1 high over the days of each event."""
    days = {(max((each.first_day - start).days, 0), ((each.last_day or until) - start).days + 1) for each in events}
    return "".join(f"M{first} 0H{end}V1H{first}z" for first, end in sorted(days))
