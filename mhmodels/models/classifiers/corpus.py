"""Labelled notes, and their split by patient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.utils import murmurhash3_32

from mhmodels.core import Refusal

SPLIT_SHARES = {"train": 0.65, "validation": 0.15, "test": 0.2}
SAMPLE = 0.1


@dataclass(frozen=True, eq=False)
class Corpus:
    names: tuple[str, ...]  # of the labels
    ids: np.ndarray
    patients: np.ndarray
    texts: np.ndarray  # of str objects
    labels: np.ndarray  # a row of booleans for each note

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, chosen: np.ndarray) -> Corpus:
        return Corpus(self.names, self.ids[chosen], self.patients[chosen], self.texts[chosen], self.labels[chosen])

    def joined(self, other: Corpus) -> Corpus:
        pairs = zip(list(vars(self).values())[1:], list(vars(other).values())[1:], strict=True)
        return Corpus(self.names, *map(np.concatenate, pairs))

    def stratified_sample(self, share: float = SAMPLE) -> Corpus:
        """A systematic sample of the notes sorted by their sets of labels, so each label keeps its share."""
        order = np.lexsort((hashes(self.ids), *self.labels.T))
        return self.take(np.sort(order[np.arange(0.5 / share, len(self), 1 / share).astype(np.int64)]))


@dataclass(frozen=True)
class Splits:
    train: Corpus
    validation: Corpus
    test: Corpus

    def __post_init__(self) -> None:
        for name, part in vars(self).items():
            if not part.labels.any():
                raise Refusal(f"There are too few labelled notes: the {name} part has {len(part):,}, and no label.")

    def sampled(self) -> Splits:
        return Splits(*(part.stratified_sample() for part in vars(self).values()))


def hashes(keys: Sequence[str] | np.ndarray, seed: int = 0) -> np.ndarray:
    return np.array([murmurhash3_32(key, seed, positive=True) for key in keys], np.int64)


def stable_split(corpus: Corpus) -> Splits:
    """Split notes by a hash of their patient alone, so that nobody moves as the trust grows."""
    parts = _by_share(hashes(corpus.patients) / 2**32, SPLIT_SHARES)
    return Splits(*(corpus.take(parts == name) for name in SPLIT_SHARES))


def split_by_patient(corpus: Corpus, given: np.ndarray | None = None) -> Splits:
    """Split notes by patient, or as `given` says. If it has no validation set, one is taken from train's patients."""
    if given is None:
        parts = _assign_splits(corpus.patients, SPLIT_SHARES)
    else:
        parts, train = given.astype(object), given == "train"
        if "validation" not in parts:
            parts[train] = _assign_splits(
                corpus.patients[train], {name: SPLIT_SHARES[name] for name in ("train", "validation")}
            )
    return Splits(*(corpus.take(parts == name) for name in SPLIT_SHARES))


def _assign_splits(patients: np.ndarray, shares: dict[str, float]) -> np.ndarray:
    """Assign patients to splits in the order of a hash, so that each split has exactly its share."""
    distinct, patient_of = np.unique(patients, return_inverse=True)
    places = (np.argsort(np.argsort(hashes(distinct), kind="stable")) + 0.5) / max(len(distinct), 1)
    return _by_share(places, shares)[patient_of]


def _by_share(places: np.ndarray, shares: dict[str, float]) -> np.ndarray:
    """The split that each place, from 0 to 1, falls in."""
    ends = np.cumsum(list(shares.values())) / sum(shares.values())
    return np.array(list(shares), object)[np.searchsorted(ends, places)]
