"""The one loop that trains every network, on CUDA or the CPU."""

import copy
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from mhmodels.models.classifiers.classifier import Course
from mhmodels.models.classifiers.feeding import DEVICE, Feed, Pace, Replayed, Step
from mhmodels.models.classifiers.measures import best_threshold

MOST_EPOCHS = 30
_PATIENCE = 2  # epochs, and at least this many steps:
_PATIENT_STEPS = 400
_WARM_UP = 0.1
# A dense layer's inputs are maxima, and so all positive. At the full rate Adam moves a unit's weights the same way at
# once, and within an epoch its ReLU is off for every note.
_DENSE_PACE = 0.1


@dataclass(frozen=True)
class Regime:
    learning_rate: float
    batch_size: int
    epochs: int
    l2: float = 0.0
    is_fine_tuning: bool = False  # the rate then warms up and decays, and gradients are clipped
    stops_early: bool = True
    pace: Pace = field(default_factory=Pace)

    @classmethod
    def scaled(cls, notes: int, learning_rate: float, batch_size: int, epochs: int, fewest_steps: int) -> Regime:
        """The paper's settings would give a small corpus too few steps to learn anything."""
        batch_size = min(batch_size, max(16, notes // 100))
        enough = math.ceil(fewest_steps / math.ceil(notes / batch_size))
        return cls(learning_rate, batch_size, min(max(epochs, enough), MOST_EPOCHS))


def start_at_the_prior(output: nn.Linear, labels: np.ndarray) -> None:
    nn.init.zeros_(output.weight)
    output.bias.data = torch.tensor((labels.sum(axis=0) + 0.5) / (len(labels) + 1)).logit().float()


def predict(network: nn.Module, feed: Feed, pace: Pace, batch_size: int = 64) -> np.ndarray:
    network.eval()
    with torch.inference_mode(), pace.precision():
        found = [network(*feed.take(notes, width)).float() for notes, width in feed.batches(batch_size)]
    return torch.cat(found).sigmoid().cpu().numpy()[np.argsort(feed.order(None))]


def train(network: nn.Module, feed: Feed, validation: Feed, course: Course, regime: Regime) -> float:
    """Leaves the network as it was after the epoch with the best validation F1, and returns that F1."""
    network.to(DEVICE)
    steps = math.ceil(len(feed) / regime.batch_size)
    step = _stepper(network, feed, torch.from_numpy(course.train.labels).float().to(DEVICE), regime, steps)
    random, best, best_epoch, kept, checking = np.random.default_rng(course.seed), -1.0, 0, {}, 0.0
    for epoch in range(regime.epochs):
        network.train()
        for notes, width in feed.batches(regime.batch_size, random):
            step(notes, width)
            if is_late := course.seconds_left() < checking:
                break
        started = time.monotonic()
        f1 = best_threshold(predict(network, validation, regime.pace), course.validation.labels, 1)[1]
        checking = time.monotonic() - started
        course.say(f"  epoch {epoch + 1}: validation F1 {f1:.3f}")
        if f1 > best:
            best, best_epoch = f1, epoch
        if f1 == best:  # of equals, the last is the surest
            kept = copy.deepcopy(network.state_dict())
        if is_late:
            course.remark(f"was cut short by --minutes, in epoch {epoch + 1} of {regime.epochs}.")
            break
        if regime.stops_early and epoch - best_epoch >= max(_PATIENCE, _PATIENT_STEPS / steps):
            break
    network.load_state_dict(kept)
    network.zero_grad()
    network.eval()
    return best


def _stepper(network: nn.Module, feed: Feed, labels: Tensor, regime: Regime, steps: int) -> Step:
    replays, groups = regime.pace.replays and not regime.is_fine_tuning, defaultdict(list)
    for name, weights in network.named_parameters():
        decay = regime.l2 * (weights.ndim > 1 and "embedding" not in name)
        groups[decay, regime.learning_rate * (_DENSE_PACE if name.startswith("dense.") else 1)].append(weights)
    optimiser = torch.optim.Adam(
        [{"params": own, "weight_decay": decay, "lr": rate} for (decay, rate), own in groups.items()],
        fused=True,
        capturable=replays,
        decoupled_weight_decay=regime.is_fine_tuning,
    )
    total = steps * regime.epochs
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / (_WARM_UP * total), 1 - done / total) if regime.is_fine_tuning else 1
    )

    def step(notes: Tensor, width: int) -> None:
        optimiser.zero_grad()
        with regime.pace.precision():
            log_odds = network(*feed.take(notes, width))
        nn.functional.binary_cross_entropy_with_logits(log_odds.float(), labels[notes]).backward()
        if regime.is_fine_tuning:
            nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()

    return Replayed(step) if replays else step
