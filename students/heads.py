"""Heads turn an essay's features into a level of the scale. Each owns its loss and its decoding."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


class Head(nn.Module, ABC):
    @abstractmethod
    def loss(self, outputs: Tensor, levels: Tensor) -> Tensor: ...

    @abstractmethod
    def decode(self, outputs: Tensor) -> Tensor: ...

    def position(self, outputs: Tensor) -> Tensor:
        """The level before rounding."""
        return self.decode(outputs).float()


class HeadSettings(ABC):
    """A head's settings, as a frozen dataclass."""

    @abstractmethod
    def build(self, features: int, n_levels: int) -> Head: ...


def unimodal_log_targets(levels: Tensor, n_levels: int, tau: float) -> Tensor:
    """log q, (B, K), where q(k) is proportional to exp(-|k - level| / tau)."""
    distance = (torch.arange(n_levels, device=levels.device) - levels[:, None]).abs()
    return (-distance / tau).log_softmax(dim=1)


class DistributionHead(Head):
    """Gives log probabilities of the levels. With a `tau` the target is smoothed over them, and with None one-hot."""

    def __init__(self, tau: float | None) -> None:
        super().__init__()
        self.tau = tau
        # A smoothed target's logits are of order 1 / tau. Dividing by it keeps the linear layer's outputs near 1,
        # well clear of the optimiser's noise.
        self.temperature = tau or 1.0

    def loss(self, outputs: Tensor, levels: Tensor) -> Tensor:
        """KL(student || target), the reverse of the usual direction. For a one-hot target that is infinite."""
        if self.tau is None:
            return (
                -(outputs * (torch.arange(outputs.shape[1], device=levels.device) == levels[:, None])).sum(dim=1).mean()
            )
        log_targets = unimodal_log_targets(levels, outputs.shape[1], self.tau)
        return (outputs.exp() * (outputs - log_targets)).sum(dim=1).mean()

    def decode(self, outputs: Tensor) -> Tensor:
        return outputs.argmax(dim=1)

    def position(self, outputs: Tensor) -> Tensor:
        """The peak of a parabola through the likeliest level and its neighbours."""
        peak, level = outputs.max(dim=1, keepdim=True)
        drops = functional.pad(peak - outputs, (1, 1), value=1 / self.temperature)
        below, above = drops.gather(1, level), drops.gather(1, level + 2)
        return (level + (below - above) / (2 * (below + above)).clamp(min=1e-12))[:, 0]


class OrdinalHead(DistributionHead):
    """A Conway-Maxwell binomial: the softmax over k of nu log C(K-1, k) + k z."""

    levels: Tensor
    log_binomials: Tensor

    def __init__(self, features: int, n_levels: int, tau: float | None) -> None:
        super().__init__(tau)
        self.linear = _zero_linear(features, 2)
        k = torch.arange(n_levels, dtype=torch.float32)
        log_binomials = (k[-1] + 1).lgamma() - (k + 1).lgamma() - (k[-1] - k + 1).lgamma()
        self.register_buffer("levels", k, persistent=False)
        self.register_buffer("log_binomials", log_binomials, persistent=False)

    def forward(self, features: Tensor) -> Tensor:  # (B, H) -> (B, K)
        raw_nu, raw_z = self.linear(features).split(1, dim=1)
        # A negative nu would make the distribution U-shaped.
        nu, z = functional.softplus(raw_nu) / self.temperature, raw_z / self.temperature
        return (nu * self.log_binomials + z * self.levels).log_softmax(dim=1)


class SoftmaxHead(DistributionHead):
    """One logit for each level, with no order among them."""

    def __init__(self, features: int, n_levels: int, tau: float | None) -> None:
        super().__init__(tau)
        self.linear = _zero_linear(features, n_levels)

    def forward(self, features: Tensor) -> Tensor:  # (B, H) -> (B, K)
        return (self.linear(features) / self.temperature).log_softmax(dim=1)


class RegressionHead(Head):
    """One sigmoid unit, trained on levels rescaled to [0, 1]."""

    def __init__(self, features: int, n_levels: int) -> None:
        super().__init__()
        self.top = n_levels - 1
        self.linear = _zero_linear(features, 1)

    def forward(self, features: Tensor) -> Tensor:  # (B, H) -> (B,)
        return self.linear(features)[:, 0].sigmoid()

    def loss(self, outputs: Tensor, levels: Tensor) -> Tensor:
        return functional.mse_loss(outputs, levels / self.top)

    def decode(self, outputs: Tensor) -> Tensor:
        return self.position(outputs).round().long()

    def position(self, outputs: Tensor) -> Tensor:
        return outputs * self.top


@dataclass(frozen=True)
class _Smoothing(HeadSettings):
    tau: float | None

    def __post_init__(self) -> None:
        if self.tau is not None and self.tau <= 0:
            raise ValueError("tau must be positive, or null for no smoothing")


class Ordinal(_Smoothing):
    def build(self, features: int, n_levels: int) -> Head:
        return OrdinalHead(features, n_levels, self.tau)


class Softmax(_Smoothing):
    def build(self, features: int, n_levels: int) -> Head:
        return SoftmaxHead(features, n_levels, self.tau)


@dataclass(frozen=True)
class Regression(HeadSettings):
    def build(self, features: int, n_levels: int) -> Head:
        return RegressionHead(features, n_levels)


def _zero_linear(inputs: int, outputs: int) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear
