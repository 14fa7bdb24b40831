"""Correcting a ranking with the labels, by Bayesian linear regression on the views."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

# How far, in logarithms, the labels may move each variance from its setting.
VARIANCE_LOG_SD = 1.0
VARIANCE_STEPS = (-1.5, 0, 1.5)
NOISE_VARIANCES = (0.1, 0.15, 0.22, 0.33, 0.5, 0.75)
INTERCEPT_VARIANCE = 100.0


@dataclass(frozen=True)
class Correction:
    """Prior variances, as shares of the scores' variance."""

    slope: float  # of the ranking itself
    signals: float  # of all the signals' own weights together
    content: float  # of all the other views together

    def variances(self, n_signals: int, n_content: int, signals: float = 1, content: float = 1) -> np.ndarray:
        """For the columns [ranking, signals..., content..., 1]."""
        each = [self.slope, signals * self.signals / n_signals, content * self.content, INTERCEPT_VARIANCE]
        return np.repeat(each, [1, n_signals, n_content, 1])

    def apply(
        self, columns: np.ndarray, n_signals: int, rho: float, rows: np.ndarray, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every essay's corrected merit (N,), and each labelled essay's without its own label (n,).

        `columns` is laid out as in `variances`, and `scores` are in units of the cohort's spread.
        """
        n_content = columns.shape[1] - n_signals - 2
        labelled = columns[rows]
        residuals = scores - scores.mean() - rho * labelled[:, 0]

        # Each pair of variances costs one eigendecomposition, after which every noise level is cheap.
        candidates, log_evidence = [], []
        for steps in itertools.product(VARIANCE_STEPS, repeat=2):
            scaled = labelled * np.sqrt(self.variances(n_signals, n_content, *np.exp(steps)))
            for noise, evidence in zip(NOISE_VARIANCES, _log_evidence(scaled, residuals), strict=True):
                candidates.append([*steps, np.log(noise)])
                log_evidence.append(evidence - 0.5 * np.sum(np.square(steps)) / VARIANCE_LOG_SD**2)
        *factors, noise = np.exp(softmax(log_evidence) @ np.array(candidates))

        precision = labelled.T @ labelled + np.diag(noise / self.variances(n_signals, n_content, *factors))
        influence = cho_solve(cho_factor(precision), labelled.T).T  # (n, D): how each label moves the weights
        weights = residuals @ influence
        held_out_errors = (residuals - labelled @ weights) / (1 - (labelled * influence).sum(axis=1))
        # The intercept is left out: without an essay it shifts against that essay's score, and it ranks nothing.
        merit = rho * columns[:, 0] + columns[:, :-1] @ weights[:-1]
        return merit, merit[rows] - (labelled * influence)[:, :-1].sum(axis=1) * held_out_errors


def _log_evidence(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """log N(targets; 0, features features' + noise I) for each noise variance, up to a constant."""
    count, size = features.shape
    if count <= size:
        eigenvalues, vectors = np.linalg.eigh(features @ features.T)
        explained = eigenvalues * (targets @ vectors) ** 2
    else:
        eigenvalues, vectors = np.linalg.eigh(features.T @ features)
        explained = (targets @ features @ vectors) ** 2
    noise = np.array(NOISE_VARIANCES)
    misfit = (targets @ targets - (explained / (eigenvalues + noise[:, None])).sum(axis=1)) / noise
    return -0.5 * (misfit + count * np.log(noise) + np.log1p(eigenvalues / noise[:, None]).sum(axis=1))
