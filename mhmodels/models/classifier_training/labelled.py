"""Labelled notes, from the warehouse or from a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.models.classifiers.corpus import Corpus, Splits, split_by_patient
from mhmodels.sources.contract import Category, Column, ColumnKind
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.parsing.forms import read_form
from mhmodels.sources.readers.table import refusal
from mhmodels.store import Connection
from mhmodels.store.vectors import HAS_TEXT

MAX_NOTES, MAX_LABELS = 200_000, 500
_PARTS = {"training": "train", "val": "validation", "valid": "validation", "dev": "validation", "testing": "test"}
_COLUMNS: dict[str, Column] = {
    "text": ColumnKind.NOTE,
    "labels": ColumnKind.TEXT,
    "id": ColumnKind.KEY,
    "patient_id": ColumnKind.KEY,
    "split": Category(" ".join(["train", "validation", "test", *_PARTS])),
}


def warehouse_notes(connection: Connection, *, quotable_test: bool = False) -> Splits:
    """Each distinct text once, with the groups that were current on its day. A note's id is its text's MD5."""
    notes = connection.read_frame(f"""
        with labelled as (
            select distinct on (text_hash) text_hash, cohort.patient_id,
                string_agg(distinct diagnosis_group, ';') as labels
            from raw.notes join derived.stg_patient_keys as keys using (patient_id)
            join derived.cohort using (patient_key) join derived.coded_groups using (patient_key)
            where {HAS_TEXT} and not opted_out and written_at::date between first_day and last_day
            group by text_hash, written_at, cohort.patient_id order by text_hash, written_at, cohort.patient_id
            limit {MAX_NOTES}
        )
        select text_hash::text as id, labelled.patient_id, labels, min(text) as text,
            bool_or(restricted is true) as restricted
        from labelled join raw.notes using (text_hash) group by 1, 2, 3 order by 1
        """)
    if notes.is_empty():
        raise Refusal(
            "No note was written while its patient had a mental-health diagnosis. Load `notes` and `diagnoses`."
        )
    splits = split_by_patient(_corpus(notes))
    if quotable_test:
        is_open = ~np.isin(splits.test.ids.astype(str), notes.filter("restricted")["id"].to_numpy().astype(str))
        return Splits(splits.train, splits.validation, splits.test.take(is_open))
    return splits


def file_notes(file: Path, calendar: DateContext) -> Splits:
    notes = read_form(file, _COLUMNS, calendar, optional=("id", "patient_id", "split"))
    if "id" not in notes.columns:
        notes = notes.with_columns(id=pl.int_range(1, pl.len() + 1).cast(pl.String))
    for name in [name for name in ("id", "split") if name in notes.columns]:
        for line in notes.filter(pl.col(name).is_null())["line"]:
            raise refusal(file, line, f"column {name} is empty.")
    for line in notes.filter(~pl.col("id").is_first_distinct())["line"]:
        raise refusal(file, line, "an earlier row has this id.")
    notes = notes.with_columns(patient_id=pl.coalesce(pl.col("^patient_id$"), "id"))
    if "split" not in notes.columns:
        return split_by_patient(_corpus(notes))
    notes = notes.with_columns(pl.col("split").replace(_PARTS))
    if shared := notes.filter(pl.col("split").n_unique().over("patient_id") > 1)["patient_id"].n_unique():
        progress.warn(
            f"{shared:,} patients are in more than one split of {file.name}, so the results will be optimistic."
        )
    return split_by_patient(_corpus(notes), notes["split"].to_numpy())


def _corpus(notes: pl.DataFrame) -> Corpus:
    """Build a corpus from a frame. Labels that differ only in case are merged under their first spelling."""
    own = [[name for part in (cell or "").split(";") if (name := " ".join(part.split()))] for cell in notes["labels"]]
    spellings = {name.lower(): name for names in reversed(own) for name in names}
    if len(spellings) > MAX_LABELS:
        raise Refusal(f"There are {len(spellings):,} labels, and the limit is {MAX_LABELS}. Is `;` between them?")
    ids, patients, texts = (notes[name].fill_null("").to_numpy() for name in ("id", "patient_id", "text"))
    return Corpus(
        tuple(spellings[key] for key in sorted(spellings)), ids, patients, texts, _flags(own, sorted(spellings))
    )


def _flags(own: Sequence[Sequence[str]], keys: Sequence[str]) -> np.ndarray:
    places, flags = {key: at for at, key in enumerate(keys)}, np.zeros((len(own), len(keys)), np.bool_)
    for row, names in zip(flags, own, strict=True):
        row[[places[name.lower()] for name in names]] = True
    return flags
