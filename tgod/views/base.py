"""What the pipeline asks of a view, and how token vectors are pooled."""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from tgod.data.essays import Essays
from tgod.runtime import Runtime

Pooling = Literal["sum", "mean", "unit"]


class View(ABC):
    """A view's settings, as a frozen dataclass."""

    @abstractmethod
    def source_used(self) -> str:
        """Fetch the embeddings and name them exactly. Called before any long work, so that it fails early."""

    @abstractmethod
    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        """One float32 vector for each essay."""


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
