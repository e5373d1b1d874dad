"""The groups of patients by which accuracy is audited."""

from collections.abc import Iterator, Sequence

import polars as pl

ALL = "all"
AUDITED = ("sex", "ethnicity", "age", "diagnosis")


def each_subgroup(
    rows: pl.DataFrame, characteristics: Sequence[str] = AUDITED
) -> Iterator[tuple[dict[str, str], pl.DataFrame]]:
    yield {"characteristic": ALL, "subgroup": ALL}, rows
    for name in characteristics:
        for subgroup in rows[name].unique().cast(pl.String).sort():
            yield {"characteristic": name, "subgroup": subgroup}, rows.filter(pl.col(name) == subgroup)
