"""Joins a CDM's tables into those that omop.yml maps."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import chain

import polars as pl

from mhmodels.core import Refusal
from mhmodels.sources.formats.adapter import UNCODED, Adapter, Spool, as_date, left_join
from mhmodels.sources.formats.omop.concepts import MENTAL_DISORDER, PSYCHIATRIC_PLACES, STILL_PATIENT, Vocabulary
from mhmodels.sources.formats.omop.events import EVENT_TABLES, code_names, read_events
from mhmodels.sources.mapping.files import ROWS_PER_BATCH
from mhmodels.sources.mapping.reading import in_batches, read_columns

_COLUMNS = {
    "person": "person_id! gender_concept_id year_of_birth month_of_birth day_of_birth race_concept_id "
    "ethnicity_concept_id person_source_value care_site_id",
    "visit_occurrence": "visit_occurrence_id! person_id! visit_concept_id! visit_start_date/visit_start_datetime! "
    "visit_end_date/visit_end_datetime visit_type_concept_id discharged_to_concept_id/discharge_to_concept_id "
    "care_site_id provider_id visit_source_value",
    "condition_occurrence": "condition_occurrence_id! person_id! condition_start_date/condition_start_datetime! "
    "condition_end_date/condition_end_datetime condition_concept_id condition_source_concept_id "
    "condition_source_value condition_type_concept_id condition_status_concept_id visit_occurrence_id",
    "death": "person_id! death_date/death_datetime!",
    "observation_period": "person_id! start=observation_period_start_date! end=observation_period_end_date",
    "care_site": "care_site_id! place_of_service_concept_id",
}
_JOINED = {"OMOP people": "person", "OMOP visits": "visit_occurrence", "OMOP conditions": "condition_occurrence"}
_CONCEPTS = r"^(race|ethnicity|visit|condition|condition_source)_concept_id$"
_ICD10, _ICD9 = r"^[A-Za-z]\d\d(?:\.?[\dXx][\dA-Za-z]{0,3})?$", r"^(?:\d{3}(?:\.\d\d?)?|E9\d\d(?:\.?\d)?)$"
# Mental disorders and self-harm, but not smoking, which a general hospital codes on any stay.
_MENTAL_CODES = r"^(?:F(?:0\d|1[^7]|[2-9])|X[67]|X8[0-4]|29|30[^5]|305\.?[^1.]|31|E95\d)"
_STILL_OBSERVED = timedelta(days=31)  # before the data's last day, since tables are seldom pulled together


def read_omop(adapter: Adapter) -> None:
    if any(map(adapter.is_wanted, [*_JOINED, *(f"OMOP {table}" for table in EVENT_TABLES)])):
        _Cdm(adapter).give()


class _Cdm:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter, files = adapter, adapter.files
        self._paths = {table: files.matching(table, optional=True) for table in _COLUMNS}
        for name in "OMOP people", "OMOP visits":
            if adapter.is_wanted(name) and not self._paths[_JOINED[name]] and not adapter.manifest.delta:
                raise Refusal(f"{files.folder} has no file or folder for the table {_JOINED[name]}.")
        self._rows = {table: adapter.spool(self._read(table, keep_faulty=True)) for table in _JOINED.values()}
        used = (batch.select(pl.col(_CONCEPTS)) for rows in self._rows.values() for batch in rows)
        wanted = [
            table
            for table in EVENT_TABLES
            if adapter.is_wanted(f"OMOP {table}") and files.matching(table, optional=True)
        ]
        self._events = {table: adapter.spool(read_events(adapter, table)) for table in wanted}
        codes = [batch.select("code", "concept", "answer").unique() for rows in self._events.values() for batch in rows]
        self._codes = pl.concat(codes).unique() if codes else None
        batches = chain(used, (batch.drop("code") for batch in codes))
        self._vocabulary = Vocabulary(
            adapter, {each for batch in batches for column in batch for each in column.drop_nulls().unique()}
        )

    def give(self) -> None:
        adapter = self._adapter
        conditions = adapter.spool(map(self._coded, self._rows["condition_occurrence"]))
        made: list[pl.DataFrame | Spool] = [self._people(), adapter.spool(self._visits(conditions)), conditions]
        for (name, table), rows in zip(_JOINED.items(), made, strict=True):
            if self._paths[table]:
                adapter.give(name, tuple(map(adapter.files.name_of, self._paths[table])), rows)
        files = {
            table: tuple(map(adapter.files.name_of, adapter.files.matching(table, optional=True)))
            for table in (*self._events, "concept")
        }
        for table, rows in self._events.items():
            adapter.give(f"OMOP {table}", files[table], rows)
        if self._codes is not None:
            adapter.name_codes(files["concept"], code_names(self._codes, self._vocabulary.names()))
        if self._paths["death"] and not self._paths["person"]:
            raise Refusal("The delta has death and no person. Each person who has died needs their row there too.")

    def _read(self, table: str, *, keep_faulty: bool = False) -> Iterator[pl.DataFrame]:
        spec = re.sub(r"(_id|_of_birth)\b", r"\1#", _COLUMNS[table])
        return read_columns(self._adapter.files, self._paths[table], spec, exact=["person_id"], keep_faulty=keep_faulty)

    def _people(self) -> pl.DataFrame:
        adapter, groups = self._adapter, self._vocabulary.ethnicities()
        deaths = (
            pl.concat(self._read("death"))
            .group_by("person_id")
            .agg(adapter.days("death_date").min().fill_null("undated"))
        )
        people = pl.concat(self._rows["person"])
        adapter.remarks["Deaths of people who are not in person, not stored"] += deaths.join(
            people, "person_id", how="anti"
        ).height
        people = left_join(left_join(people, deaths, "person_id"), self._periods(), "person_id").with_columns(
            ethnic_group=pl.coalesce(
                pl.col("race_concept_id", "ethnicity_concept_id").replace_strict(groups, default=None)
            )
        )
        is_unknown = pl.col("ethnic_group").is_null() & ~pl.col("race_concept_id").is_in(["0", "8552"])
        adapter.remarks["People whose race concept is not known to us, left with no ethnicity"] += people.select(
            is_unknown.sum()
        ).item()
        return people.with_columns(left_date=pl.when(pl.col("death_date").is_null()).then("left_date"))

    def _periods(self) -> pl.DataFrame:
        """Many CDMs end a period at the last visit. That says nothing of leaving, and would tell the future."""
        days = self._adapter.days
        periods = pl.concat(self._read("observation_period")).with_columns(
            days("start"), as_date(days("end")).fill_null(date.max)
        )
        periods = periods.group_by("person_id").agg(observation_period_start_date=pl.min("start"), end=pl.max("end"))
        if periods.is_empty():
            return periods.rename({"end": "left_date"}).cast(pl.String)
        last = pl.max_horizontal(as_date(days("visit_start_date")), as_date(days("visit_end_date")))
        visits = pl.concat(
            batch.select("person_id", last=last).group_by("person_id").max() for batch in self._rows["visit_occurrence"]
        )
        periods = left_join(periods, visits.group_by("person_id").max(), "person_id")
        latest = pl.max_horizontal(pl.max("end"), pl.max("last")).clip(
            upper_bound=self._adapter.calendar.cutoff or self._adapter.calendar.today
        )
        has_left = pl.col("end") < latest - _STILL_OBSERVED
        left = periods.filter(has_left)
        if 2 * left.select(((pl.col("end") - pl.col("last")).dt.total_days() <= 1).sum()).item() > left.height:
            self._adapter.remarks["Observation periods not taken to end, since most end at the last visit"] += (
                left.height
            )
            has_left = pl.lit(False)
        return periods.select(
            "person_id", "observation_period_start_date", left_date=pl.when(has_left).then("end").cast(pl.String)
        )

    def _coded(self, conditions: pl.DataFrame) -> pl.DataFrame:
        """With the ICD code of the source concept, or else of the source value, or else a SNOMED CT code."""
        concepts, value = self._vocabulary.concepts, pl.col("condition_source_value")
        sources = concepts.filter(pl.col("id") != "0").select(
            "vocabulary_id", "concept_code", condition_source_concept_id="id"
        )
        standard = concepts.filter(vocabulary_id="SNOMED").select(condition_concept_id="id", snomed="concept_code")
        rows = left_join(
            left_join(conditions, sources, "condition_source_concept_id"), standard, "condition_concept_id"
        )
        vocabulary, is_unmapped = pl.col("vocabulary_id"), pl.col("vocabulary_id").is_null()
        choices = (
            (vocabulary.str.contains("^ICD10(CM|GM|CN)?$|^(CIM10|KCD7)$"), pl.col("concept_code"), "icd10"),
            (vocabulary == "ICD9CM", pl.col("concept_code"), "icd9"),
            (is_unmapped & value.str.contains(_ICD9), value, "icd9"),
            (is_unmapped & value.str.contains(_ICD10), value, "icd10"),
            (vocabulary == "SNOMED", pl.col("concept_code"), "snomed"),
            (pl.col("snomed").is_not_null(), pl.col("snomed"), "snomed"),
            (is_unmapped & value.str.contains(r"^\d{6,18}$"), value, "snomed"),
        )
        days = self._adapter.days
        rows = rows.with_columns(
            code=pl.coalesce(pl.when(holds).then(code) for holds, code, _ in choices),
            system=pl.coalesce(pl.when(holds).then(pl.lit(system)) for holds, _, system in choices),
            # An end on its first day marks the visit at which it was coded, and no recovery.
            condition_end_date=pl.when(days("condition_end_date") != days("condition_start_date")).then(
                "condition_end_date"
            ),
        )
        self._adapter.remarks[UNCODED] += rows["code"].null_count()
        return rows.drop("snomed", "concept_code")

    def _visits(self, conditions: Spool) -> Iterator[pl.DataFrame]:
        adapter, vocabulary, concept = self._adapter, self._vocabulary, pl.col("visit_concept_id")
        is_mental = pl.col("condition_concept_id").is_in(vocabulary.under(MENTAL_DISORDER))
        is_mental = (
            pl.when(pl.col("system").is_in(["icd10", "icd9"]))
            .then(pl.col("code").str.to_uppercase().str.contains(_MENTAL_CODES))
            .otherwise(is_mental)
        )
        for_mental = pl.concat(batch.filter(is_mental)["visit_occurrence_id"].unique() for batch in conditions)
        sites = pl.concat(self._read("care_site")).filter(
            pl.col("place_of_service_concept_id").is_in(PSYCHIATRIC_PLACES)
        )
        is_ours = pl.any_horizontal(
            concept.is_in(PSYCHIATRIC_PLACES),
            pl.col("care_site_id").is_in([*sites["care_site_id"], *adapter.rules.mental_health_care_sites]),
            pl.col("visit_occurrence_id").is_in(for_mental.implode()),
        ).fill_null(False)
        is_kept = is_ours | pl.lit(not (adapter.rules.mental_health_only or adapter.rules.mental_health_care_sites))
        is_open = pl.any_horizontal(
            pl.col("visit_type_concept_id", "discharged_to_concept_id").is_in(STILL_PATIENT)
        ).fill_null(False)
        name = (", " + concept.replace_strict(vocabulary.names(), default=None, return_dtype=pl.String)).fill_null("")
        for batch in in_batches(self._rows["visit_occurrence"], max(ROWS_PER_BATCH, for_mental.len())):
            visits = batch.with_columns(is_ours=is_ours).with_columns(
                setting=pl.when(is_kept).then(concept.replace_strict(vocabulary.settings(), default=None)),
                about=pl.when(is_kept)
                .then("concept " + concept.str.extract(r"^(\d+)$").fill_null("unreadable") + name)
                .otherwise(pl.lit("not mental-health care")),
                visit_end_date=pl.when(~is_open).then("visit_end_date"),
            )
            doubtful = visits.filter(~pl.col("is_ours"), pl.col("setting") != "outpatient").height
            adapter.remarks[
                "Stays and emergency visits that count as crises with no sign of mental-health care. For a general "
                "hospital, put `mental_health_only: true` in a mapping"
            ] += doubtful
            yield visits.drop("is_ours")
