"""What the pipeline asks of a teacher."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch


@dataclass(frozen=True)
class PseudoLabels:
    """A teacher's verdict on N essays. Levels count the scale's K points from zero."""

    levels: np.ndarray  # (N,)
    distribution: np.ndarray  # (N, K); all zero where no label reached the essay

    @property
    def reached(self) -> np.ndarray:
        return self.distribution.sum(axis=1) > 0


class PreparedTeacher(Protocol):
    def teach(self, labelled: np.ndarray, levels: np.ndarray, n_levels: int) -> PseudoLabels:
        """Label the cohort, given the rows that a human scored and their levels."""


class Teacher(ABC):
    """A teacher's settings, as a frozen dataclass."""

    @abstractmethod
    def prepare(self, views: Mapping[str, np.ndarray], device: torch.device) -> PreparedTeacher:
        """Do the work that needs no labels, once for all draws. Each view is (N, dimensions)."""
