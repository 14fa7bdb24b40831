"""Placing a ranking on the scale, from anchors, a blind sample or both.

An essay of standardised merit u has the latent score mean + spread * (rho u + sqrt(1 - rho^2) noise), which a
rater rounds and clips to the scale. The labels give a posterior over mean, spread and rho.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp, ndtr, ndtri, softmax

from teachers.base import HumanLabels

PARTICLES = 512
MAX_ROUNDS = 10
# The cohort is summed up in bins, which are narrow in its tails because the rarest scores lie there.
BIN_STARTS = np.append(0, ndtr(np.linspace(-3, 3, 19)))
# Logistic noise of unit variance forgives an odd label more than normal noise does.
LOGISTIC_RATE = np.pi / np.sqrt(3)
# A supplied distribution counts as this many blind scores.
EXPECTED_SHARES_WEIGHT = 100
# The shares of anchors and of blind scores that are taken to be slips, and to say nothing of their essay.
ANCHOR_SLIPS, BLIND_SLIPS = 0.02, 0.002
KNOTS, KNOT_WIDTH, BEND_RIDGE = np.linspace(-3, 3, 13), 0.7, 50


@dataclass(frozen=True)
class ScorePrior:
    """What cohorts are like before any label. Positions and spreads are shares of the scale."""

    mean: float
    mean_sd: float
    spread: float
    spread_log_sd: float
    rho: float
    rho_logit_sd: float
    least_spread: float = 0  # in steps, added in quadrature: a short scale is used more widely than a long one
    least_mean_sd: float = 0  # likewise: nearly all of a cohort can be right, or wrong


@dataclass(frozen=True)
class Bins:
    merits: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, merit: np.ndarray) -> Bins:
        starts = np.unique(np.rint(BIN_STARTS * len(merit)).clip(max=len(merit) - 1)).astype(int)
        sizes = np.diff(starts, append=len(merit))
        return cls(np.add.reduceat(np.sort(merit), starts) / sizes, sizes / len(merit))


@dataclass(frozen=True)
class Calibration:
    particles: np.ndarray  # (P, 3): mean, log spread, logit rho
    weights: np.ndarray  # (P,)
    log_evidence: float
    n_levels: int
    slips: np.ndarray  # (n,) the probability that each label is one
    prior_centre: np.ndarray  # (3,)

    @property
    def spread(self) -> float:
        return float(np.exp(self.weights @ self.particles[:, 1]))

    @property
    def rho(self) -> float:
        return float(expit(self.weights @ self.particles[:, 2]))

    def probabilities(self, merit: np.ndarray) -> np.ndarray:
        """(P, len(merit), K)"""
        return _level_probabilities(self.particles, merit, self.n_levels)

    def decide(
        self, merit: np.ndarray, labels: HumanLabels
    ) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """The distribution, cuts and probabilities of `PseudoLabels`."""
        levels = np.arange(self.n_levels)
        grid = np.linspace(merit.min() - 2, merit.max() + 2, 128)
        on_grid = np.tensordot(self.weights, self.probabilities(grid), 1)
        distribution = np.column_stack([np.interp(merit, grid, column) for column in on_grid.T])

        curve = _bent(grid, on_grid @ levels, merit[labels.rows[~labels.anchors]], labels.levels[~labels.anchors])
        # Expected scores huddle around the mean. QWK is highest when they have the human scores' spread.
        shares, expected = distribution.mean(axis=0), np.interp(merit, grid, curve)
        mean = shares @ levels
        # The floor keeps the cuts apart when all essays are alike, so that they get the mean score.
        shrinkage = max(expected.std() / np.sqrt(shares @ (levels - mean) ** 2), 1e-3)
        boundaries = mean + shrinkage * (levels[1:] - 0.5 - mean)
        return distribution, np.interp(boundaries, curve, grid), (grid, on_grid)


def calibrate(merit: np.ndarray, labels: HumanLabels, prior: ScorePrior) -> Calibration:
    """`merit` (N,) is standardised, and a labelled essay's must not have been fitted to its own label."""
    # Anchors show which part of the scale is in use.
    low, high = 0, labels.n_levels - 1
    if len(np.unique(labels.levels[labels.anchors])) > 2:
        low, high = labels.levels.min(), labels.levels.max()
    # A small cohort reaches fewer standard deviations from its mean, so the same range implies more spread.
    reach, used = 2 * ndtri(1 - 0.5 / len(merit)) + 0.5, high - low + 1
    usual, on_whole_scale = np.hypot(prior.least_spread, prior.spread * np.array([used, labels.n_levels]))
    spread = min(on_whole_scale, max(usual, used / reach))
    prior_centre = np.array([low + prior.mean * (high - low), np.log(spread), logit(prior.rho)])
    prior_sd = np.array(
        [np.hypot(prior.least_mean_sd, prior.mean_sd * (high - low)), prior.spread_log_sd, prior.rho_logit_sd]
    )
    cohort = Bins.of(merit)

    # Importance sampling, with a normal proposal that closes in on the posterior.
    normals = _normal_points()
    centre, factor = prior_centre, np.diag(1.3 * prior_sd)
    for _ in range(MAX_ROUNDS):
        particles = centre + normals @ factor.T
        log_prior = -0.5 * (((particles - prior_centre) / prior_sd) ** 2).sum(axis=1) - np.log(prior_sd).sum()
        log_proposal = -0.5 * (normals**2).sum(axis=1) - np.log(np.diag(factor)).sum()
        log_likelihood, slips = _log_likelihood(particles, merit[labels.rows], cohort, labels)
        log_weights = log_likelihood + log_prior - log_proposal
        if _effective_share(log_weights) > 0.25:
            break
        heat = next(heat for heat in 0.5 ** np.arange(60) if _effective_share(heat * log_weights) > 0.05)
        tempered = softmax(heat * log_weights)
        centre, factor = tempered @ particles, 1.3 * np.linalg.cholesky(np.cov(particles.T, aweights=tempered))
    weights, log_evidence = softmax(log_weights), logsumexp(log_weights) - np.log(PARTICLES)
    return Calibration(particles, weights, log_evidence, labels.n_levels, weights @ slips, prior_centre)


def _bent(grid: np.ndarray, expected: np.ndarray, merit: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Raters space their scores unevenly, so a smooth fit to the blind scores' residuals is added to the curve."""
    at_labels, on_grid = (np.exp(-0.5 * ((own[:, None] - KNOTS) / KNOT_WIDTH) ** 2) for own in (merit, grid))
    normal = at_labels.T @ at_labels + BEND_RIDGE * np.eye(len(KNOTS))
    bend = on_grid @ np.linalg.solve(normal, at_labels.T @ (levels - np.interp(merit, grid, expected)))
    return np.maximum.accumulate(expected + bend)


def _log_likelihood(
    particles: np.ndarray, merit: np.ndarray, cohort: Bins, labels: HumanLabels
) -> tuple[np.ndarray, np.ndarray]:
    """(P,), and the probability that each label is a slip (P, n)."""
    lower = np.where(labels.levels == 0, -np.inf, labels.levels - 0.5)
    upper = np.where(labels.levels == labels.n_levels - 1, np.inf, labels.levels + 0.5)
    sound, total = _below(particles, merit, upper) - _below(particles, merit, lower), np.zeros(len(particles))
    if labels.anchors.any() or labels.expected_shares is not None:
        shares = cohort.shares @ _level_probabilities(particles, cohort.merits, labels.n_levels) + 1e-12
        # An anchor's score was chosen and not observed, so only p(merit | score) counts: divide by p(score).
        sound[:, labels.anchors] /= shares[:, labels.levels[labels.anchors]]
        if labels.expected_shares is not None:
            total += np.log(shares) @ (EXPECTED_SHARES_WEIGHT * labels.expected_shares)
    slip = np.where(labels.anchors, ANCHOR_SLIPS, BLIND_SLIPS / labels.n_levels)
    return total + np.log(sound + slip).sum(axis=1), slip / (sound + slip)


def _level_probabilities(particles: np.ndarray, merit: np.ndarray, n_levels: int) -> np.ndarray:
    below = _below(particles[:, None], merit[:, None], np.arange(n_levels - 1) + 0.5)
    return np.diff(below, prepend=0, append=1)


def _below(particles: np.ndarray, merit: np.ndarray, boundary: np.ndarray) -> np.ndarray:
    """The probability that the latent score lies below the boundary."""
    mean, spread, rho = particles[..., :1], np.exp(particles[..., 1:2]), expit(particles[..., 2:].clip(max=8))
    rate = LOGISTIC_RATE / np.sqrt(1 - rho**2)
    return expit((boundary - mean) * (rate / spread) - merit * (rate * rho))


def _effective_share(log_weights: np.ndarray) -> float:
    return float(1 / (softmax(log_weights) ** 2).sum() / len(log_weights))


@functools.cache
def _normal_points() -> np.ndarray:
    """Evenly spread standard normal points (P, 3), so that calibration has no randomness."""
    # Powers of the root of x^4 = x + 1 are the three-dimensional counterpart of the golden ratio.
    steps = 1.2207440846057596 ** -np.arange(1.0, 4)
    return ndtri((0.5 + np.arange(PARTICLES)[:, None] * steps) % 1)
