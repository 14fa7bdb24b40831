"""Blending out-of-fold predictions with non-negative weights: within each family, and then across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveFloat


@dataclass(frozen=True)
class Blending:
    penalty: Literal["ridge", "lasso"]
    strength: PositiveFloat  # on the mean squared error

    def weights(self, predictions: np.ndarray, families: Sequence[str], targets: np.ndarray) -> np.ndarray:
        """One for each column of `predictions`, and then an intercept."""
        within = np.zeros((len(families), len(kinds := sorted(set(families)))))
        for column, kind in enumerate(kinds):
            members = np.array(families) == kind
            within[members, column] = self._fit(predictions[:, members], targets)
        weights = within @ self._fit(predictions @ within, targets)
        return np.append(weights, targets.mean() - predictions.mean(axis=0) @ weights)

    def _fit(self, predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
        from sklearn.linear_model import Lasso, Ridge

        if self.penalty == "lasso":
            return Lasso(self.strength / 2, positive=True, max_iter=100_000).fit(predictions, targets).coef_
        return Ridge(self.strength * len(targets), positive=True, tol=1e-8).fit(predictions, targets).coef_.ravel()


def blended(weights: np.ndarray, predictions: np.ndarray, n_levels: int) -> np.ndarray:
    return (predictions @ weights[:-1] + weights[-1]).clip(0, n_levels - 1)
