"""The training loop of every note network, on CUDA or the CPU."""

import copy
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor, nn

from mhmodels.models.classifiers.batching import DEVICE, PLAIN, Batcher, CudaGraphStep, Precision, Step
from mhmodels.models.classifiers.classifier import ClassifierContext
from mhmodels.models.classifiers.metrics import best_threshold

MAX_EPOCHS = 30
_PATIENCE = 2  # epochs, and at least this many steps:
_PATIENCE_STEPS = 400
_WARM_UP = 0.1
_FAST_PATH_TOLERANCE = 0.2
# A dense layer's inputs are maxima, and so all positive. At the full rate Adam moves a unit's weights the same way at
# once, and within an epoch its ReLU is off for every note.
_DENSE_RATE_FACTOR = 0.1


@dataclass(frozen=True)
class TrainConfig:
    learning_rate: float
    batch_size: int
    epochs: int
    l2: float = 0.0
    is_fine_tuning: bool = False  # the rate then warms up and decays, and gradients are clipped
    stops_early: bool = True
    precision: Precision = field(default_factory=Precision)

    @classmethod
    def scaled(cls, notes: int, learning_rate: float, batch_size: int, epochs: int, min_steps: int) -> TrainConfig:
        """Scale the batch size and epochs to the corpus. The paper's would give a small one too few steps."""
        batch_size = min(batch_size, max(16, notes // 100))
        enough = math.ceil(min_steps / math.ceil(notes / batch_size))
        return cls(learning_rate, batch_size, min(max(epochs, enough), MAX_EPOCHS))


def initialise_to_prior(output: nn.Linear, labels: np.ndarray) -> None:
    nn.init.zeros_(output.weight)
    output.bias.data = torch.tensor((labels.sum(axis=0) + 0.5) / (len(labels) + 1)).logit().float()


def predict(network: nn.Module, batcher: Batcher, precision: Precision, batch_size: int = 64) -> np.ndarray:
    network.eval()
    with torch.inference_mode(), precision.autocast():
        found = [network(*batcher.take(notes, width)).float() for notes, width in batcher.batches(batch_size)]
    return torch.cat(found).sigmoid().cpu().numpy()[np.argsort(batcher.order(None))]


def train(
    network: nn.Module, batcher: Batcher, validation: Batcher, context: ClassifierContext, config: TrainConfig
) -> float:
    """Train the network, keep the weights of the epoch with the best validation F1, and return that F1."""
    network.to(DEVICE)
    steps = math.ceil(len(batcher) / config.batch_size)
    labels = torch.from_numpy(context.train.labels).float().to(DEVICE)
    if config.precision != PLAIN and not _matches_plain_steps(network, batcher, labels, config):
        context.remark("was trained in float32 without CUDA graphs, as this GPU's fast path gave other results.")
        config = replace(config, precision=PLAIN)
    step = _make_step(network, batcher, labels, config, steps)
    random, best, best_epoch, kept, checking = np.random.default_rng(context.seed), -1.0, 0, {}, 0.0
    for epoch in range(config.epochs):
        network.train()
        for notes, width in batcher.batches(config.batch_size, random):
            step(notes, width)
            if is_late := context.seconds_left() < checking:
                break
        started = time.monotonic()
        f1 = best_threshold(predict(network, validation, config.precision), context.validation.labels, 1)[1]
        checking = time.monotonic() - started
        context.say(f"  epoch {epoch + 1}: validation F1 {f1:.3f}")
        if f1 > best:
            best, best_epoch = f1, epoch
        if f1 == best:  # on a tie, the later epoch is the more confident
            kept = copy.deepcopy(network.state_dict())
        if is_late:
            context.remark(f"was cut short by --minutes, in epoch {epoch + 1} of {config.epochs}.")
            break
        if config.stops_early and epoch - best_epoch >= max(_PATIENCE, _PATIENCE_STEPS / steps):
            break
    network.load_state_dict(kept)
    network.zero_grad()
    network.eval()
    return best


def _matches_plain_steps(network: nn.Module, batcher: Batcher, labels: Tensor, config: TrainConfig) -> bool:
    """Whether a few steps on the first batch change its log-odds as they do in float32 with no graph."""
    (notes, width), changes = next(batcher.batches(config.batch_size)), []
    for precision in config.precision, PLAIN:
        trial = copy.deepcopy(network).eval()  # with no dropout
        for lstm in (each for each in trial.modules() if isinstance(each, nn.LSTM)):
            lstm.train().flatten_parameters()  # cuDNN gives gradients only in training
        step, before = (
            _make_step(trial, batcher, labels, replace(config, precision=precision), 10),
            trial(*batcher.take(notes, width)).detach(),
        )
        for _ in range(3):
            step(notes, width)
        changes.append(trial(*batcher.take(notes, width)).detach() - before)
    return bool((changes[0] - changes[1]).norm() <= _FAST_PATH_TOLERANCE * changes[1].norm())


def _make_step(network: nn.Module, batcher: Batcher, labels: Tensor, config: TrainConfig, steps: int) -> Step:
    uses_cuda_graphs, groups = config.precision.uses_cuda_graphs and not config.is_fine_tuning, defaultdict(list)
    for name, weights in network.named_parameters():
        decay = config.l2 * (weights.ndim > 1 and "embedding" not in name)
        groups[decay, config.learning_rate * (_DENSE_RATE_FACTOR if name.startswith("dense.") else 1)].append(weights)
    optimiser = torch.optim.Adam(
        [{"params": own, "weight_decay": decay, "lr": rate} for (decay, rate), own in groups.items()],
        fused=True,
        capturable=uses_cuda_graphs,
        decoupled_weight_decay=config.is_fine_tuning,
    )
    total = steps * config.epochs
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / (_WARM_UP * total), 1 - done / total) if config.is_fine_tuning else 1
    )

    def step(notes: Tensor, width: int) -> None:
        optimiser.zero_grad()
        with config.precision.autocast():
            log_odds = network(*batcher.take(notes, width))
        nn.functional.binary_cross_entropy_with_logits(log_odds.float(), labels[notes]).backward()
        if config.is_fine_tuning:
            nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()

    return CudaGraphStep(step) if uses_cuda_graphs else step
