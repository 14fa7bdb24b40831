"""The views from a frozen Hugging Face encoder."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import Pooling, State, pool
from tgod.views.pretrained import Pretrained
from tgod.views.sentence_conventions import own_prefix, pools_first_token
from tgod.views.transformer import TransformerView

if TYPE_CHECKING:
    from tgod.views.chunks import Chunk, Chunker
    from tgod.views.frozen_network import FrozenNetwork

Window = Annotated[int, Field(ge=16)]
SENTENCE_TOKENS = 128  # as many as sentence encoders are trained on

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Encoder(TransformerView):
    layer: NonNegativeInt | None  # 0 is the embeddings, and None the last
    window: Window
    pooling: Pooling
    truncate: bool = False  # read only the first window
    # None takes what the model was trained with, if its last layer is read.
    prefix: str | None = None
    first_token: bool | None = None  # its state, in place of all the tokens'

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        if self.truncate:
            self._note_cut_essays(essays)
        is_whole = self.layer is None
        prefix = own_prefix(self.model) * is_whole if self.prefix is None else self.prefix
        first = is_whole and pools_first_token(self.model) if self.first_token is None else self.first_token
        return replace(self, prefix=prefix, first_token=first)

    def source_used(self) -> str:
        return f"{Pretrained.find(self.model).name}, layer {'last' if self.layer is None else self.layer}"

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        def build() -> FrozenNetwork:
            from tgod.views.frozen_network import FrozenNetwork, LastStates

            pretrained = Pretrained.find(self.model)
            network = LastStates(
                pretrained.backbone(runtime.frozen_dtype, self.layer), self.layer == 0, bool(self.first_token)
            )
            return FrozenNetwork(network, pretrained.chunker(self.window), runtime)

        settings = [self.layer, self.window, self.truncate, self.prefix or "", bool(self.first_token)]
        totals = self.totals(essays, runtime, settings, build)
        return pool(totals[:, :-1], totals[:, -1], self.pooling)

    def _note_cut_essays(self, essays: Essays) -> None:
        chunker = Pretrained.find(self.model).chunker(self.window)
        room, sample = chunker.window - len(chunker.special), essays.sample().texts
        lengths = map(len, chunker.tokenizer.encode_batch_fast(sample, add_special_tokens=False))
        if share := np.mean([length > room for length in lengths]):
            log.warning(
                f"{share:.0%} of the essays are longer than the {chunker.window} tokens that {Path(self.model).name} "
                "reads, and the rest of each is ignored. Set the view's truncate=false to read them whole."
            )

    def split(self, texts: list[str], chunker: Chunker) -> list[list[Chunk]]:
        return chunker.split([(self.prefix or "") + text for text in texts], self.truncate)


@dataclass(frozen=True)
class SentenceEncoder(Encoder):
    """Unit vectors from the last layer. A long text is sampled all through."""

    layer: NonNegativeInt | None = None
    window: Window = 256
    pooling: Pooling = "unit"

    def split(self, texts: list[str], chunker: Chunker) -> list[list[Chunk]]:
        return [[chunker.sample(text, SENTENCE_TOKENS, SENTENCE_TOKENS, 1)] for text in texts]
