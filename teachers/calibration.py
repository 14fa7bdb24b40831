"""Placing a ranking on the scale, from anchors, a blind sample or both.

An essay of standardised merit u has the latent score mean + spread * (rho u + sqrt(1 - rho^2) noise), which a
rater rounds and clips to the scale. The labels give a posterior over mean, spread and rho.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp, ndtri, softmax

from teachers.base import HumanLabels

PARTICLES = 512
MAX_ROUNDS = 10
MERIT_QUANTILES = (np.arange(32) + 0.5) / 32
# Logistic noise of unit variance forgives an odd label more than normal noise does.
LOGISTIC_RATE = np.pi / np.sqrt(3)
# A supplied distribution counts as this many blind scores.
EXPECTED_SHARES_WEIGHT = 100


@dataclass(frozen=True)
class ScorePrior:
    """What cohorts are like before any label. Positions and spreads are shares of the scale."""

    mean: float
    mean_sd: float
    spread: float
    spread_log_sd: float
    rho: float
    rho_logit_sd: float


@dataclass(frozen=True)
class Calibration:
    particles: np.ndarray  # (P, 3): mean, log spread, logit rho
    weights: np.ndarray  # (P,)
    log_evidence: float
    n_levels: int

    @property
    def spread(self) -> float:
        return float(np.exp(self.weights @ self.particles[:, 1]))

    @property
    def rho(self) -> float:
        return float(expit(self.weights @ self.particles[:, 2]))

    def decide(self, merit: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """The distribution, cuts and probabilities of `PseudoLabels`."""
        levels = np.arange(self.n_levels)
        grid = np.linspace(merit.min() - 2, merit.max() + 2, 128)
        on_grid = np.tensordot(self.weights, _level_probabilities(self.particles, grid, self.n_levels), 1)
        distribution = np.column_stack([np.interp(merit, grid, column) for column in on_grid.T])

        # Expected scores huddle around the mean. QWK is highest when they have the human scores' spread.
        shares, expected = distribution.mean(axis=0), distribution @ levels
        mean = shares @ levels
        # The floor keeps the cuts apart when all essays are alike, so that they get the mean score.
        shrinkage = max(expected.std() / np.sqrt(shares @ (levels - mean) ** 2), 1e-3)
        boundaries = mean + shrinkage * (levels[1:] - 0.5 - mean)
        return distribution, np.interp(boundaries, on_grid @ levels, grid), (grid, on_grid)


def calibrate(merit: np.ndarray, labels: HumanLabels, prior: ScorePrior) -> Calibration:
    """`merit` (N,) is standardised, and a labelled essay's must not have been fitted to its own label."""
    # Anchors show which part of the scale is in use.
    low, high = 0, labels.n_levels - 1
    if len(np.unique(labels.levels[labels.anchors])) > 2:
        low, high = labels.levels.min(), labels.levels.max()
    # A small cohort reaches fewer standard deviations from its mean, so the same range implies more spread.
    reach = 2 * ndtri(1 - 0.5 / len(merit)) + 0.5
    spread = min(prior.spread * labels.n_levels, max(prior.spread, 1 / reach) * (high - low + 1))
    prior_centre = np.array([low + prior.mean * (high - low), np.log(spread), logit(prior.rho)])
    prior_sd = np.array([prior.mean_sd * (high - low), prior.spread_log_sd, prior.rho_logit_sd])
    cohort = np.quantile(merit, MERIT_QUANTILES)

    # Importance sampling, with a normal proposal that closes in on the posterior.
    normals = _normal_points()
    centre, factor = prior_centre, np.diag(1.3 * prior_sd)
    for _ in range(MAX_ROUNDS):
        particles = centre + normals @ factor.T
        log_prior = -0.5 * (((particles - prior_centre) / prior_sd) ** 2).sum(axis=1) - np.log(prior_sd).sum()
        log_proposal = -0.5 * (normals**2).sum(axis=1) - np.log(np.diag(factor)).sum()
        log_weights = _log_likelihood(particles, merit[labels.rows], cohort, labels) + log_prior - log_proposal
        if _effective_share(log_weights) > 0.25:
            break
        heat = next(heat for heat in 0.5 ** np.arange(60) if _effective_share(heat * log_weights) > 0.05)
        tempered = softmax(heat * log_weights)
        centre, factor = tempered @ particles, 1.3 * np.linalg.cholesky(np.cov(particles.T, aweights=tempered))
    return Calibration(particles, softmax(log_weights), logsumexp(log_weights) - np.log(PARTICLES), labels.n_levels)


def _log_likelihood(particles: np.ndarray, merit: np.ndarray, cohort: np.ndarray, labels: HumanLabels) -> np.ndarray:
    lower = np.where(labels.levels == 0, -np.inf, labels.levels - 0.5)
    upper = np.where(labels.levels == labels.n_levels - 1, np.inf, labels.levels + 0.5)
    given_merit = _below(particles, merit, upper) - _below(particles, merit, lower)
    total = np.log(given_merit + 1e-12).sum(axis=1)

    # An anchor's score was chosen and not observed, so only p(merit | score) counts: divide by p(score).
    exponents = -np.bincount(labels.levels[labels.anchors], minlength=labels.n_levels).astype(float)
    if labels.expected_shares is not None:
        exponents += EXPECTED_SHARES_WEIGHT * labels.expected_shares
    if exponents.any():
        total += np.log(_level_probabilities(particles, cohort, labels.n_levels).mean(axis=1) + 1e-12) @ exponents
    return total


def _level_probabilities(particles: np.ndarray, merit: np.ndarray, n_levels: int) -> np.ndarray:
    """(P, len(merit), K)"""
    below = _below(particles[:, None], merit[:, None], np.arange(n_levels - 1) + 0.5)
    return np.diff(below, prepend=0, append=1)


def _below(particles: np.ndarray, merit: np.ndarray, boundary: np.ndarray) -> np.ndarray:
    """The probability that the latent score lies below the boundary."""
    mean, spread, rho = particles[..., :1], np.exp(particles[..., 1:2]), expit(particles[..., 2:].clip(max=8))
    return expit(LOGISTIC_RATE * ((boundary - mean) / spread - rho * merit) / np.sqrt(1 - rho**2))


def _effective_share(log_weights: np.ndarray) -> float:
    return float(1 / (softmax(log_weights) ** 2).sum() / len(log_weights))


@functools.cache
def _normal_points() -> np.ndarray:
    """Evenly spread standard normal points (P, 3), so that calibration has no randomness."""
    # Powers of the root of x^4 = x + 1 are the three-dimensional counterpart of the golden ratio.
    steps = 1.2207440846057596 ** -np.arange(1.0, 4)
    return ndtri((0.5 + np.arange(PARTICLES)[:, None] * steps) % 1)
