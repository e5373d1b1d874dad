"""The paper's BERT: an encoder with a new last layer, fine-tuned whole."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mhmodels.core import Refusal
from mhmodels.models.classifiers.batching import DEVICE, Batcher, Precision
from mhmodels.models.classifiers.classifier import Classifier, ClassifierContext, Texts
from mhmodels.models.classifiers.training import TrainConfig, initialise_to_prior, predict, train
from mhmodels.models.encoder import files
from mhmodels.models.encoder.loading import load_model, load_tokenizer, quietly, window_of

_RATE_TIMES_WIDTH = 5e-5 * 768  # BERT base's rate. A narrower encoder needs a higher one


class _BertWithHead(nn.Module):
    def __init__(self, encoder: Any, labels: int) -> None:
        super().__init__()
        self.encoder, self.dropout, self.output = (
            encoder,
            nn.Dropout(0.1),
            nn.Linear(encoder.config.hidden_size, labels),
        )

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        first = self.encoder(input_ids=tokens.long(), attention_mask=mask.long())[0][:, 0]
        log_odds: Tensor = self.output(self.dropout(first))
        return log_odds


@dataclass
class Bert(Classifier):
    tokenizer: Any
    network: _BertWithHead
    paper_threshold = 0.2

    @classmethod
    def fit(cls, context: ClassifierContext) -> Self:
        torch.manual_seed(context.seed)
        model = cls._open(context.encoder, files.fetch(context.encoder), len(context.train.names))
        initialise_to_prior(model.network.output, context.train.labels)
        model.network.to(DEVICE)
        # Inference covers the validation notes at least twice, and about as many test notes.
        inference = 3.5 * len(context.validation) * model._seconds_a_note(context.train.texts[:16])
        if inference > max(context.seconds_left(), 60):
            raise Refusal(
                f"Only reading the notes would take {context.encoder} about {inference / 60:,.0f} minutes here. "
                "Use a GPU, more --minutes, or a smaller MHMODELS_ENCODER."
            )
        rate = _RATE_TIMES_WIDTH / model.network.output.in_features
        config = TrainConfig.scaled(len(context.train), rate, batch_size=32, epochs=3, min_steps=1000)
        batchers = model._batcher(context.train.texts), model._batcher(context.validation.texts)
        sooner = replace(context, deadline=context.deadline - min(inference, context.seconds_left() / 2))
        train(model.network, *batchers, sooner, replace(config, l2=0.01, is_fine_tuning=True, stops_early=False))
        return model

    def probabilities(self, texts: Texts, patients: np.ndarray | None = None) -> np.ndarray:
        return predict(self.network, self._batcher(texts), Precision(), batch_size=16)

    def save(self, folder: Path) -> None:
        with quietly():
            self.network.encoder.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        save_file(self.network.output.state_dict(), folder / "output.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        output = load_file(folder / "output.safetensors")
        model = cls._open(folder.name, folder, len(output["bias"]))
        model.network.output.load_state_dict(output)
        model.network.to(DEVICE)
        return model

    @classmethod
    def _open(cls, name: str, folder: Path, labels: int) -> Self:
        return cls(load_tokenizer(name, folder), _BertWithHead(load_model(name, folder, "cpu", torch.float32), labels))

    def _batcher(self, texts: Texts) -> Batcher:
        window = window_of(self.tokenizer, self.network.encoder)
        tokens = self.tokenizer(list(texts), truncation=True, max_length=window)["input_ids"]
        return Batcher(tokens, self.tokenizer.pad_token_id or 0)

    def _seconds_a_note(self, texts: Texts) -> float:
        self.probabilities(texts[:1])
        started = time.monotonic()
        self.probabilities(texts)
        return (time.monotonic() - started) / len(texts)
