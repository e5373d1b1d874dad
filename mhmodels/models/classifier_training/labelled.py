"""Labelled notes, from the warehouse or from a file."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from mhmodels.core import Refusal, counted, progress
from mhmodels.models.classifiers.corpus import Corpus, Splits, split_by_patient, stable_split
from mhmodels.sources.contract import Category, Column, ColumnKind
from mhmodels.sources.parsing.cells import DateContext
from mhmodels.sources.parsing.forms import read_form
from mhmodels.sources.readers.table import refusal
from mhmodels.store import Connection
from mhmodels.store.vectors import HAS_TEXT

MAX_NOTES, MAX_LABELS = 200_000, 500
_PARTS = {"training": "train", "val": "validation", "valid": "validation", "dev": "validation", "testing": "test"}
_WORDS = pl.col("text").str.to_lowercase().str.replace_all(r"\W+", " ").str.strip_chars().fill_null("")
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
    splits = stable_split(_corpus(notes))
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
    notes = notes.with_columns(_separated_by_semicolons(file, notes["labels"]), words=_WORDS)
    notes = notes.with_columns(patient_id=pl.coalesce(pl.col("^patient_id$"), pl.col("id").first().over("words")))
    given = notes["split"].replace(_PARTS).to_numpy() if "split" in notes.columns else None
    splits = _without_shared_copies(split_by_patient(_corpus(notes), given))
    patients = np.concatenate([np.unique(part.patients) for part in vars(splits).values()])
    if shared := int((np.unique(patients, return_counts=True)[1] > 1).sum()):
        progress.warn(
            f"{shared:,} patients are in more than one split of {file.name}, so the results will be optimistic."
        )
    return splits


def _separated_by_semicolons(file: Path, labels: pl.Series) -> pl.Series:
    """Annotation tools join labels with # or |, or write a list. A comma may also be part of a label."""
    if labels.str.contains(";").any():
        return labels
    if (labels.str.contains(r"^\[.*\]$") | labels.is_null()).all():
        return labels.str.strip_chars("[]'\" ").str.replace_all(r"""["'],\s*["']""", ";")
    labels = labels.str.replace_all("[#|]", ";")
    cells = [[part.strip() for part in cell.split(",")] for cell in labels.drop_nulls().str.to_lowercase().unique()]
    counts, joined = Counter(chain(*cells)), {part for cell in cells if len(cell) > 1 for part in cell}
    if 2 * sum(counts[part] > 1 for part in joined) > len(joined):
        raise Refusal(f"{file.name}, column labels: a comma seems to separate the labels. Put `;` between them.")
    return labels


def _without_shared_copies(splits: Splits) -> Splits:
    """No model learns from a copy of a text that it is judged on."""
    seen, parts = pl.Series(dtype=pl.String), []
    for part in splits.test, splits.validation, splits.train:
        words = pl.DataFrame({"text": part.texts.tolist()}).select(_WORDS).to_series()
        parts.append(part.take((~words.is_in(seen.implode())).to_numpy()))
        seen = pl.concat([seen, words])
    if dropped := sum(map(len, vars(splits).values())) - sum(map(len, parts)):
        progress.warn(f"{counted(dropped, 'note')} left out, whose text is also in a later split.")
    return Splits(*reversed(parts))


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
