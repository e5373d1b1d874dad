"""A transfer between hospitals is no new crisis."""

from datetime import date

import polars as pl

from mhmodels.sources.contract import ADMISSIONS
from mhmodels.sources.formats.adapter import Adapter, as_date
from mhmodels.sources.mapping.columns import as_code

# The NHS's admission methods.
ELECTIVE, TRANSFERS = ["11", "12", "13"], ["81", "2b"]


def are_planned(adapter: Adapter, stays: pl.DataFrame) -> pl.Series:
    """For stays with an `id`, `patient`, `start`, `end` and `method`.

    A transfer is like the stay that it continues. If that is not on record, the transfer counts as planned.
    """
    earlier = adapter.stored(ADMISSIONS).join(stays, on="id", how="anti")
    method = as_code(pl.col("method")).fill_null("")
    own = stays.with_row_index().select(
        "index",
        "patient",
        as_date("start"),
        as_date("end"),
        planned=method.is_in(ELECTIVE),
        is_transfer=method.is_in(TRANSFERS),
    )
    earlier = earlier.select(
        patient="patient_id",
        start=as_date("admitted_at"),
        end=as_date("discharged_at"),
        planned=pl.col("planned").eq_missing("true"),
        is_transfer=False,
    )
    left = pl.col("end").fill_null(date.max).cum_max().shift().over("patient")
    continues = ((pl.col("start") - left).dt.total_days() <= 1).fill_null(False)
    planned = pl.when(~pl.col("is_transfer")).then("planned").when(~continues).then(True)
    rows = pl.concat([own, earlier], how="diagonal").sort("patient", "start", "is_transfer")
    rows = rows.with_columns(planned=planned).with_columns(pl.col("planned").forward_fill())
    return (
        rows.drop_nulls("index")
        .sort("index")["planned"]
        .replace_strict({True: "yes", False: "no"}, return_dtype=pl.String)
    )
