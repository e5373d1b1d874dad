"""Week arithmetic and holidays. A week is named by its Monday."""

from datetime import date, timedelta
from functools import cache

from mhmodels.core import Refusal

WEEK = timedelta(weeks=1)
HORIZON = 4 * WEEK
DAY_FORMAT = "%-d %b %Y"  # for clinicians


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def week_number(week: date) -> int:
    """Weeks since 0001-01-01, as dbt counts them."""
    return (week.toordinal() - 1) // 7


def day_of(number: int) -> date:
    """The date for a count of days since 0001-01-01, as dbt counts them."""
    return date.fromordinal(int(number) + 1)


def require_monday(week: date) -> None:
    if week.weekday():
        raise Refusal(f"A week is named by its Monday, and {week} is a {week:%A}. Did you mean {monday_of(week)}?")


def resolve_week(week: date | None, cutoff: date) -> date:
    """The week asked for or, by default, the last that the data covers."""
    if week is None:
        return monday_of(cutoff)
    require_monday(week)
    if week > cutoff:
        raise Refusal(
            f"Week {week} is after the cut-off of the crisis events or admissions, {cutoff}. "
            f"Load a newer extract, or ask for {monday_of(cutoff)} or earlier."
        )
    return week


@cache
def bank_holidays(year: int) -> frozenset[date]:
    """England's bank holidays, as a set: the library's own object fills lazily, so threads cannot share it."""
    import holidays

    return frozenset(holidays.country_holidays("GB", subdiv="ENG", years=year))


def is_holiday(day: date) -> bool:
    """Whether it is a bank holiday, or from Christmas Eve to 2 January, when most clinics close."""
    return day in bank_holidays(day.year) or not (1, 2) < (day.month, day.day) < (12, 24)
