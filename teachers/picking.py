"""Choosing the essays whose scores would teach the most."""

import numpy as np

NOISE_VARIANCE = 0.3
MAX_CANDIDATES = 4000
# The share of a cohort that is too odd to pick is the first over the number of picks, since few picks suffer most.
OUTLIERS, LARGEST_OUTLYING_SHARE = 1.5, 0.1


def without_outliers(signals: np.ndarray, candidates: np.ndarray, count: int) -> np.ndarray:
    """An odd essay looks informative, but is where a linear model holds least. `signals` (N, D) are standardised."""
    precision = np.linalg.inv(signals.T @ signals / len(signals) + 0.05 * np.eye(signals.shape[1]))
    distances = (signals[candidates] @ precision * signals[candidates]).sum(axis=1)
    kept = max(count, round(len(candidates) * (1 - min(OUTLIERS / count, LARGEST_OUTLYING_SHARE))))
    return np.sort(candidates[np.argsort(distances, kind="stable")[:kept]])


def most_informative(features: np.ndarray, labelled: np.ndarray, candidates: np.ndarray, count: int) -> np.ndarray:
    """Greedily pick the candidates that most reduce the cohort's mean posterior variance.

    The candidates come in order of merit, and one is taken from each of `count` equal bands. Otherwise the picks
    would be the oddest essays, which place the ordinary ones badly.

    Scores are modelled as `features` (N, D) times standard normal weights, plus noise. The choice never looks at
    a score, so the picked essays count as a blind sample.
    """
    known = features[labelled]
    covariance = np.linalg.inv(np.eye(features.shape[1]) + known.T @ known / NOISE_VARIANCE)
    cohort = features.T @ features / len(features)
    pool = features[candidates]
    moves = pool @ covariance  # (C, D): the direction in which each candidate's score would move the weights
    felt = moves @ cohort
    bands = np.arange(len(pool)) * count // len(pool)
    picked: list[int] = []
    for _ in range(count):
        variance = np.einsum("ij,ij->i", moves, pool) + NOISE_VARIANCE
        gain = np.einsum("ij,ij->i", moves, felt) / variance
        gain[np.isin(bands, bands[picked])] = -np.inf
        best = int(gain.argmax())
        picked.append(best)
        overlap = (pool @ moves[best] / variance[best])[:, None]
        felt -= overlap * felt[best]
        moves -= overlap * moves[best]
    return candidates[picked]
