"""Attention over padded sequences."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class AttentionPooling(nn.Module):
    """The states averaged with weights softmax(v . tanh(A h + b))."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(size, size), nn.Tanh(), nn.Linear(size, 1, bias=False))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # (B, T, H), (B, T)
        weights = self.score(states).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
        return (weights * states).sum(dim=1)  # (B, H)


class SelfAttention(nn.Module):
    """One head of scaled dot-product attention, added to its input."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project = nn.Linear(size, 3 * size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # (B, T, H), (B, T)
        query, key, value = self.project(states)[:, None].chunk(3, dim=-1)  # each (B, 1, T, H)
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return states + attended[:, 0]
