"""One pass of an entailment model over pairs of texts."""

import threading
from typing import Any

import torch
from torch import Tensor, nn

from students.disentangled import FrozenAttention
from students.transformer import layers_of
from tgod.errors import TgodError

VERDICTS = ("entailment", "contradiction")


class PairNetwork(nn.Module):
    """At a pair's first token: the log odds of each of `VERDICTS`, and then its state. Zero at the others."""

    def __init__(self, model: Any, separator: int, window: int) -> None:
        super().__init__()
        labels = [model.config.id2label[at].casefold() for at in range(model.config.num_labels)]
        if not set(VERDICTS) <= set(labels):
            raise TgodError(f"An entailment model needs the labels {' and '.join(VERDICTS)}, and this has {labels}.")
        self.model, self.separator, self._seen = model, separator, threading.local()
        self.columns = list(map(labels.index, VERDICTS))
        layers_of(model, 1)[-1].register_forward_hook(self._keep_state)
        if FrozenAttention.fits(model.config, window):
            encoder, middle = model.base_model.encoder, model.config.position_buckets
            distances = encoder.get_rel_embedding()[middle - window + 1 : middle + window]
            for layer in encoder.layer:
                layer.attention.self = FrozenAttention(layer.attention.self, distances)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        ends = (ids == self.separator).long()
        second = (ends.cumsum(dim=1) > ends).long() * (getattr(self.model.config, "type_vocab_size", 0) > 1)
        types = {"token_type_ids": second} if second.any() else {}
        logits = self.model(input_ids=ids, attention_mask=mask, **types).logits.float()
        others = logits[:, None].masked_fill(
            torch.eye(logits.shape[1], dtype=torch.bool, device=ids.device), -torch.inf
        )
        values = torch.cat([(logits - others.logsumexp(dim=-1))[:, self.columns], self._seen.state.float()], dim=-1)
        return nn.functional.pad(values[:, None], (0, 0, 0, ids.shape[1] - 1))

    def _keep_state(self, layer: nn.Module, inputs: Any, outputs: Any) -> None:
        self._seen.state = (outputs[0] if isinstance(outputs, tuple) else outputs)[:, 0]
