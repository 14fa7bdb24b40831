"""TabM (Gorishniy et al., 2025) as a student's encoder: one network that is an ensemble of many."""

from typing import NamedTuple

from torch import Tensor, nn

from students.heads import RegressionHead


class FeatureBatch(NamedTuple):
    features: Tensor  # (B, F)
    lengths: Tensor  # (B,)


class TabularEncoder(nn.Module):
    def __init__(self, features: int, members: int, width: int, layers: int, dropout: float) -> None:
        from tabm import TabM

        super().__init__()
        self.tabm = TabM.make(
            n_num_features=features, d_out=None, k=members, d_block=width, n_blocks=layers, dropout=dropout
        )

    def forward(self, batch: FeatureBatch) -> Tensor:
        return self.tabm(batch.features).transpose(0, 1)  # (members, B, H)


class EnsembleHead(RegressionHead):
    """Each member learns on its own, and their outputs are averaged."""

    def forward(self, features: Tensor) -> Tensor:  # (members, B, H) -> (B, members)
        return super().forward(features.flatten(0, 1)).view(features.shape[:2]).T

    def loss(self, outputs: Tensor, levels: Tensor) -> Tensor:
        return super().loss(outputs, levels[:, None].expand_as(outputs))

    def position(self, outputs: Tensor) -> Tensor:
        return super().position(outputs.mean(dim=1))
