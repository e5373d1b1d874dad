"""Housing, work, observations and the scales other than HoNOS, as events. MHSDS has no drugs."""

import polars as pl

from mhmodels.sources.formats.mhsds.scores import is_honos
from mhmodels.sources.formats.mhsds.submissions import Submissions, latest
from mhmodels.sources.mapping.columns import as_code

_WORK = {"1": "employed", "2": "unemployed", "3": "student", "4": "long-term sick or disabled", "8": "retired"}
_SETTLED = {"y": "settled accommodation", "n": "no settled accommodation"}


def read_events(read: Submissions, scores: pl.DataFrame, observations: pl.DataFrame) -> pl.DataFrame:
    def statuses(number: str) -> pl.DataFrame:
        return latest(
            (batch.with_columns(read.adapter.days("Date")) for batch in read.rows(number)), "Patient", "Date", "Status"
        )

    def events(rows: pl.DataFrame, family: str, code: pl.Expr, value: str | None = None) -> pl.DataFrame:
        day = pl.col("^(Assessment)?Date$").alias("Date")
        rows = rows.select("line", "Patient", day, Code=f"{family}:" + code, Value=value or pl.lit(None, pl.String))
        return rows.drop_nulls("Code").unique(["Patient", "Date", "Code"], keep="last", maintain_order=True)

    housing, status = statuses("003"), as_code(pl.col("Status"))
    return pl.concat(
        [
            events(housing, "housing", "type " + status.str.to_uppercase()),
            events(housing, "housing", as_code(pl.col("Settled")).replace_strict(_SETTLED, default=None)),
            events(
                statuses("004"), "work", status.replace_strict(_WORK, default="status " + status.str.to_uppercase())
            ),
            events(scores.filter(~is_honos()), "scale", pl.col("CodedAssToolType"), "PersScore"),
            events(observations, "observation", pl.col("Observation"), "Value"),
        ]
    )
