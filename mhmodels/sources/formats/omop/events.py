"""Drugs, measurements and observations, as events. Questionnaires, housing and work are among the last two."""

from collections.abc import Iterator, Mapping

import polars as pl

from mhmodels.sources.formats.adapter import Adapter
from mhmodels.sources.mapping.reading import read_columns

_ANSWER = "value=value_as_number answer=value_as_concept_id#"
# By table: the family of its codes, and its columns.
EVENT_TABLES = {
    "drug_exposure": (
        "drug",
        "id=drug_exposure_id#! concept=drug_concept_id#! start=drug_exposure_start_date/drug_exposure_start_datetime! "
        "end=drug_exposure_end_date/drug_exposure_end_datetime source=drug_source_value",
    ),
    "measurement": (
        "measurement",
        "id=measurement_id#! concept=measurement_concept_id#! start=measurement_date/measurement_datetime! "
        f"source=measurement_source_value {_ANSWER}",
    ),
    "observation": (
        "observation",
        "id=observation_id#! concept=observation_concept_id#! start=observation_date/observation_datetime! "
        f"source=observation_source_value {_ANSWER}",
    ),
}


def read_events(adapter: Adapter, table: str) -> Iterator[pl.DataFrame]:
    """A code holds concepts' ids and not their names, so it is the same with or without the vocabulary."""
    family, spec = EVENT_TABLES[table]
    paths = adapter.files.matching(table, optional=True)
    for batch in read_columns(adapter.files, paths, f"person_id#! {spec}", exact=["person_id"], keep_faulty=True):
        batch = batch.with_columns(
            pl.lit(None, pl.String).alias(name) for name in ("end", "value", "answer") if name not in batch
        )
        concept, answer = (pl.when(pl.col(name) != "0").then(name) for name in ("concept", "answer"))
        yield batch.with_columns(
            id=f"{family}-" + pl.col("id"),
            code=f"{family}:" + pl.coalesce(concept, "source") + ("=" + answer).fill_null(""),
            about=pl.lit("with no concept or source value"),
        ).drop("source")


def code_names(codes: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """For distinct rows of `code`, `concept` and `answer`."""
    concept, answer = (
        pl.col(name).replace_strict(names, default=None, return_dtype=pl.String) for name in ("concept", "answer")
    )
    name = concept + (": " + pl.coalesce(answer, pl.when(pl.col("answer") != "0").then("answer"))).fill_null("")
    return codes.filter(pl.col("concept") != "0").select("code", name=name)
