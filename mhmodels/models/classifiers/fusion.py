"""Our own classifier: a sentence model and several SVMs, stacked by one logistic regression for all labels.

Each is fitted once for each fold of patients. The stacker and the thresholds are fitted on the out-of-fold scores, and
a known patient's notes are scored by models that never saw their codes.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix, diags, hstack, identity, kron
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from mhmodels.core import Refusal
from mhmodels.models.arrays import current_name, load_arrays
from mhmodels.models.classifiers.classifier import Classifier, ClassifierContext, Texts
from mhmodels.models.classifiers.corpus import Corpus, hashes
from mhmodels.models.classifiers.feature_sets import TOKENIZERS, Encode, FeatureSets, SentenceCounts
from mhmodels.models.classifiers.linear import fit_linear
from mhmodels.models.classifiers.sentence_model import fit_sentences, naive_bayes_ratios
from mhmodels.models.encoder.encoder import Encoder
from mhmodels.models.text.tf_idf import TfIdf

FOLDS, MAX_NOTES = 5, 50_000
_SENTENCES = "sentences"
# Each SVM's feature set and hyperparameters.
_SVMS: dict[str, tuple[str, dict[str, Any]]] = {
    "l1_stems": ("stems", {"C": 1, "penalty": "l1", "dual": False, "tol": 1e-2}),
    "char_ngrams": ("char_ngrams", {"C": 0.5}),
    "vector": ("vector", {"C": 0.5}),
    "bigrams": ("bigrams", {"C": 0.01}),
    "stems": ("stems", {"C": 0.5}),
}
_ENCODING_SHARE = 0.6  # of the time
_CHARACTERS_PER_TOKEN = 4.5
_OPERATIONS_PER_SECOND = {"cpu": 6e10, "cuda": 2e13}  # nominal, for two cores and for a small GPU
_NOTES_PER_BATCH, _SENTENCES_PER_BATCH = 2000, 5000


@dataclass
class FusionClassifier(Classifier):
    terms: dict[str, TfIdf]
    centre: np.ndarray
    members: dict[str, np.ndarray]  # weights by fold, input and label
    join: np.ndarray
    encoder: Encoder | None
    _held_out: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    @classmethod
    def fit(cls, context: ClassifierContext) -> Self:
        notes = context.train.joined(context.validation)
        if len(notes) > MAX_NOTES:
            notes = notes.stratified_sample(MAX_NOTES / len(notes))
        encoder, folds = _choose_encoder(context, notes), _folds(notes.patients)
        counts = SentenceCounts.of(notes.texts, _encoding(encoder, context))
        model = cls(counts.terms(), counts.vectors.mean(axis=0), {}, np.empty(0), encoder)
        feature_sets = FeatureSets(counts, model.terms, model.centre)
        for name in _SENTENCES, *(name for name in _SVMS if name != "vector" or encoder):
            context.say(f"  fitting its member `{name}`")
            model.members[name] = _fit_member(name, feature_sets, notes.labels, folds)
        inputs = _join_inputs(model._scores(feature_sets, folds))
        regression = LogisticRegression(max_iter=1000).fit(inputs, notes.labels.ravel())
        model.join = np.append(regression.coef_[0], regression.intercept_)
        model._held_out = model._joined(inputs, len(notes)), notes.labels
        return model

    def held_out(self, context: ClassifierContext) -> tuple[np.ndarray, np.ndarray]:
        assert self._held_out is not None
        return self._held_out

    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        found = []
        for start in range(0, len(texts), _NOTES_PER_BATCH):
            some = slice(start, start + _NOTES_PER_BATCH)
            feature_sets = FeatureSets(
                SentenceCounts.of(texts[some], self.encoder.encode if self.encoder else None), self.terms, self.centre
            )
            scores = self._scores(feature_sets, None if patients is None else _folds(patients[some]))
            found.append(self._joined(_join_inputs(scores), len(scores)))
        return np.concatenate(found)

    def _scores(self, feature_sets: FeatureSets, folds: np.ndarray | None) -> np.ndarray:
        """Scores by note, label and member: out of fold, or else the mean over folds."""
        scores = []
        for name, weights in self.members.items():
            if name == _SENTENCES:
                by_fold = np.array([feature_sets.sentences.log_odds(own) for own in weights])
            else:
                inputs = feature_sets.of_notes(_SVMS[name][0])
                by_fold = np.array([inputs @ own[:-1] + own[-1] for own in weights])
            scores.append(by_fold.mean(axis=0) if folds is None else by_fold[folds, np.arange(len(folds))])
        return np.stack(scores, axis=-1)

    def _joined(self, inputs: csr_matrix, notes: int) -> np.ndarray:
        return expit(inputs @ self.join[:-1] + self.join[-1]).reshape(notes, -1)

    def save(self, folder: Path) -> None:
        encoder = self.encoder and {"name": self.encoder.name, "identity": self.encoder.identity}
        (folder / "fusion.json").write_text(json.dumps({"members": list(self.members), "encoder": encoder}))
        terms = {f"{name}.{part}": own for name, each in self.terms.items() for part, own in vars(each).items()}
        save_file({"centre": self.centre, "join": self.join, **terms, **self.members}, folder / "fusion.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        described, arrays = json.loads((folder / "fusion.json").read_text()), load_arrays(folder / "fusion.safetensors")
        encoder = Encoder(described["encoder"]["name"]) if described["encoder"] else None
        if encoder and encoder.identity != described["encoder"]["identity"]:
            raise Refusal(f"The encoder {encoder.name} has changed since {folder.name} was trained. Train it again.")
        terms = {name: TfIdf(arrays[f"{name}.buckets"], arrays[f"{name}.idf"]) for name in TOKENIZERS}
        return cls(
            terms,
            arrays["centre"],
            {name: arrays[name] for name in map(current_name, described["members"])},
            arrays["join"],
            encoder,
        )


def _folds(patients: np.ndarray) -> np.ndarray:
    return hashes(patients, seed=1) % FOLDS


def _fit_member(name: str, feature_sets: FeatureSets, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    kept = [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    if name == _SENTENCES:
        return np.array([fit_sentences(feature_sets.sentences.take(notes), labels[notes]) for notes in kept])
    feature_set, settings = _SVMS[name]
    inputs, learner = feature_sets.of_notes(feature_set), LinearSVC(**settings, random_state=0)

    def fit(own: csr_matrix, labels: np.ndarray) -> np.ndarray:
        if feature_set != "bigrams":
            return np.column_stack([fit_linear(learner, own, label) for label in labels.T])
        ratios = naive_bayes_ratios(own, labels).T
        lines = (fit_linear(learner, own @ diags(ratio), label) for ratio, label in zip(ratios, labels.T, strict=True))
        return np.column_stack(
            [line * np.append(ratio, np.float32(1)) for line, ratio in zip(lines, ratios, strict=True)]
        )

    return np.ascontiguousarray([fit(inputs[notes], labels[notes]) for notes in kept])


def _join_inputs(scores: np.ndarray) -> csr_matrix:
    """The stacker's inputs for each note and label: its scores, their gap to the note's best label, and the label."""
    notes, labels, members = scores.shape
    levelled = scores * np.append(0.25, np.ones(members - 1))  # log-odds are about four times the scale of SVM margins
    mean = levelled.mean(axis=-1)
    dense = np.dstack([levelled, mean - mean.max(axis=1, keepdims=True), mean**2]).reshape(notes * labels, -1)
    return hstack([csr_matrix(dense), kron(np.ones((notes, 1)), identity(labels))], "csr")


def _choose_encoder(context: ClassifierContext, notes: Corpus) -> Encoder | None:
    """The first encoder that fits the time budget. That is estimated, not timed, so a busy machine chooses the same."""
    tokens = sum(map(len, notes.texts)) / _CHARACTERS_PER_TOKEN
    for name in context.frozen_encoders:
        try:
            encoder = Encoder(name)
        except Refusal as refusal:
            context.remark(f"does without one encoder. {refusal}")
            continue
        seconds = tokens * encoder.operations_a_token / _OPERATIONS_PER_SECOND[encoder.hardware.device]
        if seconds < _ENCODING_SHARE * context.budget:
            return encoder
        context.remark(f"does without the encoder {name}: it would take about {seconds / 60:,.0f} minutes.")
    return None


def _encoding(encoder: Encoder | None, context: ClassifierContext) -> Encode | None:
    def encode(sentences: Sequence[str]) -> np.ndarray:
        assert encoder is not None
        blocks = []
        for start in range(0, len(sentences), _SENTENCES_PER_BATCH):
            context.say(f"  encoded {start:,} of {len(sentences):,} sentences")
            blocks.append(encoder.encode(sentences[start : start + _SENTENCES_PER_BATCH]))
        return np.concatenate(blocks)

    return encode if encoder else None
