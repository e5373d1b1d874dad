"""The layers of the paper's networks. Each takes states and a padding mask, and padding changes no result."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

_POOL, _HEADS, _HEAD_SIZE, _CONTEXT = 4, 12, 64, 128


class Convolution(nn.Module):
    """A convolution, ReLU and max-pooling over four positions. Its input must be 0 where it is padding."""

    def __init__(self, inputs: int, filters: int, kernels: Sequence[int]) -> None:
        super().__init__()
        self.size = filters * len(kernels)
        self.filters = nn.ModuleList(nn.Conv1d(inputs, filters, kernel, padding=kernel // 2) for kernel in kernels)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        by_channel = states.transpose(1, 2).contiguous()
        found = torch.cat([filters(by_channel)[..., : mask.shape[1]] for filters in self.filters], dim=1)
        pooled = functional.max_pool1d(found * mask[:, None], _POOL, ceil_mode=True).relu()
        return pooled.transpose(1, 2), mask[:, ::_POOL]


class Recurrence(nn.Module):
    """An LSTM in one direction or both. Each note is reversed within its own length, which is quicker than packing."""

    def __init__(self, inputs: int, hidden: int, directions: int) -> None:
        super().__init__()
        self.size = hidden * directions
        self.passes = nn.ModuleList(nn.LSTM(inputs, hidden, batch_first=True) for _ in range(directions))

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(states.device.type, enabled=False):  # it would choose float16, which needs loss scaling
            states = states.float()
            read = [self.passes[0](states)[0]]
            if len(self.passes) > 1:
                read.append(_reversed(self.passes[1](_reversed(states, mask))[0], mask))
        return torch.cat(read, dim=2), mask


def _reversed(states: Tensor, mask: Tensor) -> Tensor:
    places = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)) % mask.shape[1]
    return states.gather(1, places[..., None].expand_as(states))


class SelfAttention(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.size = inputs
        self.split, self.join = nn.Linear(inputs, 3 * _HEADS * _HEAD_SIZE), nn.Linear(_HEADS * _HEAD_SIZE, inputs)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        queries, keys, values = self.split(states).unflatten(2, (3, _HEADS, _HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values, mask[:, None, None])
        return self.join(attended.transpose(1, 2).flatten(2)), mask


class SoftAttention(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.weigh = nn.Sequential(nn.Linear(inputs, _CONTEXT), nn.Tanh(), nn.Linear(_CONTEXT, 1, bias=False))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        weights: Tensor = self.weigh(states).masked_fill(~mask[..., None], -torch.inf).softmax(1)
        return (weights * states).sum(1)


class Maximum(nn.Module):
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return states.masked_fill(~mask[..., None], -torch.inf).max(1).values


class Last(nn.Module):
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return states.gather(1, (mask.sum(1) - 1)[:, None, None].expand(-1, 1, states.shape[2]))[:, 0]
