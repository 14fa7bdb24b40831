"""What the pipeline asks of a teacher."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class HumanLabels:
    """All that a teacher learns of human scores. Levels count the scale's K points from zero."""

    rows: np.ndarray  # (n,)
    levels: np.ndarray  # (n,)
    anchors: np.ndarray  # (n,) true if chosen for its score, false if chosen blind
    n_levels: int
    expected_shares: np.ndarray | None = None  # (K,) such as last year's distribution


@dataclass(frozen=True)
class PseudoLabels:
    """A teacher's verdict on N essays."""

    levels: np.ndarray  # (N,)
    distribution: np.ndarray  # (N, K); all zero where no label reached the essay
    merit: np.ndarray  # (N,) unrounded, higher is better
    cuts: np.ndarray  # (K - 1,) the merit at which each level above the lowest starts

    @property
    def reached(self) -> np.ndarray:
        return self.distribution.sum(axis=1) > 0


class PreparedTeacher(Protocol):
    def teach(self, labels: HumanLabels) -> PseudoLabels: ...


class Teacher(ABC):
    """A teacher's settings, as a frozen dataclass."""

    @abstractmethod
    def prepare(self, views: Mapping[str, np.ndarray], device: "torch.device") -> PreparedTeacher:
        """Do the work that needs no labels, once for all draws. Each view is (N, dimensions)."""
