"""Proportional-odds logistic regression, which scikit-learn lacks."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin


class OrdinalLogistic(ClassifierMixin, BaseEstimator):
    """P(y <= k) = sigmoid(threshold_k - x . w), with the penalty |w|^2 / 2C of `LogisticRegression`."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, features: np.ndarray, targets: np.ndarray) -> Self:
        self.classes_, ranks, counts = np.unique(targets, return_inverse=True, return_counts=True)
        size = features.shape[1]

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            weights, gaps = parameters[:size], parameters[size:]
            below = _below(features @ weights, gaps.cumsum())
            lower, upper = below[np.arange(len(ranks)), ranks], below[np.arange(len(ranks)), ranks + 1]
            chance = (upper - lower).clip(min=1e-300)
            by_lower, by_upper = lower * (1 - lower) / chance, -upper * (1 - upper) / chance
            by_threshold = np.bincount(ranks, by_lower)[1:] + np.bincount(ranks, by_upper)[:-1]
            by_weights = weights / self.C - (by_lower + by_upper) @ features
            value = weights @ weights / (2 * self.C) - np.log(chance).sum()
            return value, np.append(by_weights, by_threshold[::-1].cumsum()[::-1])

        # Thresholds are kept in order as a first one and positive gaps.
        start = np.append(np.zeros(size), np.diff(logit(counts.cumsum()[:-1] / len(ranks)), prepend=0))
        bounds = [(None, None)] * (size + 1) + [(1e-6, None)] * (len(counts) - 2)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        self.coef_, self.thresholds_ = best[:size], best[size:].cumsum()
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return np.diff(_below(features @ self.coef_, self.thresholds_))

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(features).argmax(axis=1)]


def _below(merit: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """(N, K + 1): the cumulative probabilities, from 0 to 1."""
    return expit(np.concatenate([[-np.inf], thresholds, [np.inf]]) - merit[:, None])
