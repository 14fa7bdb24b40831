"""A student: an encoder and a head."""

from typing import Any

import torch
from torch import Tensor, nn

from students.heads import Head


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, head: Head, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(dropout)
        self.head = head

    def forward(self, batch: Any) -> Tensor:
        features = self.dropout(self.encoder(batch).float())
        # A smoothed target is nearly flat: half precision cannot tell its levels apart.
        with torch.autocast(features.device.type, enabled=False):
            return self.head(features)
