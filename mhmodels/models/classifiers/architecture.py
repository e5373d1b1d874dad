"""A text network assembled from the shared layers."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from mhmodels.models.classifiers import layers
from mhmodels.models.classifiers.vocabulary import PADDING

_FILTERS, _DENSE, _WORD_DROPOUT = 250, 128, 0.5


@dataclass(frozen=True)
class Architecture:
    kernels: Sequence[int] = ()  # none for no convolution
    directions: int = 0  # of the LSTM
    hidden: int = 128
    has_heads: bool = False
    pooling: str = "maximum"
    has_dense: bool = True
    dropout: float = 0.5
    embedding: int = 400
    l2: float = 0.0


class TextNetwork(nn.Module):
    def __init__(self, architecture: Architecture, words: int, labels: int) -> None:
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(words, architecture.embedding, PADDING), nn.Dropout(_WORD_DROPOUT)
        self.stages, size = nn.ModuleList(), architecture.embedding
        if architecture.kernels:
            self.stages.append(convolution := layers.Convolution(size, _FILTERS, architecture.kernels))
            size = convolution.size
        if architecture.directions:
            self.stages.append(recurrence := layers.Recurrence(size, architecture.hidden, architecture.directions))
            size = recurrence.size
        if architecture.has_heads:
            self.stages.append(layers.SelfAttention(size))
        poolings = {"maximum": layers.Maximum, "last": layers.Last, "attention": lambda: layers.SoftAttention(size)}
        self.pooling: nn.Module = poolings[architecture.pooling]()  # type: ignore[operator]
        self.dense = nn.Sequential(nn.Linear(size, _DENSE), nn.ReLU()) if architecture.has_dense else nn.Identity()
        self.last_dropout = nn.Dropout(architecture.dropout)
        self.output = nn.Linear(_DENSE if architecture.has_dense else size, labels)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.from_embeddings(self.dropout(self.embedding(tokens)), mask)

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        """Each label's log-odds."""
        for stage in self.stages:
            states, mask = stage(states, mask)
        log_odds: Tensor = self.output(self.last_dropout(self.dense(self.pooling(states, mask))))
        return log_odds
