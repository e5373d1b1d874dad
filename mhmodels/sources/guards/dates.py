"""Dates that cannot be, and a cut-off that the data does not reach."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from statistics import median

from mhmodels.core import counted
from mhmodels.core.weeks import WEEK, is_holiday
from mhmodels.sources.contract import Table
from mhmodels.sources.guards import FEW_ROWS
from mhmodels.store import Connection

# The rows that say that something happened. The others may be booked ahead.
_HAPPENED = {"contacts": "attendance in ('attended', 'dna')", "admissions": "planned is not true"}
_REFERENCE_WEEKS = 8
_MIN_USUAL_PATIENT_DAYS = 10  # patient-days. Where this many are usual, chance gives none about once in 20,000 loads
_MAX_GAP = 28  # days


def future_deaths(connection: Connection, changed: str, file: str, future: date) -> Iterator[str]:
    """One is enough: if it is a mistyped year, the patient would stay on the lists."""
    if count := connection.value(f"select count(*) from {changed} where died_at >= %s", [future]):
        yield (
            f"{file}, column died_at: the date is in the future in {counted(count, 'row')}. Until it comes, the "
            "patient counts as living. Leave the cell empty for someone who is alive."
        )


def dates_ahead(connection: Connection, table: Table, changed: str, file: str, future: date) -> Iterator[str]:
    """Events that are dated after today, or after they were recorded.

    Some are rightly entered ahead, and an attended appointment may keep the time of its booking. So such a row counts
    if it would have been recorded promptly with its day and month exchanged. The others must be far more common.
    """
    own, happened = table.date, _HAPPENED.get(table.name, "true")
    is_ahead = f"{own}::date > last_recorded_at::date + 1"
    swapped = f"case when extract(day from {own}) <= 12 then to_date(to_char({own}, 'YYYY DD MM'), 'YYYY MM DD') end"
    (found,) = connection.rows(
        f"""
        select count(*) as rows, count(*) filter (where {happened} and ({own} >= %(future)s or {is_ahead})) as ahead,
            count(*) filter (
                where {happened}
                    and ({own} >= %(future)s or {is_ahead} and last_recorded_at::date - {swapped} between 0 and 2)
            ) as impossible
        from {changed}
        """,
        {"future": future},
    )
    limits = (found.impossible, 0.02), (found.ahead * (table.name != "contacts"), 0.25)
    if any(count > max(FEW_ROWS, share * found.rows) for count, share in limits):
        yield (
            f"{file}, column {own}: {found.ahead:,} of the {found.rows:,} new or changed rows are dated after their "
            "recorded_at, or after today, and are not bookings. Are day and month swapped? Export dates as YYYY-MM-DD."
        )


def gap_before_cutoff(connection: Connection, tables: Sequence[Table], as_of: date) -> str | None:
    """Says so if these tables hold nothing for the last days before the cut-off, when those weekdays are busy."""
    dated = " union all ".join(
        f"select patient_id, {table.date}::date as day from raw.{table.name} "
        f"where {table.date} >= %(since)s and {table.date} < %(as_of)s and {_HAPPENED.get(table.name, 'true')}"
        for table in tables
    )
    if connection.value(f"select exists ({dated})", {"since": as_of - timedelta(days=1), "as_of": as_of}):
        return None
    since = as_of - timedelta(days=2 * _MAX_GAP) - _REFERENCE_WEEKS * WEEK
    query = f"select day, count(distinct patient_id) from ({dated}) as dated group by 1"
    patients: dict[date, int] = dict(connection.rows(query, {"since": since, "as_of": as_of}))
    if not patients:
        return None
    last = max(patients)
    silent = [last + timedelta(days=ahead) for ahead in range(1, (as_of - last).days)][:_MAX_GAP]
    like = [day - timedelta(days=day.isoweekday() % 7) if is_holiday(day) else day for day in silent]  # a Sunday
    first = 1 + len(silent) // 7
    usual = median(
        sum(patients.get(day - back * WEEK, 0) for day in like) for back in range(first, first + _REFERENCE_WEEKS)
    )
    if usual < _MIN_USUAL_PATIENT_DAYS:
        return None
    return (
        f"The cut-off is {as_of}, but nothing in {', '.join(table.name for table in tables)} happened after "
        f"{last:%A} {last}. Such days usually hold about {usual:,.0f} patient-days. If the extract was taken earlier, "
        "give that day as --as-of."
    )
