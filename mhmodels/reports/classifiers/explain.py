"""Explains a network's decisions on test notes, and sets up their review."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from mhmodels.core import Refusal, progress
from mhmodels.models.catalogue import (
    NOTE_CLASSIFIERS,
)
from mhmodels.models.classifier_training.notes import LabelledNotes, TrainingOptions, train_classifiers
from mhmodels.models.classifier_training.train import open_classifier
from mhmodels.models.classifiers.attribution import Attribution, attribute
from mhmodels.models.classifiers.comparison import Predictions
from mhmodels.models.classifiers.corpus import Corpus, hashes
from mhmodels.models.classifiers.key_words import KINDS, STATUSES, ExplainedNote, key_word
from mhmodels.models.classifiers.lexicon import clinical_stems
from mhmodels.models.classifiers.networks import NetworkClassifier
from mhmodels.models.classifiers.trained import TrainedClassifier
from mhmodels.reports.classifiers.pages import write_explanations
from mhmodels.reports.classifiers.review import KEY, WORKBOOKS, choose_items, write_key, write_review_workbooks
from mhmodels.store import ModelKind, Registry

_PAPERS_LABEL = "unipolar_depression"


@dataclass(frozen=True)
class ExplainOptions:
    model: str = "cb_atn"
    label: str | None = None
    notes: int = 30  # of each kind
    umls: Path | None = None
    any_word: bool = False


@dataclass(frozen=True)
class ExplainedNotes:
    model: str
    label: str
    contexts: Mapping[str, Mapping[str, int]]  # key words, by kind of result and then by their context
    remarks: Sequence[str]
    review_items: int
    page: Path


def explain_notes(
    source: LabelledNotes, asked: ExplainOptions, options: TrainingOptions, out: Path | None
) -> ExplainedNotes:
    networks = [name for name, spec in NOTE_CLASSIFIERS.items() if spec.has_word_attributions]
    if asked.model not in networks:
        raise Refusal(f"Integrated Gradients is for the networks: {', '.join(networks)}.")
    test, remarks = source.splits.test, list[str]()
    label, clinical = _label(test, asked.label), None if asked.any_word else clinical_stems(asked.umls)
    out = out or source.settings.folder("reports", f"explained-{datetime.now():%Y-%m-%d-%H%M%S}")
    if any((out / name).exists() for name in (KEY, *WORKBOOKS)):
        raise Refusal(f"{out} holds a review already, which may have answers. Give another --out.")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    trained = _registered(source, asked.model) or next(train_classifiers(source, [asked.model], options, remarks))

    explained = list(_explained(trained, test, label, asked.notes, clinical))
    cases = [case for case, attribution in explained if attribution.is_complete]
    worst = max((attribution.gap for _, attribution in explained if attribution.is_complete), default=0)
    remarks.append(f"The words' shares add up to the change in log-odds to within {worst:.1%} in {len(cases)} notes.")
    if len(cases) < len(explained):
        remarks.append(f"{len(explained) - len(cases)} notes whose shares did not add up are left out.")
    name, counts = test.names[label], Counter((case.kind, case.key.status if case.key else None) for case in cases)
    write_explanations(
        out / "explained.html", source.name, source.is_simulated, asked.model, name, cases, counts, remarks
    )
    if items := choose_items(cases):
        write_review_workbooks(out, name, items)
        write_key(out, items)
    contexts = {kind: {status or "none": counts[kind, status] for status in (*STATUSES, None)} for kind in KINDS}
    return ExplainedNotes(asked.model, name, contexts, remarks, len(items), out / "explained.html")


def _label(test: Corpus, asked: str | None) -> int:
    names = [name.lower() for name in test.names]
    if asked and asked.lower() not in names:
        raise Refusal(f"There is no label {asked}. The labels are {', '.join(test.names)}.")
    wanted = (asked or _PAPERS_LABEL).lower()
    return names.index(wanted) if wanted in names else int(test.labels.sum(axis=0).argmax())


def _registered(source: LabelledNotes, model: str) -> TrainedClassifier | None:
    if (warehouse := source.warehouse) is None or source.build is None:
        return None
    with warehouse.connect() as connection:
        versions = [each for each in Registry(connection, ModelKind.NOTES).versions() if each.model == model]
    trained = open_classifier(warehouse, source.build, versions[-1]) if versions else None
    return trained if trained and tuple(trained.labels) == source.splits.test.names else None


def _explained(
    trained: TrainedClassifier, test: Corpus, label: int, most: int, clinical: Container[str] | None
) -> Iterator[tuple[ExplainedNote, Attribution]]:
    assert isinstance(trained.classifier, NetworkClassifier)
    tested, order = Predictions.of(trained, test), np.argsort(hashes(test.ids), kind="stable")
    predicted, coded = tested.predicted("f1")[order, label], test.labels[order, label]
    of_kind = zip(KINDS, (predicted & coded, predicted & ~coded, coded & ~predicted), strict=True)
    chosen = [(kind, at) for kind, flags in of_kind for at in order[flags][:most]]
    with progress.bar("Integrating gradients", len(chosen)) as advance:
        for kind, at in chosen:
            text, found = test.texts[at], attribute(trained.classifier, test.texts[at], label)
            key = key_word(text, found.tokens, found.attributions, clinical)
            yield (
                ExplainedNote(
                    test.ids[at], kind, text, tested.probabilities[at, label], found.tokens, found.attributions, key
                ),
                found,
            )
            advance(1)
