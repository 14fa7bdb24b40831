"""How much of the engine's error a group explains, by RSMTool's three regressions."""

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from tgod.evaluation.statistics import indicators


def regressions(human: np.ndarray, machine: np.ndarray, groups: np.ndarray) -> dict[str, dict[str, float | None]]:
    """Each one's gain in adjusted R2 from knowing the group, and the p-value of that gain."""
    error, everyone = machine - human, np.zeros(len(human))
    return {
        "overall_score_accuracy": _gain(error**2, everyone, groups),
        "overall_score_difference": _gain(error, everyone, groups),
        "conditional_score_difference": _gain(error, human, groups),
    }


def _gain(values: np.ndarray, known: np.ndarray, groups: np.ndarray) -> dict[str, float | None]:
    (before, free_before), (after, free_after) = _residual(values, known), _residual(values, known, groups)
    if free_after < 1 or free_before == free_after or min(before, after) < 1e-12:
        return {"r2": None, "p": None}
    ratio = max(0, before - after) / (free_before - free_after) / (after / free_after)
    r2 = (before / free_before - after / free_after) / values.var(ddof=1)
    return {"r2": float(r2), "p": float(fdtrc(free_before - free_after, free_after, ratio))}


def _residual(values: np.ndarray, *factors: np.ndarray) -> tuple[float, int]:
    """The sum of squares left by a regression on categories, and its degrees of freedom."""
    coded = [np.unique(factor, return_inverse=True) for factor in factors]
    design = sparse.hstack([indicators(codes, len(names)) for names, codes in coded], format="csr")
    weights, _, rank, _ = np.linalg.lstsq((design.T @ design).toarray(), design.T @ values, rcond=1e-10)
    return float(np.sum((values - design @ weights) ** 2)), len(values) - int(rank)
