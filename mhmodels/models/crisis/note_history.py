"""Summarises a patient's past notes as a few columns: each note's predicted risk, decayed by its age."""

import numpy as np
from scipy.sparse import csr_array

from mhmodels.models.crisis.dataset import Dataset
from mhmodels.models.crisis.note_scorer import NoteScorer
from mhmodels.models.crisis.notes import HISTORY_WEEKS, NotePairs, Notes, key

_HORIZONS = (4, 13, 52)
_HALF_LIVES = (0.7, 2, 6, 26)
_TARGETS = (*(f"crisis_in_{weeks}w" for weeks in _HORIZONS), "written_in_crisis", "structured_risk")
COLUMNS = tuple(f"notes_{target}_{view}" for view in (*_HALF_LIVES, "rise", "latest") for target in _TARGETS)
RECENT_WARNING = "notes_crisis_in_4w_2"
_PRIOR_WEIGHT = 0.5  # each mean is shrunk towards an average note of this weight, so one old note counts little
_MAX_NOTES = 400_000
_MIN_POSITIVE_NOTES = 20  # notes written in the 4 weeks before a crisis


def fit_note_scorer(train: Dataset, structured: np.ndarray, *, with_vectors: bool) -> NoteScorer | None:
    """Fit the note scorer, only on the patients and weeks of `train` and on the outcomes that its labels hold.

    Few notes come just before a crisis, so it also learns two auxiliary targets that every note has: whether it was
    written in one, and `structured`, the risk that the other features showed at the time.
    """
    notes, last = train.notes, int(train.weeks.max())
    if not notes:
        return None
    wait = _weeks_to_a_positive(train, notes)
    # A positive week is one with an onset in its own horizon. If that is 4 weeks, one of 13 spans 10 of them.
    reaches = [max(weeks - train.horizon, 0) for weeks in _HORIZONS]
    followed_by_crisis = [
        np.where(notes.in_crisis | (notes.event_weeks + reach > last), np.nan, wait <= reach) for reach in reaches
    ]
    near = notes.between(train.patients, train.weeks, 2)
    rows_near = np.bincount(near.note, minlength=len(notes))
    at_the_time = np.bincount(near.note, structured[near.row], len(notes)) / np.maximum(rows_near, 1)
    targets = np.column_stack(
        [*followed_by_crisis, notes.in_crisis, np.where(notes.in_crisis | (rows_near == 0), np.nan, at_the_time)]
    )

    usable = (
        np.isin(notes.patients, train.patients) & np.isin(notes.event_weeks, train.weeks) & (notes.known_weeks <= last)
    )
    is_positive = usable & (targets[:, 0] == 1)
    if is_positive.sum() < _MIN_POSITIVE_NOTES:
        return None
    sampled = np.random.default_rng(0).random(len(notes)) < _MAX_NOTES / usable.sum()
    chosen = np.flatnonzero(is_positive | (usable & sampled))
    return NoteScorer.fit(notes, chosen, targets[chosen], with_vectors=with_vectors)


def _weeks_to_a_positive(train: Dataset, notes: Notes) -> np.ndarray:
    positives = np.append(np.sort(key(train.patients, train.weeks)[train.labels == 1]), np.iinfo(np.int64).max)
    written = key(notes.patients, notes.event_weeks)
    return np.asarray(positives[np.searchsorted(positives, written)] - written)


def with_note_history(rows: Dataset, scorer: NoteScorer, *, out_of_fold: bool = False) -> Dataset:
    notes = rows.notes
    assert notes is not None
    scores, scored = np.zeros((len(notes), len(_TARGETS)), np.float32), np.zeros(len(notes), np.bool_)
    added = np.empty((len(rows), len(COLUMNS)), np.float32)
    for block in rows.blocks(100_000):
        pairs = notes.between(rows.patients[block], rows.weeks[block], HISTORY_WEEKS - 1)
        new = np.flatnonzero((np.bincount(pairs.note, minlength=len(notes)) > 0) & ~scored)
        if len(new):
            scores[new], scored[new] = scorer.scores(notes, new, out_of_fold=out_of_fold), True
        added[block] = _summarise(pairs, scores, len(added[block]))
    return rows.adding(COLUMNS, added)


def _summarise(pairs: NotePairs, scores: np.ndarray, rows: int) -> np.ndarray:
    means = []
    for half_life in _HALF_LIVES:
        fading = csr_array((0.5 ** (pairs.age / half_life), (pairs.row, pairs.note)), (rows, len(scores)))
        means.append(fading @ scores / (fading.sum(axis=1)[:, None] + _PRIOR_WEIGHT))
    latest = np.full((rows, scores.shape[1]), np.nan)
    is_latest = (np.diff(pairs.row, append=rows) != 0) & (pairs.age < 4)
    latest[pairs.row[is_latest]] = scores[pairs.note[is_latest]]
    return np.hstack([*means, means[1] - means[-1], latest])
