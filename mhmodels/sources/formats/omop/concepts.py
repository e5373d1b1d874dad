"""The concepts that we know, and those of a CDM's vocabulary that its rows use."""

from collections.abc import Collection

import polars as pl

from mhmodels.sources.formats.adapter import Adapter
from mhmodels.sources.mapping.reading import read_columns

STILL_PATIENT, MENTAL_DISORDER = ["32220", "44814702"], "432586"
# Inpatient Psychiatric Facility, Psychiatric Hospital, Partial Hospitalization, Community Mental Health Center.
PSYCHIATRIC_PLACES = ["8971", "38004284", "8913", "8964"]
# The tops of the hierarchy of visits, the most urgent first.
SETTINGS = {
    "262": "emergency_and_inpatient",
    "9201": "inpatient",
    "9203": "emergency",
    "9202": "outpatient",
    "581476": "outpatient",  # Home Visit
    "5083": "outpatient",  # Telehealth
    "722455": "outpatient",
    "8913": "outpatient",  # Partial Hospitalization is a day's attendance, though it lies under Inpatient Visit
}
# For a CDM that comes without CONCEPT_ANCESTOR.
_COMMON_VISITS = {
    "inpatient": "8717 8971 32037 32254 32760 581379 581383 581384 38004270 38004290 38004291 38004515 "
    + " ".join(map(str, range(38004274, 38004289))),  # kinds of hospital
    "emergency": "8870 581381",
    "outpatient": "5084 8716 8756 8782 8883 8940 8947 8964 8977 581385 581477 581479 38004207 38004222",
}
_RACES = {
    "white": [8527, 38003614],
    "asian": [8515, *range(38003574, 38003598)],
    "black": [8516, *range(38003598, 38003610)],
    "mixed": [44814659],
    "other": [8522, 8557, 8657, 38003563, 38003572, 38003573, *range(38003610, 38003614), 38003615, 38003616],
}


class Vocabulary:
    """A whole vocabulary has tens of millions of rows, so only those of the concepts in use are kept."""

    def __init__(self, adapter: Adapter, used: Collection[str]) -> None:
        def read(table: str, spec: str, *wanted: pl.Expr) -> pl.DataFrame:
            batches, files = [], adapter.files
            for batch in read_columns(files, files.matching(table, optional=True), spec, keep_faulty=True):
                adapter.remarks[f"Rows of {table} with too few or too many cells, not read"] += batch[
                    "parse_error"
                ].count()
                batches.append(batch.filter(pl.col("parse_error").is_null(), *wanted).drop("line", "parse_error"))
            return pl.concat(batches)

        is_used = pl.col("id").is_in(pl.Series(list(used), dtype=pl.String).implode())
        self.concepts = read("concept", "id=concept_id#! concept_name vocabulary_id concept_code", is_used).unique("id")
        self._ancestors = read(
            "concept_ancestor",
            "top=ancestor_concept_id! id=descendant_concept_id!",
            pl.col("top").is_in([*SETTINGS, MENTAL_DISORDER]),
            is_used,
        )

    def under(self, top: str) -> list[str]:
        return [top, *self._ancestors.filter(top=top)["id"]]

    def settings(self) -> dict[str, str]:
        """What kind of visit each concept is."""
        common = {concept: setting for setting, concepts in _COMMON_VISITS.items() for concept in concepts.split()}
        return common | {concept: SETTINGS[top] for top in reversed(SETTINGS) for concept in self.under(top)} | SETTINGS

    def ethnicities(self) -> dict[str, str]:
        """Other vocabularies, such as the NHS's ethnic categories, start each name with its group."""
        group = pl.col("concept_name").str.to_lowercase().str.extract(r"^(white|black|asian|mixed|other)\b")
        named = dict(self.concepts.select("id", group).drop_nulls().rows())
        return named | {str(concept): group for group, concepts in _RACES.items() for concept in concepts}

    def names(self) -> dict[str, str]:
        return dict(self.concepts.select("id", pl.col("concept_name").str.head(60)).drop_nulls().rows())
