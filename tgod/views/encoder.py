"""The views from a frozen Hugging Face encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import Pooling, State, pool
from tgod.views.pretrained import Pretrained
from tgod.views.transformer import TransformerView

if TYPE_CHECKING:
    from tgod.views.chunks import Chunk, Chunker
    from tgod.views.frozen_network import FrozenNetwork

Window = Annotated[int, Field(ge=16)]
SENTENCE_TOKENS = 128  # as many as sentence encoders are trained on


@dataclass(frozen=True)
class Encoder(TransformerView):
    layer: NonNegativeInt | None  # 0 is the embeddings, and None the last
    window: Window
    pooling: Pooling
    truncate: bool = False  # read only the first window

    def source_used(self) -> str:
        return f"{Pretrained.find(self.model).name}, layer {'last' if self.layer is None else self.layer}"

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        def build() -> "FrozenNetwork":
            from tgod.views.frozen_network import FrozenNetwork, LastStates

            pretrained = Pretrained.find(self.model)
            network = LastStates(pretrained.backbone(runtime.frozen_dtype, self.layer))
            return FrozenNetwork(network, pretrained.chunker(self.window), runtime)

        totals = self.totals(essays, runtime, [self.layer, self.window, self.truncate], build)
        return pool(totals[:, :-1], totals[:, -1], self.pooling)

    def split(self, texts: list[str], chunker: "Chunker") -> "list[list[Chunk]]":
        return chunker.split(texts, self.truncate)


@dataclass(frozen=True)
class SentenceEncoder(Encoder):
    """Unit vectors from the last layer. A long text is sampled all through."""

    layer: NonNegativeInt | None = None
    window: Window = 256
    pooling: Pooling = "unit"

    def split(self, texts: list[str], chunker: "Chunker") -> "list[list[Chunk]]":
        return [[chunker.sample(text, SENTENCE_TOKENS, SENTENCE_TOKENS, 1)] for text in texts]
