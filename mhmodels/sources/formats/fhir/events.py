"""The rows of `events`, from several types of resource."""

from collections.abc import Iterator

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.formats.adapter import left_join
from mhmodels.sources.formats.fhir.event_resources import EVENT_RESOURCES
from mhmodels.sources.formats.fhir.export import Export
from mhmodels.sources.formats.fhir.rows import latest, resolved, whole_date

_DID_NOT_HAPPEN = ["cancelled", "draft", "not-taken", "intended", "registered"]


def read_events(export: Export) -> Iterator[pl.DataFrame]:
    drugs = latest(export, "Medication").select(medication="id", own_code="code", own_name="name")
    for kind, family in EVENT_RESOURCES.items():
        for batch in export.rows(kind.__name__):
            rows = left_join(resolved(export, batch, medication="Medication"), drugs, "medication")
            if (
                export.adapter.manifest.delta
                and rows.select((pl.col("medication").is_not_null() & pl.col("own_code").is_null()).any()).item()
            ):
                raise Refusal("The delta names a Medication, and does not hold it. Add every Medication to it.")
            did_not_happen = pl.col("status").is_in(_DID_NOT_HAPPEN).fill_null(False)
            yield rows.with_columns(
                whole_date("start"),
                whole_date("end", last=True),
                id=f"{kind.__name__}/" + pl.col("id") + ("/" + pl.col("part")).fill_null(""),
                code=pl.when(~did_not_happen).then(f"{family}:" + pl.coalesce("code", "own_code")),
                name=pl.coalesce("name", "own_name").str.head(100),
                about=pl.when(did_not_happen).then("status").otherwise(pl.lit("with no code")),
            ).drop("own_code", "own_name", "medication", "part")
