"""Choosing the pseudo labels that a student learns from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from teachers.base import PseudoLabels


@dataclass(frozen=True)
class Selection:
    """Of the C essays with each pseudo label, keep the max(at_least, share * C) most confident."""

    at_least: int
    share: float

    def __post_init__(self) -> None:
        if self.at_least < 0 or not 0 <= self.share <= 1:
            raise ValueError("at_least cannot be negative, and share must lie between 0 and 1")

    def choose(self, pseudo: PseudoLabels, labelled: np.ndarray) -> np.ndarray:
        """The chosen rows, in order. Labelled rows and rows that no label reached are never among them."""
        entropy = entr(pseudo.distribution).sum(axis=1)
        eligible = pseudo.reached
        eligible[labelled] = False
        chosen = np.zeros_like(eligible)
        for level in np.unique(pseudo.levels[eligible]):
            rows = np.flatnonzero(eligible & (pseudo.levels == level))
            keep = max(self.at_least, int(self.share * len(rows)))
            chosen[rows[np.argsort(entropy[rows], kind="stable")[:keep]]] = True
        return np.flatnonzero(chosen)
