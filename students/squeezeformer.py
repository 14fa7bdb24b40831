"""A Squeezeformer block (Kim et al., 2022) over keystroke channels, added to a transformer's view of the text."""

from typing import Any

import torch
from torch import Tensor, nn

from students.transformer import ChunkBatch, TransformerEncoder

KERNEL, HEADS = 15, 4


class _Residual(nn.Module):
    """A learnt scale and shift before the part, and the layer norm after the sum."""

    def __init__(self, size: int, part: nn.Module) -> None:
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.ones(size)), nn.Parameter(torch.zeros(size))
        self.part, self.norm = part, nn.LayerNorm(size)

    def forward(self, states: Tensor) -> Tensor:  # (B, T, H)
        return self.norm(states + self.part(states * self.scale + self.shift))


class _Attention(nn.Module):
    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.attention, self.dropout = nn.MultiheadAttention(size, HEADS, batch_first=True), nn.Dropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        return self.dropout(self.attention(states, states, states, need_weights=False)[0])


class _Convolution(nn.Module):
    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(size, 2 * size, 1),
            nn.SiLU(),
            nn.Conv1d(2 * size, 2 * size, KERNEL, padding="same", groups=2 * size),
            nn.GroupNorm(1, 2 * size),  # where the original has batch norm, so that no writer affects another
            nn.SiLU(),
            nn.Conv1d(2 * size, size, 1),
            nn.Dropout(dropout),
        )

    def forward(self, states: Tensor) -> Tensor:
        return self.layers(states.mT).mT


def _feed_forward(size: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.Linear(size, 4 * size), nn.SiLU(), nn.Dropout(dropout), nn.Linear(4 * size, size))


class KeystrokeEncoder(TransformerEncoder):
    def __init__(self, backbone: Any, frozen_layers: int, shape: tuple[int, int], size: int, dropout: float) -> None:
        """`shape` is the channels' (steps, channels)."""
        super().__init__(backbone, frozen_layers)
        parts = (_Attention, _feed_forward, _Convolution, _feed_forward)
        self.keys = nn.ModuleDict(
            {
                "steps": nn.Embedding(shape[0], size),
                "read": nn.Linear(shape[1], size),
                "block": nn.Sequential(*(_Residual(size, part(size, dropout)) for part in parts)),
                "write": nn.Sequential(nn.Dropout(dropout), nn.Linear(size, backbone.config.hidden_size)),
            }
        )

    def forward(self, batch: ChunkBatch) -> Tensor:
        states = self.keys["block"](self.keys["read"](batch.channels) + 0.1 * self.keys.get_parameter("steps.weight"))
        return super().forward(batch) + self.keys["write"](states.mean(dim=1))
