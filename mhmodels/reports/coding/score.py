"""Scores the new notes, and publishes the suggestions and the coding audit."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from mhmodels.core import Refusal, progress
from mhmodels.features.build import current_build
from mhmodels.models.classifier_training.train import open_classifier
from mhmodels.models.classifiers.trained import TrainedClassifier
from mhmodels.models.text.sentences import as_quote, sentences
from mhmodels.reports.coding import audit
from mhmodels.reports.coding.note_scores import NoteScores
from mhmodels.reports.coding.workbook import write_audit_workbook
from mhmodels.store import Build, Connection, Lock, ModelKind, Registry, Warehouse

_NOTES_PER_COMMIT = 2000
_EVIDENCE = ["patient_id", "diagnosis_group", "text_hash"]
_MAX_SENTENCES = 80


@dataclass(frozen=True)
class CodingRun:
    model_version: str
    notes_scored: int
    patients: int
    likely_missing: int
    no_support: int
    patients_waiting: int
    workbook: Path


def score_notes(warehouse: Warehouse, minutes: float | None = None) -> CodingRun:
    settings, deadline = warehouse.settings, time.monotonic() + 60 * (minutes or math.inf)
    with warehouse.connect() as connection, connection.advisory_lock(Lock.CODING):
        version = Registry(connection, ModelKind.NOTES).champion()
        if version is None:
            raise Refusal("No note classifier is trained. Run `mhmodels notes train`.")
        scores = NoteScores(connection, version.model_version)
        with current_build(warehouse) as (_, build):
            model = open_classifier(warehouse, build, version)
            scores.choose_notes(build.cutoff, settings.score_opted_out)
        scored = _score_waiting(scores, model, deadline)
        with current_build(warehouse) as (_, build), progress.bar("Comparing the suggestions with the codes"):
            scores.choose_notes(build.cutoff, settings.score_opted_out)  # a load may have come meanwhile
            suggested, waiting = audit.suggestions(connection, model.labels, build.cutoff), scores.waiting()
        found = audit.findings(suggested, model.thresholds)
        found = _with_sentences(scores, model, found) if settings.quote_notes else found.with_columns(sentence=None)
        left_out = waiting["patient_id"].n_unique()
        _publish(connection, build, version.model_version, left_out, suggested, found)
        write_audit_workbook(file := settings.folder("coding") / "audit.xlsx", found, build, version.model_version)
    missing = found.filter(finding=audit.LIKELY_MISSING).height
    patients = suggested["patient_id"].n_unique()
    return CodingRun(version.model_version, scored, patients, missing, found.height - missing, left_out, file)


def _score_waiting(scores: NoteScores, model: TrainedClassifier, deadline: float) -> int:
    waiting, done = scores.waiting(), 0
    with progress.bar(f"Scoring {waiting.height:,} notes", waiting.height) as advance:
        for some in waiting.iter_slices(_NOTES_PER_COMMIT):
            if (notes := scores.with_texts(some)).height:
                scores.store(
                    notes, model.classifier.probabilities(notes["text"].to_numpy(), notes["patient_id"].to_numpy())
                )
            done += notes.height
            advance(some.height)
            if time.monotonic() > deadline:
                break
    return done


def _with_sentences(scores: NoteScores, model: TrainedClassifier, found: pl.DataFrame) -> pl.DataFrame:
    """Add the sentence of each finding's note that scores highest alone, reusing the last run's where possible."""
    kept = scores.connection.read_frame(
        f"""
        select {", ".join(_EVIDENCE)}, sentence from coding.audit join coding.runs using (run_id)
        where model_version = %s and sentence is not null
        """,
        [scores.model_version],
    )
    quoted, new = [kept], found.join(kept, on=_EVIDENCE, how="anti").select(_EVIDENCE)
    for some in new.iter_slices(_NOTES_PER_COMMIT // 10):
        notes = scores.with_texts(some)
        split = pl.Series([sentences(text)[:_MAX_SENTENCES] for text in notes["text"]], dtype=pl.List(pl.String))
        parts = notes.select(*_EVIDENCE, sentence=split).explode("sentence").drop_nulls()
        if parts.height:
            by_label = model.classifier.probabilities(parts["sentence"].to_numpy(), parts["patient_id"].to_numpy())
            own = by_label[np.arange(parts.height), list(map(list(model.labels).index, parts["diagnosis_group"]))]
            best = parts[np.argsort(-own, kind="stable")].unique(_EVIDENCE, keep="first")
            quoted.append(best.with_columns(sentence=pl.Series(map(as_quote, best["sentence"]))))
    return found.join(pl.concat(quoted), on=_EVIDENCE, how="left", maintain_order="left")


def _publish(
    connection: Connection, build: Build, model_version: str, waiting: int, suggested: pl.DataFrame, found: pl.DataFrame
) -> None:
    with connection.transaction():
        run_id = connection.insert(
            "coding.runs",
            "run_id",
            model_version=model_version,
            load_id=build.load_id,
            data_as_of=build.cutoff,
            patients_waiting=waiting,
        )
        connection.execute("delete from risk.diagnosis_suggestions; delete from coding.audit")
        kept = suggested.select("patient_id", "diagnosis_group", "probability", "is_coded", "notes_read")
        about = {"model_version": pl.lit(model_version), "data_as_of": build.cutoff, "run_id": run_id}
        connection.write_frame("risk.diagnosis_suggestions", kept.with_columns(**about))
        connection.write_frame("coding.audit", found.with_columns(run_id=run_id))
