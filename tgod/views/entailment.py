"""Whether one text entails or contradicts another, as a frozen model judges it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import State
from tgod.views.pretrained import Pretrained
from tgod.views.transformer import TransformerView

if TYPE_CHECKING:
    from tgod.views.chunks import Chunk, Chunker
    from tgod.views.frozen_network import FrozenNetwork

WINDOW = 128


@dataclass(frozen=True)
class Entailment(TransformerView):
    """Each text is a premise and a hypothesis, as JSON."""

    def read(self, pairs: Sequence[tuple[str, str]], runtime: Runtime) -> np.ndarray:
        """For each pair: the log odds of entailment and of contradiction, and then the model's state."""
        return self.transform({}, Essays(list(map(json.dumps, pairs))), runtime)

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        return self.totals(essays, runtime, [WINDOW], lambda: self._network(runtime))[:, :-1]

    def split(self, texts: list[str], chunker: Chunker) -> list[list[Chunk]]:
        return [[chunker.pair(*json.loads(text))] for text in texts]

    def _network(self, runtime: Runtime) -> FrozenNetwork:
        from tgod.views.frozen_network import FrozenNetwork
        from tgod.views.pair_network import PairNetwork

        pretrained = Pretrained.find(self.model)
        chunker = pretrained.chunker(WINDOW)
        model = pretrained.backbone(runtime.frozen_dtype, head="SequenceClassification")
        return FrozenNetwork(PairNetwork(model, chunker.special[-1], chunker.window), chunker, runtime)
