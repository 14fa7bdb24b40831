"""Any Hugging Face encoder over chunked essays, whose lower layers can be frozen and skipped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

FLOAT32_ONLY = ("deberta", "xlnet")  # these families fail in half precision


class Block(NamedTuple):
    """Chunks padded to one length."""

    ids: Tensor  # (chunks, tokens)
    mask: Tensor  # (chunks, tokens)
    owners: Tensor  # (chunks,) the essay of each; rows past the last owner are filler
    lower: Tensor | None = None  # (chunks, tokens, H) the frozen layers' output, if already known


class ChunkBatch(NamedTuple):
    blocks: Iterable[Block]
    lengths: Tensor  # (essays,)
    channels: Tensor | None = None  # (essays, steps, channels) of keystrokes


class _Stop(Exception):
    """Ends a forward pass once the wanted layer has run."""


class TransformerEncoder(nn.Module):
    """The mean of an essay's token states, over all of its chunks."""

    def __init__(self, backbone: Any, frozen_layers: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.frozen = list(layers_of(backbone, frozen_layers)[:frozen_layers]) if frozen_layers else []
        if self.frozen:
            backbone.requires_grad_(False)
            layers_of(backbone, frozen_layers)[frozen_layers:].requires_grad_(True)
            token = torch.zeros(1, 2, dtype=torch.long, device=backbone.device)
            # Some families' layers return the states, and others a tuple that starts with them.
            probe = self._last_frozen_output(token, torch.ones_like(token))
            self._extra_outputs = (None,) * (len(probe) - 1) if isinstance(probe, tuple) else None

    def forward(self, batch: ChunkBatch) -> Tensor:
        totals = token_totals(batch.blocks, len(batch.lengths), self._states)
        return totals[:, :-1] / totals[:, -1:]  # (essays, H)

    def lower(self, block: Block) -> Tensor:
        """The frozen layers' output, to be passed back as `Block.lower`."""
        output = self._last_frozen_output(block.ids, block.mask)
        return output[0] if isinstance(output, tuple) else output

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.frozen:  # no dropout below the trained layers, or their input could not be reused
            self.backbone.eval()
            layers_of(self.backbone, len(self.frozen))[len(self.frozen) :].train(mode)
        return self

    def _states(self, block: Block) -> Tensor:
        with self._skipping_frozen_layers(block.lower):
            return run_backbone(self.backbone, block.ids, block.mask).last_hidden_state

    @torch.no_grad()
    def _last_frozen_output(self, ids: Tensor, mask: Tensor) -> Any:
        outputs = []

        def keep(_layer: nn.Module, _inputs: Any, output: Any) -> None:
            outputs.append(output)
            raise _Stop

        with self.frozen[-1].register_forward_hook(keep), suppress(_Stop):
            run_backbone(self.backbone, ids, mask)
        return outputs[0]

    @contextmanager
    def _skipping_frozen_layers(self, lower: Tensor | None) -> Iterator[None]:
        """The model's own forward pass still runs, since each family prepares masks and positions its way."""
        skipped = self.frozen if lower is not None else []
        for layer in skipped:
            output = lower if self._extra_outputs is None else (lower, *self._extra_outputs)
            layer.forward = lambda *_args, output=output, **_kwargs: output
        try:
            yield
        finally:
            for layer in skipped:
                del layer.forward


def run_backbone(backbone: Any, ids: Tensor, mask: Tensor) -> Any:
    needs_float32 = backbone.config.model_type in FLOAT32_ONLY
    with torch.autocast(ids.device.type, enabled=False) if needs_float32 else nullcontext():
        return backbone(input_ids=ids, attention_mask=mask)


def token_totals(blocks: Iterable[Block], essays: int, states_of: Callable[[Block], Tensor]) -> Tensor:
    """(essays, H + 1) in float32: the sum of `states_of(block)` over each essay's tokens, then their number."""
    sums, owners = [], []
    for block in blocks:
        states = functional.pad(states_of(block).float(), (0, 1), value=1)
        sums.append((states * block.mask[..., None]).sum(dim=1)[: len(block.owners)])
        owners.append(block.owners)
    chunks = torch.cat(sums)
    # Unlike index_add, this accumulates in a fixed order on CUDA too.
    return chunks.new_zeros(essays, chunks.shape[1]).index_put((torch.cat(owners),), chunks, accumulate=True)


def layers_of(backbone: Any, wanted: int) -> nn.ModuleList:
    depth = backbone.config.num_hidden_layers
    if wanted > depth:
        raise ValueError(f"it has {depth} layers, fewer than the {wanted} asked for")
    for module in backbone.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise ValueError("its layers are shared or nested, so it can only be used whole")
