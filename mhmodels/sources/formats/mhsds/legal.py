"""Periods under the Mental Health Act, and the orders that suspend a detention."""

import polars as pl

from mhmodels.sources.contract import LEGAL_STATUSES
from mhmodels.sources.formats.adapter import left_join
from mhmodels.sources.formats.mhsds.submissions import Submissions, latest
from mhmodels.sources.mapping.columns import as_code

_START, _END = "StartDateMHActLegalStatusClass", "EndDateMHActLegalStatusClass"
_STATUSES = {"403": "conditional_discharge", "404": "community_order", "405": "recalled"}
_REVOKED = "2"  # an order's revocation, or the recall of a conditionally discharged patient
_ID = r"^(.*)-(?:conditional_discharge|community_order|recalled|detained)-\d{4}-\d\d-\d\d$"


def read_legal_statuses(read: Submissions) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The periods, and the orders. A detention ends with its first order, and starts again if one is revoked."""
    days = read.adapter.days
    periods = read.ended(latest(read.rows("401"), "Period"), _END, "Legal statuses")
    submitted = (
        batch.with_columns(days("StartDate"), Status=pl.lit(status))
        for number, status in _STATUSES.items()
        for batch in read.rows(number)
    )
    orders = read.ended(latest(submitted, "Period", "Status", "StartDate"), "EndDate", "Legal statuses")
    again = orders.filter(as_code(pl.col("EndReason")) == _REVOKED, pl.col("EndDate").is_not_null())
    again = again.with_columns(Status=pl.lit("detained"), StartDate="EndDate", EndDate=pl.lit(None, pl.String))
    kept = ("line", "Period", "Status", "StartDate", "EndDate")
    orders = pl.concat([orders.select(kept), again.select(kept), _stored_orders(read, periods).select(kept)])
    orders = orders.unique(["Period", "Status", "StartDate"], keep="first", maintain_order=True).sort(
        "StartDate", maintain_order=True
    )

    suspended = pl.when(pl.col("Status").is_in(["conditional_discharge", "community_order"])).then("StartDate")
    orders = left_join(orders, periods.select("Period", "Patient", _END), "Period")
    next_order = pl.when(pl.col("Status") == "detained").then(suspended.shift(-1).backward_fill().over("Period"))
    orders = orders.with_columns(
        EndDate=pl.coalesce("EndDate", next_order, pl.when(pl.col(_END) > pl.col("StartDate")).then(_END))
    )
    periods = left_join(periods, orders.group_by("Period").agg(first=suspended.min()), "Period")
    return periods.with_columns(pl.min_horizontal(_END, "first")).drop("first"), orders


def _stored_orders(read: Submissions, periods: pl.DataFrame) -> pl.DataFrame:
    """An order that has ended is not submitted again, though its period is."""
    stored = read.adapter.stored(LEGAL_STATUSES, "ended_at is not null or status = 'detained'").select(
        Period=pl.col("id").str.extract(_ID),
        Status="status",
        StartDate=pl.col("started_at").str.head(10),
        EndDate=pl.col("ended_at").str.head(10),
    )
    return stored.join(periods.select("Period", "line"), on="Period")
