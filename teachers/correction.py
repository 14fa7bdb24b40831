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

    def variances(self, n_signals: int, n_features: int, signals: float = 1, content: float = 1) -> np.ndarray:
        """For the columns [ranking, signals..., content..., 1]."""
        each = [self.slope, signals * self.signals / n_signals, content * self.content, INTERCEPT_VARIANCE]
        return np.repeat(each, [1, n_signals, n_features - n_signals, 1])

    def apply(
        self, features: np.ndarray, never_negative: np.ndarray, ranking: np.ndarray, rho: float, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The corrected weights (D,), and each labelled essay's merit without its own label (n,).

        `features` (n, D) are the labelled essays' signals and content, `ranking` (D,) the weights before any label,
        and `scores` are in units of the cohort's spread. `never_negative` is by signal.
        """
        n_signals = len(never_negative)
        labelled, size = np.column_stack([features @ ranking, features, np.ones(len(features))]), len(ranking)
        residuals = scores - scores.mean() - rho * labelled[:, 0]

        # Each pair of variances costs one eigendecomposition, after which every noise level is cheap.
        candidates, log_evidence = [], []
        for steps in itertools.product(VARIANCE_STEPS, repeat=2):
            scaled = labelled * np.sqrt(self.variances(n_signals, size, *np.exp(steps)))
            for noise, evidence in zip(NOISE_VARIANCES, _log_evidence(scaled, residuals), strict=True):
                candidates.append([*steps, np.log(noise)])
                log_evidence.append(evidence - 0.5 * np.sum(np.square(steps)) / VARIANCE_LOG_SD**2)
        *factors, noise = np.exp(softmax(log_evidence) @ np.array(candidates))

        # The labels may take such a signal's weight away, but never turn it against the writer.
        variances, dropped = self.variances(n_signals, size, *factors), np.zeros(size, bool)
        while True:
            start = np.where(dropped, 0, ranking)
            labelled[:, 0], variances[1:-1][dropped] = features @ start, 0
            residuals = scores - scores.mean() - rho * labelled[:, 0]
            influence = _influence(labelled, variances, noise)
            moves = residuals @ influence
            weights = (rho + moves[0]) * start + moves[1:-1]
            if not (negative := (weights < 0) & np.pad(never_negative, (0, size - n_signals))).any():
                break
            dropped |= negative
        held_out_errors = (residuals - labelled @ moves) / (1 - (labelled * influence).sum(axis=1))
        # The intercept is left out: without an essay it shifts against that essay's score, and it ranks nothing.
        return weights, features @ weights - (labelled * influence)[:, :-1].sum(axis=1) * held_out_errors


def _influence(columns: np.ndarray, variances: np.ndarray, noise: float) -> np.ndarray:
    """(n, D): how each label moves the weights, through the smaller of two equal forms."""
    scaled = columns * np.sqrt(variances)
    if len(scaled) < len(variances):
        return cho_solve(cho_factor(scaled @ scaled.T + noise * np.eye(len(scaled))), scaled) * np.sqrt(variances)
    return cho_solve(cho_factor(scaled.T @ scaled + noise * np.eye(len(variances))), scaled.T).T * np.sqrt(variances)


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
