"""One pass of a masked language model over text that is not masked."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from students.transformer import layers_of, run_backbone

# Past this, a token is plainly right, and being surer of it says nothing about the writer.
MARGIN_CAP = 12.0
# The last layers specialise in predicting tokens, so the states are taken a little below them.
STATES_DEPTH = 5 / 6


class MaskedNetwork(nn.Module):
    """For each token: its logit, its margin over the common tokens, whether it is text, and then its state."""

    common: Tensor
    special: Tensor

    def __init__(self, model: Any, common: Sequence[int], special: Sequence[int], dtype: torch.dtype) -> None:
        """`model` is in float32, and runs in `dtype`. The logits are summed in float32 all the same."""
        super().__init__()
        # Scoring the whole vocabulary would cost as much as all the layers together.
        self.decoder = model.get_output_embeddings()
        model.set_submodule(next(name for name, part in model.named_modules() if part is self.decoder), nn.Identity())
        self.register_buffer("common", torch.tensor(common))
        self.register_buffer("special", torch.tensor(special, dtype=torch.long))
        self.rivals = nn.Linear(self.decoder.in_features, len(common))
        self.rivals.load_state_dict({name: own[self.common] for name, own in self.decoder.state_dict().items()})

        self.model, self.dtype, self._seen = model, dtype, threading.local()
        layers = layers_of(model, 1)
        layers[round(STATES_DEPTH * len(layers)) - 1].register_forward_hook(self._keep_states)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(ids.device.type, self.dtype, enabled=self.dtype != torch.float32):
            outputs = run_backbone(self.model, ids, mask).logits.float()
        logits = (outputs * self.decoder.weight[ids]).sum(dim=-1) + self.decoder.bias[ids]
        rivals = self.rivals(outputs).masked_fill(ids[..., None] == self.common, -torch.inf)
        margins = (logits - rivals.logsumexp(dim=-1)).clamp(max=MARGIN_CAP)
        is_text = ~torch.isin(ids, self.special)
        signals = torch.stack([logits, margins, torch.ones_like(logits)], dim=-1) * is_text[..., None]
        return torch.cat([signals, self._seen.states.float()], dim=-1)

    def _keep_states(self, layer: nn.Module, inputs: Any, outputs: Any) -> None:
        self._seen.states = outputs[0] if isinstance(outputs, tuple) else outputs
