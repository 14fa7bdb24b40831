"""Several copies of a network run as one. Alone, each is far too small to fill a GPU."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.nn.attention import SDPBackend, sdpa_kernel

from students.network import Network


class Stacked(nn.Module):
    """Each trained weight gains a first dimension, for the copy. Frozen weights and buffers are shared.

    Adam works element by element, so on the sum of the copies' losses it trains each as if it were alone.
    """

    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        self.pattern = copy.deepcopy(networks[0]).requires_grad_(False)
        for module in list(self.pattern.modules()):
            for name, child in module.named_children():
                if isinstance(child, nn.LSTM):
                    setattr(module, name, _StackableLstm(child))
        self.names = [name for name, weight in networks[0].named_parameters() if weight.requires_grad]
        self.weights = nn.ParameterList(
            torch.stack([network.get_parameter(name).detach() for network in networks]) for name in self.names
        )

    def forward(self, batches: Any) -> Tensor:
        """Every tensor of `batches` has a first dimension for the copy, and so has the result."""

        def one(weights: list[Tensor], batch: Any) -> Tensor:
            return functional_call(self.pattern, dict(zip(self.names, weights, strict=True)), (batch,))

        # The fused attention kernels cannot all be mapped.
        with sdpa_kernel(SDPBackend.MATH):
            return vmap(one, randomness="different")(list(self.weights), batches)

    def weights_of(self, index: int) -> dict[str, Tensor]:
        return {name: weight[index].detach() for name, weight in zip(self.names, self.weights, strict=True)}


class _StackableLstm(nn.Module):
    """A one-layer `nn.LSTM` under the same weight names, which `vmap` cannot map by itself."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.names = [name for name, _ in lstm.named_parameters()]
        for name, weight in lstm.named_parameters():
            self.register_parameter(name, weight)

    def forward(self, inputs: Tensor) -> tuple[Tensor, None]:
        return _BlockDiagonalLstm.apply(inputs, *(getattr(self, name) for name in self.names)), None


class _BlockDiagonalLstm(torch.autograd.Function):
    """The copies side by side as one wide LSTM. A GPU multiplies the zeros faster than it launches more kernels."""

    @staticmethod
    def forward(*_arguments: Tensor) -> Tensor:
        raise RuntimeError("this LSTM runs only inside Stacked")

    @staticmethod
    def setup_context(*_arguments: Any) -> None:
        """Nothing to keep: `vmap` below is made of operations that autograd knows."""

    @staticmethod
    def vmap(_info: Any, dimensions: tuple[int, ...], *arguments: Tensor) -> tuple[Tensor, int]:
        inputs, *weights = (tensor.movedim(place, 0) for tensor, place in zip(arguments, dimensions, strict=True))
        copies, batch, steps, _ = inputs.shape
        own = torch.eye(copies, device=inputs.device)[:, None, :, None]

        def widened(weight: Tensor) -> Tensor:
            by_gate = weight.unflatten(1, (4, -1)).transpose(0, 1)  # (4, copies, H[, inputs])
            return by_gate.flatten() if weight.ndim == 2 else (by_gate[:, :, :, None] * own).flatten(0, 2).flatten(1)

        wide = inputs.permute(1, 2, 0, 3).reshape(batch, steps, -1)
        start = wide.new_zeros(1, batch, copies * weights[1].shape[2])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")
            states = torch.lstm(wide, (start, start), list(map(widened, weights)), True, 1, 0.0, True, False, True)[0]
        return states.unflatten(2, (copies, -1)), 2
