"""Integrated Gradients: how much each word of a note adds to a network's log-odds for a label."""

from dataclasses import dataclass

import numpy as np
import torch
from captum.attr import IntegratedGradients

from mhmodels.models.classifiers.batching import DEVICE
from mhmodels.models.classifiers.networks import NetworkClassifier
from mhmodels.models.classifiers.tokens import Token, placed_stems
from mhmodels.models.classifiers.vocabulary import MAX_NOTE_LENGTH

TOLERANCE = 0.05  # of the change in log-odds, or of 1 if that is less
_STEPS = (100, 400, 1600)


@dataclass(frozen=True)
class Attribution:
    tokens: list[Token]
    attributions: np.ndarray
    gap: float  # the completeness error against a baseline of zero vectors, on TOLERANCE's scale

    @property
    def is_complete(self) -> bool:
        return self.gap <= TOLERANCE


def attribute(model: NetworkClassifier, text: str, label: int) -> Attribution:
    """Attribute a label's log-odds to a note's words, with more steps until the attributions add up."""
    network, tokens = model.network.eval(), list(placed_stems(text))[-MAX_NOTE_LENGTH:]
    numbers = torch.tensor(model.vocabulary.numbered([[token.stem for token in tokens]]), device=DEVICE)
    embedded, mask = network.embedding(numbers).detach(), torch.ones_like(numbers, dtype=torch.bool)
    method = IntegratedGradients(network.from_embeddings)
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN gives no LSTM gradients outside training
        for steps in _STEPS:
            attributions, error = method.attribute(
                embedded,
                target=label,
                additional_forward_args=(mask,),
                n_steps=steps,
                internal_batch_size=50,
                return_convergence_delta=True,
            )
            gap = abs(error.item()) / max(1, abs(attributions.sum().item() - error.item()))
            if gap <= TOLERANCE:
                break
    return Attribution(tokens, attributions.sum(2)[0, : len(tokens)].detach().cpu().numpy(), gap)
