"""The paper's feed-forward network, and its training loop, on CUDA or the CPU."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from mhmodels.models.crisis.model import FitContext, Params
from mhmodels.models.encoder.hardware import device
from mhmodels.models.metrics.ranking import log_losses

DEVICE = torch.device(device())
Batches = Callable[[np.ndarray], np.ndarray]  # from row numbers to the network's input
_PATIENCE = 4
_EVALUATIONS_PER_EPOCH = 2


@dataclass(frozen=True)
class NetworkShape:
    """Layer sizes. The input is the structured features, then the note vector, then the weeks since that note."""

    structured: int
    text: int
    width: int
    layers: int
    dropout: float


@dataclass(frozen=True)
class Examples:
    batches: Batches
    labels: np.ndarray
    chosen: np.ndarray  # the row numbers to use


def _layer(inputs: int, outputs: int, dropout: float) -> nn.Module:
    linear = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(linear.weight)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(linear, nn.ReLU(), nn.Dropout(dropout))


class Perceptron(nn.Module):
    """An MLP with a branch for each kind of input, half as wide as the layers after they are concatenated."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        self.sizes = [size for size in (shape.structured, shape.text) if size]
        self.branches = nn.ModuleList(_layer(size, shape.width // 2, shape.dropout) for size in self.sizes)
        widths = [len(self.sizes) * (shape.width // 2) + bool(shape.text), *[shape.width] * shape.layers]
        self.hidden = nn.Sequential(*(_layer(inputs, outputs, shape.dropout) for inputs, outputs in pairwise(widths)))
        self.output = nn.Linear(widths[-1], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        *parts, weeks_since_note = inputs.split([*self.sizes, inputs.shape[1] - sum(self.sizes)], dim=1)
        joined = [branch(part) for branch, part in zip(self.branches, parts, strict=True)]
        log_odds: Tensor = self.output(self.hidden(torch.cat([*joined, weeks_since_note], dim=1)))
        return log_odds.squeeze(1)


def predict(network: nn.Module, batches: Batches, chosen: np.ndarray) -> np.ndarray:
    network.eval()
    with torch.inference_mode():
        blocks = np.array_split(chosen, len(chosen) // 4096 + 1)
        return (
            torch.cat([network(torch.from_numpy(batches(block)).to(DEVICE)) for block in blocks]).double().cpu().numpy()
        )


def fit_perceptron(
    shape: NetworkShape, train: Examples, early_stopping: Examples, context: FitContext, params: Params
) -> Perceptron:
    """Train with a moving average of the weights, and return the average that did best on the early-stopping set."""
    torch.manual_seed(context.seed)
    random, labels = np.random.default_rng(context.seed), torch.tensor(train.labels, dtype=torch.float32)
    network = Perceptron(shape).to(DEVICE)
    nn.init.constant_(network.output.bias, float(labels[train.chosen].mean().logit()))
    optimiser = torch.optim.AdamW(
        network.parameters(), params["learning_rate"], weight_decay=params["weight_decay"], fused=True
    )
    steps = math.ceil(len(train.chosen) / params["batch_size"])
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 2 / (steps + 2)))
    half_epochs = (
        part
        for _ in range(params["epochs"])
        for part in np.array_split(random.permutation(train.chosen), _EVALUATIONS_PER_EPOCH)
    )
    best, lowest, best_evaluation = network, math.inf, 0
    for evaluation, part in enumerate(half_epochs):
        network.train()
        for batch in np.array_split(part, math.ceil(steps / _EVALUATIONS_PER_EPOCH)):
            log_odds = network(torch.from_numpy(train.batches(batch)).to(DEVICE))
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(log_odds, labels[batch].to(DEVICE)).backward()
            optimiser.step()
            average.update_parameters(network)
            if context.is_out_of_time():
                break
        margins = predict(average, early_stopping.batches, early_stopping.chosen)
        loss = float(log_losses(margins, early_stopping.labels[early_stopping.chosen]).mean())
        if loss < lowest:
            best, lowest, best_evaluation = copy.deepcopy(average.get_submodule("module")), loss, evaluation  # type: ignore[assignment]
        if evaluation - best_evaluation >= _PATIENCE or context.is_out_of_time():
            break
        context.report(evaluation, lowest)
    return best.eval()
