"""The paper's baseline: a note has a label if it holds one of the label's words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from mhmodels.models.classifiers.classifier import Classifier, ClassifierContext, Texts
from mhmodels.models.classifiers.terms import count_terms, fit_tf_idf
from mhmodels.models.classifiers.tokens import stems

KEYWORDS = {
    "unipolar_depression": "depression",
    "anxiety": "anxiety",
    "substance_use": "alcohol cannabis cocaine heroin opioid substance",
    "ptsd_ocd_panic": "ptsd ocd panic",
    "cluster_b_personality": "borderline eupd antisocial narcissistic histrionic",
    "psychotic": "psychosis psychotic schizophrenia schizoaffective",
    "bipolar": "bipolar mania manic",
}


@dataclass
class Keyword(Classifier):
    buckets: np.ndarray
    labels: np.ndarray  # whether each word is each label's

    @classmethod
    def fit(cls, context: ClassifierContext) -> Self:
        """Choose each label's words. A label outside KEYWORDS gets the word with the best F1 on the training notes."""
        counts = count_terms(context.train.texts, stems)
        terms = fit_tf_idf(counts)
        present, labels = terms.known(counts).sign(), context.train.labels
        f1 = (present.T @ labels.astype(np.float32)) / (np.asarray(present.sum(axis=0)).T + labels.sum(axis=0))
        own = [
            count_terms([KEYWORDS[name]], stems).indices if name in KEYWORDS else terms.buckets[best : best + seen]
            for name, best, seen in zip(context.train.names, f1.argmax(axis=0), labels.max(axis=0), strict=True)
        ]
        return cls(np.concatenate(own), np.repeat(np.eye(len(own), dtype=np.float32), list(map(len, own)), axis=0))

    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        return np.sign(count_terms(texts, stems)[:, self.buckets] @ self.labels)

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / "keyword.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_file(folder / "keyword.safetensors"))
