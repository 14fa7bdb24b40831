"""What the pipeline asks of a view, and how token vectors are pooled."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np

from tgod.runtime import Runtime
from tgod.source_code import code_digest
from tgod.text.essays import SAMPLED_ESSAYS, Essays

Pooling = Literal["sum", "mean", "unit"]
State = dict[str, np.ndarray]


class View(ABC):
    """A view's settings, as a frozen dataclass."""

    reads_passage: ClassVar[bool] = False

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        """With any settings that were left for the cohort to decide."""
        return self

    def source_used(self) -> str:
        """Fetch any embeddings and name them exactly. Called before any long work, so that it fails early."""
        return type(self).__name__

    @abstractmethod
    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        """One float32 vector for each essay."""


@dataclass(frozen=True)
class PortableView(View):
    """A view that a saved model can carry, and so embed new essays with."""

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        """The cohort's statistics. They are saved in models, so they hold no text."""
        return {}

    @abstractmethod
    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        """An essay's vector depends on the state and on its own text alone."""

    def save(self, folder: Path) -> None:
        """Put any pretrained files that `transform` reads in this folder, which does not exist yet."""

    def load(self, folder: Path) -> Self:
        """The same view, reading what `save` wrote."""
        return self

    def fitted(self, essays: Essays, runtime: Runtime) -> FittedView:
        core = essays.core
        state = runtime.cache.arrays(self._key("state", core, runtime), lambda: self.fit(core, runtime))
        return FittedView(self, state, runtime)

    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        return self.fit_transform(essays, runtime)

    def fit_transform(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        def vectors(part: Essays) -> np.ndarray:
            return self.fitted(essays, runtime).transform(part)

        core = runtime.cache.whole(self._key("vectors", essays.core, runtime), lambda: vectors(essays.core))
        return core if essays.core is essays else np.vstack([core, vectors(essays.only(range(len(core), len(essays))))])

    def depends_on(self, runtime: Runtime) -> object:
        """What decides the vectors, beside the code, the settings and the essays."""
        return self.source_used()

    def _key(self, part: str, essays: Essays, runtime: Runtime) -> list[object]:
        read = [essays.digest, essays.passage * self.reads_passage, SAMPLED_ESSAYS]
        return [type(self).__qualname__, code_digest(type(self)), part, asdict(self), self.depends_on(runtime), *read]


@dataclass(frozen=True)
class FittedView:
    view: PortableView
    state: State
    runtime: Runtime

    def transform(self, essays: Essays) -> np.ndarray:
        return np.vstack([self.view.transform(self.state, batch, self.runtime) for batch in essays.batches()])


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
