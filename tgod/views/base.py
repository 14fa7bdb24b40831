"""What the pipeline asks of a view, and how token vectors are pooled."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import ClassVar, Literal

import numpy as np

from tgod.runtime import Runtime
from tgod.text.essays import SAMPLED_ESSAYS, Essays

Pooling = Literal["sum", "mean", "unit"]
State = dict[str, np.ndarray]


class View(ABC):
    """A view's settings, as a frozen dataclass."""

    reads_passage: ClassVar[bool] = False

    def source_used(self) -> str:
        """Fetch any embeddings and name them exactly. Called before any long work, so that it fails early."""
        return type(self).__name__

    @abstractmethod
    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        """One float32 vector for each essay."""


@dataclass(frozen=True)
class PortableView(View):
    """A view whose cohort statistics are a few arrays, so that a saved model can embed new essays with it."""

    @abstractmethod
    def fit(self, essays: Essays) -> State:
        """The statistics. They are saved in models, so they hold no text."""

    @abstractmethod
    def transform(self, state: State, essays: Essays) -> np.ndarray:
        """An essay's vector depends on the state and on its own text alone."""

    def in_batches(self, state: State, essays: Essays) -> np.ndarray:
        return np.vstack([self.transform(state, batch) for batch in essays.batches()])

    def state(self, essays: Essays, runtime: Runtime) -> State:
        return runtime.cache.arrays(self._key("state", essays.core), lambda: self.fit(essays.core))

    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        def vectors(part: Essays) -> np.ndarray:
            return self.in_batches(self.state(essays, runtime), part)

        core = runtime.cache.whole(self._key("vectors", essays.core), lambda: vectors(essays.core))
        return core if essays.core is essays else np.vstack([core, vectors(essays.only(range(len(core), len(essays))))])

    def _key(self, part: str, essays: Essays) -> list[object]:
        return [type(self).__qualname__, part, asdict(self), essays.digest, SAMPLED_ESSAYS]


def pool(sums: np.ndarray, counts: np.ndarray, pooling: Pooling) -> np.ndarray:
    """Essay vectors from each essay's token sum (N, D) and token count (N,).

    Only the sum carries length, without which a graph groups essays by topic instead of by quality.
    It gives the same graph as a mean over a fixed, padded length.
    """
    if pooling == "sum":
        return sums
    if pooling == "mean":
        return sums / np.maximum(counts, 1)[:, None]
    return unit_rows(sums)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)
