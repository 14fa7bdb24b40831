"""Whether confidence means what it says, and what reviewing the least confident buys."""

import math

import numpy as np

from tgod.agreement import quadratic_weighted_kappa

BINS = 10


def calibration_bins(confidence: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tenth of the range that has responses: their count, mean confidence and share right."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    counts = np.bincount(bins)
    stated, observed = (np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (confidence, right))
    return counts[counts > 0], stated, observed


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    counts, stated, observed = calibration_bins(confidence, right)
    return float(np.average(np.abs(stated - observed), weights=counts))


def separation(confidence: np.ndarray, right: np.ndarray) -> float:
    """AUC: how often a right score is more confident than a wrong one."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(right, confidence)) if 0 < right.sum() < len(right) else math.nan


def qwk_after_review(human: np.ndarray, machine: np.ndarray, reviewed: np.ndarray) -> float:
    return quadratic_weighted_kappa(human, np.where(reviewed, human, machine))


def qwk_after_random_review(human: np.ndarray, machine: np.ndarray, share: float) -> float:
    """From the expected moments, so it has no noise of its own."""
    mean = share * human.mean() + (1 - share) * machine.mean()
    square = share * np.mean(human**2) + (1 - share) * np.mean(machine**2)
    by_chance = np.mean(human**2) + square - 2 * human.mean() * mean
    return float(1 - (1 - share) * np.mean((human - machine) ** 2) / by_chance) if by_chance > 1e-12 else math.nan


def least_confident(confidence: np.ndarray, share: float) -> np.ndarray:
    return np.argsort(np.argsort(confidence, kind="stable")) < round(share * len(confidence))
