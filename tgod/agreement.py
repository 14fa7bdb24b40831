"""Agreement statistics."""

import math

import numpy as np
from numpy.typing import ArrayLike


def quadratic_weighted_kappa(human: ArrayLike, machine: ArrayLike) -> float:
    """QWK in its moment form, which is right on scales with gaps or half points. NaN if undefined."""
    h, m = np.asarray(human, dtype=float), np.asarray(machine, dtype=float)
    if h.size == 0:
        return math.nan
    disagreement_by_chance = h.var() + m.var() + (m.mean() - h.mean()) ** 2
    if disagreement_by_chance == 0:
        return math.nan
    return float(2 * np.mean((h - h.mean()) * (m - m.mean())) / disagreement_by_chance)
