"""What the views from a frozen Hugging Face model share: finding it, reading each text once, and saving it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from tgod.files import digest
from tgod.runtime import Runtime
from tgod.source_code import code_digest
from tgod.text.essays import Essays
from tgod.views.base import PortableView
from tgod.views.pretrained import Pretrained

if TYPE_CHECKING:
    from tgod.views.chunks import Chunk, Chunker
    from tgod.views.frozen_network import FrozenNetwork


@dataclass(frozen=True)
class TransformerView(PortableView):
    model: str

    def save(self, folder: Path) -> None:
        Pretrained.find(self.model).copy_to(folder)

    def load(self, folder: Path) -> Self:
        return replace(self, model=str(folder))

    def depends_on(self, runtime: Runtime) -> object:
        return [Pretrained.find(self.model).digest, runtime.frozen_precision]

    @abstractmethod
    def split(self, texts: list[str], chunker: Chunker) -> list[list[Chunk]]:
        """The parts of each text that are read."""

    def totals(
        self, essays: Essays, runtime: Runtime, settings: object, build: Callable[[], FrozenNetwork]
    ) -> np.ndarray:
        """Each essay's sum over its tokens, and then their number. `settings` are those that change them."""
        key = digest([type(self).__qualname__, code_digest(type(self)), self.depends_on(runtime), settings])

        def read(texts: list[str], advance: Callable[[int], object]) -> np.ndarray:
            if key not in runtime.networks:
                runtime.networks[key] = build()
            network = runtime.networks[key]
            return network.totals(self.split(texts, network.chunker), advance)

        return runtime.cache.per_text(key, essays.texts, read, "Reading with the language model")
