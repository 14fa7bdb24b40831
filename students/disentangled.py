"""DeBERTa's attention for a frozen model and short inputs, in two thirds of the time."""

from typing import Any

import torch
from torch import Tensor, nn


class FrozenAttention(nn.Module):
    """The embeddings of distances are projected once, and only those that an input can hold are used."""

    to_keys: Tensor
    to_queries: Tensor

    def __init__(self, attention: Any, distances: Tensor) -> None:
        """`distances` (2 window - 1, D) embed how far a query stands after a key, from the lowest to the highest."""
        super().__init__()
        self.query, self.key, self.value = attention.query_proj, attention.key_proj, attention.value_proj
        self.heads, self.scale = attention.num_attention_heads, (3 * attention.attention_head_size) ** -0.5
        for name, project in (("to_keys", self.key), ("to_queries", self.query)):
            self.register_buffer(name, self.scale * self._by_head(project(distances).detach()).mT)

    @staticmethod
    def fits(config: Any, window: int) -> bool:
        """Past half the number of buckets, distances are no longer counted one by one."""
        is_usual = config.model_type == "deberta-v2" and getattr(config, "share_att_key", False)
        return is_usual and set(config.pos_att_type) == {"c2p", "p2c"} and 2 * window <= config.position_buckets

    def forward(self, hidden: Tensor, mask: Tensor, *_: Any, **__: Any) -> tuple[Tensor, None]:
        query, key, value = (self._by_head(project(hidden)) for project in (self.query, self.key, self.value))
        length, middle = hidden.shape[1], self.to_keys.shape[-1] // 2
        reach, places = slice(middle - length + 1, middle + length), torch.arange(length, device=hidden.device)
        apart = (places[:, None] - places + length - 1).expand(*query.shape[:-1], length)
        bias = torch.einsum("bhld,hdr->bhlr", query, self.to_keys[..., reach]).gather(-1, apart)
        bias += torch.einsum("bhld,hdr->bhlr", key, self.to_queries[..., reach]).gather(-1, apart.mT).mT
        bias.masked_fill_(~mask.bool(), torch.finfo(bias.dtype).min)
        context = nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=self.scale)
        return context.transpose(1, 2).flatten(2), None

    def _by_head(self, values: Tensor) -> Tensor:
        return values.unflatten(-1, (self.heads, -1)).transpose(-3, -2)
