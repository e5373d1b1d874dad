"""Finds the sentences that raised a score by ablation: each is removed in turn, and the patient is rescored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.model import Model
from mhmodels.models.crisis.notes import HISTORY_WEEKS, Notes
from mhmodels.models.text.sentences import sentences

Encode = Callable[[Sequence[str]], np.ndarray]
MAX_QUOTES = 3
_LATEST_NOTES = 8
_MAX_SENTENCES = 80  # of one note
_MIN_EFFECT = 0.005  # in log-odds


@dataclass(frozen=True)
class Evidence:
    row: int
    note: int
    sentence: str
    effect: float  # how far the margin falls without it


@dataclass(frozen=True)
class _Ablation:
    """A row's notes, with one sentence removed from one of them."""

    row: int
    history: np.ndarray
    note: int
    sentence: str
    rest: str


def needs_encoder(model: Model) -> bool:
    """Whether ablation must re-encode. A model that also reads text is ablated on text alone, which is far cheaper."""
    return model.reads_vectors and not model.reads_text


def strongest_sentences(model: Model, rows: Dataset, quotable: np.ndarray, encode: Encode | None) -> Iterator[Evidence]:
    """A few sentences for each row, strongest first. `quotable` says which notes they may come from."""
    for block in rows.blocks(100):
        some = rows.take(block)
        if ablations := list(_ablations(model, some, quotable)):
            of_row = np.array([cut.row for cut in ablations])
            effects = model.margin(some)[of_row] - model.margin(_without(some, ablations, encode))
            kept: dict[int, dict[str, Evidence]] = {}
            for at in np.lexsort((-effects, of_row)):
                cut, effect = ablations[at], float(effects[at])
                if effect >= _MIN_EFFECT and len(own := kept.setdefault(cut.row, {})) < MAX_QUOTES:
                    own.setdefault(cut.sentence, Evidence(block.start + cut.row, cut.note, cut.sentence, effect))
            yield from (evidence for own in kept.values() for evidence in own.values())


def _ablations(model: Model, rows: Dataset, quotable: np.ndarray) -> Iterator[_Ablation]:
    notes = rows.notes
    assert notes is not None and notes.texts is not None
    latest = notes.age_of_latest(rows.patients, rows.weeks, encoded=True)
    pairs = notes.between(rows.patients, rows.weeks, np.maximum(latest, HISTORY_WEEKS - 1))
    is_read = pairs.age < HISTORY_WEEKS
    if needs_encoder(model):
        is_read = (pairs.age == latest[pairs.row]) & (notes.vector_of[pairs.note] >= 0)
    for row in range(len(rows)):
        own = pairs.row == row
        history = pairs.note[own]
        for note in pairs.note[own & is_read & quotable[pairs.note]][-_LATEST_NOTES:].tolist():
            parts = sentences(notes.texts[note])
            for sentence in list(dict.fromkeys(parts))[:_MAX_SENTENCES]:
                yield _Ablation(row, history, note, sentence, "\n".join(part for part in parts if part != sentence))


def _without(rows: Dataset, ablations: Sequence[_Ablation], encode: Encode | None) -> Dataset:
    """A dataset in which each ablation is a patient of its own. A note with no text left is dropped."""
    notes = rows.notes
    assert notes is not None and notes.texts is not None
    histories = [cut.history if cut.rest else cut.history[cut.history != cut.note] for cut in ablations]
    copied, patients = np.concatenate(histories), np.repeat(np.arange(len(ablations)), list(map(len, histories)))
    changed = np.flatnonzero(copied == np.array([cut.note for cut in ablations])[patients])
    shortened = [cut for cut in ablations if cut.rest]
    texts, vector_of, vectors = notes.texts.gather(copied), notes.vector_of[copied], notes.vectors
    if shortened:
        texts = texts.scatter(changed, [cut.rest for cut in shortened])
    if shortened and encode:
        vector_of[changed] = len(vectors) + np.arange(len(changed))
        vectors = np.vstack([vectors, _shortened_vectors(notes, shortened, encode)])
    dated = (column[copied] for column in (notes.event_weeks, notes.known_weeks, notes.in_crisis))
    event_weeks, known_weeks, in_crisis = dated
    edited = Notes(patients, event_weeks, known_weeks, in_crisis, vector_of, vectors, texts)
    return replace(
        rows.take(np.array([cut.row for cut in ablations])), patients=np.arange(len(ablations)), notes=edited
    )


def _shortened_vectors(notes: Notes, ablations: Sequence[_Ablation], encode: Encode) -> np.ndarray:
    """Approximate each ablated note's vector, by the shift in the mean of its sentences' own vectors.

    A note's vector is a mean over its tokens, so it moves about as far. This takes one pass of the encoder over each
    note, where encoding every shortened note would take one a sentence.
    """
    assert notes.texts is not None
    parts = {note: sentences(notes.texts[note]) for note in {cut.note for cut in ablations}}
    distinct = sorted({sentence for own in parts.values() for sentence in own})
    alone = dict(zip(distinct, encode(distinct).astype(np.float32), strict=True))

    def mean(chosen: Sequence[str]) -> np.ndarray:
        return np.average([alone[each] for each in chosen], axis=0, weights=list(map(len, chosen)))

    moves = [
        mean([each for each in parts[cut.note] if each != cut.sentence]) - mean(parts[cut.note]) for cut in ablations
    ]
    return (notes.vectors[notes.vector_of[[cut.note for cut in ablations]]] + np.array(moves)).astype(np.float16)
