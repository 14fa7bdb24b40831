"""A student: an encoder, the essay's length and a head."""

from typing import Protocol

import torch
from torch import Tensor, nn

from students.heads import Head


class Batch(Protocol):
    @property
    def lengths(self) -> Tensor:
        """How much text each essay has."""


class LengthEmbedding(nn.Module):
    """A learnt vector, times the standardised square root of an essay's length.

    Pooling hides length, and a few hundred steps are too few to learn to count. Given length, a student
    fits a smooth trend through the teacher's labels, which is where it gains on the teacher.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, strength: float) -> None:
        super().__init__()
        self.vector = nn.Parameter(strength * torch.randn(features), requires_grad=strength > 0)
        self.register_buffer("centre", torch.tensor(0.0))
        self.register_buffer("spread", torch.tensor(1.0))

    def standardise_to(self, lengths: Tensor) -> None:
        roots = lengths.sqrt()
        self.centre.copy_(roots.mean())
        self.spread.copy_(roots.std().clamp(min=1))

    def forward(self, lengths: Tensor) -> Tensor:  # (B,) -> (B, H)
        return ((lengths.sqrt() - self.centre) / self.spread)[:, None] * self.vector


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, length: LengthEmbedding, head: Head, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.length = length
        self.dropout = nn.Dropout(dropout)
        self.head = head

    def forward(self, batch: Batch) -> Tensor:
        features = self.dropout(self.encoder(batch).float() + self.length(batch.lengths))
        # A smoothed target is nearly flat: half precision cannot tell its levels apart.
        with torch.autocast(features.device.type, enabled=False):
            return self.head(features)
