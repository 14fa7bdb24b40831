"""The view from a frozen Hugging Face encoder."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt
from torch import Tensor, nn

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import Pooling, State, pool
from tgod.views.chunks import Chunk, Chunker
from tgod.views.frozen_network import FrozenNetwork
from tgod.views.pretrained import Pretrained
from tgod.views.transformer import TransformerView

Window = Annotated[int, Field(ge=16)]


@dataclass(frozen=True)
class Encoder(TransformerView):
    layer: NonNegativeInt | None  # 0 is the embeddings, and None the last
    window: Window
    pooling: Pooling
    truncate: bool = False  # read only the first window

    def source_used(self) -> str:
        return f"{Pretrained.find(self.model).name}, layer {'last' if self.layer is None else self.layer}"

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        def build() -> FrozenNetwork:
            pretrained = Pretrained.find(self.model)
            network = _LastStates(pretrained.backbone(runtime.frozen_dtype, self.layer))
            return FrozenNetwork(network, pretrained.chunker(self.window), runtime)

        totals = self.totals(essays, runtime, [self.layer, self.window, self.truncate], build)
        return pool(totals[:, :-1], totals[:, -1], self.pooling)

    def split(self, texts: list[str], chunker: Chunker) -> list[list[Chunk]]:
        return chunker.split(texts, self.truncate)


class _LastStates(nn.Module):
    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.backbone(input_ids=ids, attention_mask=mask).last_hidden_state
