"""Batches notes by length, and sets up bfloat16 and CUDA graphs on a GPU."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mhmodels.models.encoder.hardware import device

DEVICE = torch.device(device())
_ROUNDED_TO = 16  # few shapes of batch, so few graphs
_JITTER = 0.1  # so that a note's batch differs from epoch to epoch

Step = Callable[[Tensor, int], None]  # takes the indices of a batch's notes, and its padded width


class Batcher:
    """Keeps all the tokenized notes on the device, and serves padded batches of them."""

    def __init__(self, notes: Sequence[Sequence[int]], padding: int = 0) -> None:
        self.lengths = np.array([len(note) for note in notes])
        tokens = np.full((len(notes), self.lengths.max()), padding, np.int32)
        for row, note in zip(tokens, notes, strict=True):
            row[: len(note)] = note
        self._tokens, self._lengths = torch.from_numpy(tokens).to(DEVICE), torch.from_numpy(self.lengths).to(DEVICE)

    def __len__(self) -> int:
        return len(self.lengths)

    def batches(self, size: int, random: np.random.Generator | None = None) -> Iterator[tuple[Tensor, int]]:
        """Yield each batch's note indices and width, shuffled if a generator is given."""
        order = self.order(random)
        numbers, starts = torch.from_numpy(order).to(DEVICE), np.arange(0, len(order), size)
        for start in random.permutation(starts) if random else starts:
            yield numbers[start : start + size], self.width(order[start : start + size])

    def order(self, random: np.random.Generator | None) -> np.ndarray:
        return np.argsort(self.lengths * (random.lognormal(0, _JITTER, len(self)) if random else 1), kind="stable")

    def width(self, notes: np.ndarray) -> int:
        return min(-(-int(self.lengths[notes].max()) // _ROUNDED_TO) * _ROUNDED_TO, self._tokens.shape[1])

    def take(self, notes: Tensor, width: int) -> tuple[Tensor, Tensor]:
        return self._tokens[:, :width][notes], torch.arange(width, device=DEVICE) < self._lengths[notes, None]


@dataclass(frozen=True)
class Precision:
    in_bfloat16: bool = DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    uses_cuda_graphs: bool = DEVICE.type == "cuda"

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(DEVICE.type, torch.bfloat16, enabled=self.in_bfloat16, cache_enabled=False)


PLAIN = Precision(in_bfloat16=False, uses_cuda_graphs=False)


class CudaGraphStep:
    """Captures a step as a CUDA graph once per shape. These networks are so small that a GPU would wait on Python."""

    def __init__(self, step: Step) -> None:
        self._step, self._stream, self._pool = step, torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self._graphs: dict[tuple[int, int], tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def __call__(self, notes: Tensor, width: int) -> None:
        if recorded := self._graphs.get((len(notes), width)):
            recorded[1].copy_(notes)
            recorded[0].replay()
            return
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):  # a real warm-up step, in which the libraries initialise
            self._step(notes, width)
        torch.cuda.current_stream().wait_stream(self._stream)
        graph, chosen = self._graphs[len(notes), width] = torch.cuda.CUDAGraph(), notes.clone()
        with torch.cuda.graph(graph, self._pool, self._stream):
            self._step(chosen, width)
