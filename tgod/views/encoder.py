"""The view from a frozen Hugging Face encoder."""

import functools
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeInt

from students.transformer import Block, token_totals
from tgod.progress import progress
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import Pooling, View, pool
from tgod.views.chunks import Chunker
from tgod.views.pretrained import Pretrained

Window = Annotated[int, Field(ge=16)]


@dataclass(frozen=True)
class Encoder(View):
    model: str
    layer: NonNegativeInt | None  # 0 is the embeddings, and None the last
    window: Window
    pooling: Pooling
    truncate: bool = False  # read only the first window

    def source_used(self) -> str:
        return f"{Pretrained.find(self.model).name}, layer {'last' if self.layer is None else self.layer}"

    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        pretrained = Pretrained.find(self.model)

        @functools.cache
        def load() -> tuple[Any, Chunker]:
            return pretrained.backbone(runtime.dtype, self.layer).to(runtime.device), pretrained.chunker(self.window)

        key = ["encoder", pretrained.name, self.layer, self.window, str(runtime.dtype), *["truncated"] * self.truncate]
        totals = runtime.cache.per_text(key, essays.texts, lambda texts: self._totals(texts, *load()))
        return pool(totals[:, :-1], totals[:, -1], self.pooling)

    @torch.inference_mode()
    def _totals(self, texts: list[str], backbone: Any, chunker: Chunker) -> np.ndarray:
        """Each text's token sum, and in the last column its token count."""
        essays = chunker.split(texts, self.truncate)

        def states(block: Block) -> torch.Tensor:
            bar.update(len(block.owners))
            return backbone(input_ids=block.ids, attention_mask=block.mask).last_hidden_state

        with progress(f"Encoding with {self.model}", "chunks", total=sum(map(len, essays))) as bar:
            blocks = (block for block, _ in chunker.blocks(essays, backbone.device, fixed_shapes=True))
            return token_totals(blocks, len(essays), states).cpu().numpy()
