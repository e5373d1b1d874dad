"""The paper's six networks, with the settings and the search of its Table 2."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from mhmodels.models.classifiers.architecture import Architecture, TextNetwork
from mhmodels.models.classifiers.batching import DEVICE, Batcher, Precision
from mhmodels.models.classifiers.classifier import Classifier, ClassifierContext, Texts
from mhmodels.models.classifiers.corpus import hashes
from mhmodels.models.classifiers.tokens import stems
from mhmodels.models.classifiers.training import TrainConfig, initialise_to_prior, predict, train
from mhmodels.models.classifiers.vocabulary import Vocabulary, most_common_words, word_vectors

_KERNELS = {"".join(map(str, sizes)): sizes for sizes in ((3,), (4,), (5,), (3, 4, 5), (2, 3, 4, 5))}


class TokenizedNotes:
    """The training and validation notes as token ids, which every network shares."""

    def __init__(self, context: ClassifierContext) -> None:
        self._context, self._notes = context, [stems(text) for text in context.train.texts]
        self._words, self._vectors = most_common_words(self._notes), dict[int, np.ndarray]()
        self.vocabulary = Vocabulary(hashes(self._words))
        self.train = self.vocabulary.numbered(self._notes)
        self.validation = self.vocabulary.numbered([stems(text) for text in context.validation.texts])

    def untrained(self, architecture: Architecture, seed: int = 0) -> tuple[Architecture, TextNetwork]:
        """Build a network with initial word vectors. A file of them sets the size of the embedding."""
        context, size = self._context, architecture.embedding
        if size not in self._vectors:
            self._vectors[size] = word_vectors(self._words, self._notes, size, context.word_vectors, context.seed)
        torch.manual_seed(seed)
        architecture = replace(architecture, embedding=self._vectors[size].shape[1])
        network = TextNetwork(architecture, len(self.vocabulary), len(context.train.names))
        network.embedding.weight.data = torch.tensor(self._vectors[size])
        initialise_to_prior(network.output, context.train.labels)
        return architecture, network

    def config(self, architecture: Architecture) -> TrainConfig:
        scaled = TrainConfig.scaled(len(self.train), learning_rate=1e-3, batch_size=100, epochs=10, min_steps=2000)
        return replace(scaled, l2=2 * architecture.l2)


@dataclass
class NetworkClassifier(Classifier):
    vocabulary: Vocabulary
    architecture: Architecture
    network: TextNetwork
    default_architecture: ClassVar[Architecture]
    paper_threshold = 0.2

    @classmethod
    def fit(cls, context: ClassifierContext) -> Self:
        tokenized = context.shared[TokenizedNotes] = context.shared.get(TokenizedNotes) or TokenizedNotes(context)
        batchers, best = (Batcher(tokenized.train), Batcher(tokenized.validation)), dict[float, Self]()

        def attempt(asked: Architecture) -> float:
            architecture, network = tokenized.untrained(asked, context.seed)
            f1 = train(network, *batchers, context, tokenized.config(architecture))
            if f1 > max(best, default=-1):
                best.clear()
                best[f1] = cls(tokenized.vocabulary, architecture, network)
            return f1

        attempt(cls.default_architecture)
        if context.trials > 1 and context.seconds_left() > 0:
            import optuna

            optuna.logging.set_verbosity(optuna.logging.ERROR)
            sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=context.seed)
            optuna.create_study(direction="maximize", sampler=sampler).optimize(
                lambda trial: attempt(cls._suggested(trial)), context.trials - 1, min(context.seconds_left(), 1e9)
            )
        return best.popitem()[1]

    @classmethod
    def _suggested(cls, trial: Any) -> Architecture:
        choose, default_architecture = trial.suggest_categorical, cls.default_architecture
        return replace(
            default_architecture,
            embedding=choose("embedding", [200, 400]),
            dropout=choose("dropout", [0.5, 0.6, 0.7, 0.8]),
            hidden=choose("hidden", [64, 128, 256]) if default_architecture.directions else default_architecture.hidden,
            kernels=_KERNELS[choose("kernels", list(_KERNELS))] if default_architecture.kernels else (),
        )

    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        return predict(self.network, Batcher(self.vocabulary.numbered([stems(text) for text in texts])), Precision())

    def save(self, folder: Path) -> None:
        (folder / "design.json").write_text(json.dumps(asdict(self.architecture)))
        weights = {name: own.cpu().clone() for name, own in self.network.state_dict().items()}
        save_file({"vocabulary": torch.tensor(self.vocabulary.hashes), **weights}, folder / "network.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        architecture, weights = (
            Architecture(**json.loads((folder / "design.json").read_text())),
            load_file(folder / "network.safetensors"),
        )
        vocabulary = Vocabulary(weights.pop("vocabulary").numpy())
        network = TextNetwork(architecture, len(vocabulary), len(weights["output.bias"]))
        network.load_state_dict(weights)
        return cls(vocabulary, architecture, network.to(DEVICE).eval())


class Cnn(NetworkClassifier):
    default_architecture = Architecture(kernels=(2, 3, 4, 5), l2=1e-4)


class Lstm(NetworkClassifier):
    default_architecture = Architecture(directions=1, pooling="last", has_dense=False)


class BiLstm(NetworkClassifier):
    default_architecture = Architecture(directions=2, l2=1e-4)


class CnnBiLstm(NetworkClassifier):
    default_architecture = Architecture(kernels=(3,), directions=2, dropout=0.7)


class CbAtn(NetworkClassifier):
    default_architecture = Architecture(kernels=(3,), directions=2, pooling="attention", dropout=0.7)


class CbMh(NetworkClassifier):
    default_architecture = Architecture(kernels=(3,), directions=2, has_heads=True, has_dense=False, dropout=0.7)
