"""The paper's six networks, with the settings and the search of its Table 2."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from mhmodels.models.classifiers.assembly import Assembly, Design
from mhmodels.models.classifiers.classifier import Classifier, Course, Texts
from mhmodels.models.classifiers.corpus import hashes
from mhmodels.models.classifiers.feeding import DEVICE, Feed, Pace
from mhmodels.models.classifiers.tokens import stems
from mhmodels.models.classifiers.training import Regime, predict, start_at_the_prior, train
from mhmodels.models.classifiers.vocabulary import Vocabulary, commonest, word_vectors

_KERNELS = {"".join(map(str, sizes)): sizes for sizes in ((3,), (4,), (5,), (3, 4, 5), (2, 3, 4, 5))}


class Prepared:
    """A course's notes as numbers, which every network shares."""

    def __init__(self, course: Course) -> None:
        self._course, self._notes = course, [stems(text) for text in course.train.texts]
        self._words, self._vectors = commonest(self._notes), dict[int, np.ndarray]()
        self.vocabulary = Vocabulary(hashes(self._words))
        self.train = self.vocabulary.numbered(self._notes)
        self.validation = self.vocabulary.numbered([stems(text) for text in course.validation.texts])

    def untrained(self, design: Design, seed: int = 0) -> tuple[Design, Assembly]:
        """A file of word vectors sets the size of the embedding."""
        course, size = self._course, design.embedding
        if size not in self._vectors:
            self._vectors[size] = word_vectors(self._words, self._notes, size, course.word_vectors, course.seed)
        torch.manual_seed(seed)
        design = replace(design, embedding=self._vectors[size].shape[1])
        network = Assembly(design, len(self.vocabulary), len(course.train.names))
        network.embedding.weight.data = torch.tensor(self._vectors[size])
        start_at_the_prior(network.output, course.train.labels)
        return design, network

    def regime(self, design: Design) -> Regime:
        scaled = Regime.scaled(len(self.train), learning_rate=1e-3, batch_size=100, epochs=10, fewest_steps=2000)
        return replace(scaled, l2=2 * design.l2)


@dataclass
class Network(Classifier):
    vocabulary: Vocabulary
    design: Design
    network: Assembly
    usual: ClassVar[Design]
    paper_threshold = 0.2

    @classmethod
    def fit(cls, course: Course) -> Self:
        prepared = course.shared[Prepared] = course.shared.get(Prepared) or Prepared(course)
        feeds, best = (Feed(prepared.train), Feed(prepared.validation)), dict[float, Self]()

        def attempt(asked: Design) -> float:
            design, network = prepared.untrained(asked, course.seed)
            f1 = train(network, *feeds, course, prepared.regime(design))
            if f1 > max(best, default=-1):
                best.clear()
                best[f1] = cls(prepared.vocabulary, design, network)
            return f1

        attempt(cls.usual)
        if course.trials > 1 and course.seconds_left() > 0:
            import optuna

            optuna.logging.set_verbosity(optuna.logging.ERROR)
            sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=course.seed)
            optuna.create_study(direction="maximize", sampler=sampler).optimize(
                lambda trial: attempt(cls._suggested(trial)), course.trials - 1, min(course.seconds_left(), 1e9)
            )
        return best.popitem()[1]

    @classmethod
    def _suggested(cls, trial: Any) -> Design:
        choose, usual = trial.suggest_categorical, cls.usual
        return replace(
            usual,
            embedding=choose("embedding", [200, 400]),
            dropout=choose("dropout", [0.5, 0.6, 0.7, 0.8]),
            hidden=choose("hidden", [64, 128, 256]) if usual.directions else usual.hidden,
            kernels=_KERNELS[choose("kernels", list(_KERNELS))] if usual.kernels else (),
        )

    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        return predict(self.network, Feed(self.vocabulary.numbered([stems(text) for text in texts])), Pace())

    def save(self, folder: Path) -> None:
        (folder / "design.json").write_text(json.dumps(asdict(self.design)))
        weights = {name: own.cpu().clone() for name, own in self.network.state_dict().items()}
        save_file({"vocabulary": torch.tensor(self.vocabulary.hashes), **weights}, folder / "network.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        design, weights = (
            Design(**json.loads((folder / "design.json").read_text())),
            load_file(folder / "network.safetensors"),
        )
        vocabulary = Vocabulary(weights.pop("vocabulary").numpy())
        network = Assembly(design, len(vocabulary), len(weights["output.bias"]))
        network.load_state_dict(weights)
        return cls(vocabulary, design, network.to(DEVICE).eval())


class Cnn(Network):
    usual = Design(kernels=(2, 3, 4, 5), l2=1e-4)


class Lstm(Network):
    usual = Design(directions=1, pooling="last", has_dense=False)


class BiLstm(Network):
    usual = Design(directions=2, l2=1e-4)


class CnnBiLstm(Network):
    usual = Design(kernels=(3,), directions=2, dropout=0.7)


class CbAtn(Network):
    usual = Design(kernels=(3,), directions=2, pooling="attention", dropout=0.7)


class CbMh(Network):
    usual = Design(kernels=(3,), directions=2, has_heads=True, has_dense=False, dropout=0.7)
