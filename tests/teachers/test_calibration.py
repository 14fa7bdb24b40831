import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import logistic, norm

from teachers.base import HumanLabels
from teachers.calibration import ScorePrior, calibrate
from tgod.agreement import quadratic_weighted_kappa

VAGUE = ScorePrior(mean=0.5, mean_sd=0.25, spread=0.2, spread_log_sd=0.6, rho=0.7, rho_logit_sd=1)
RANDOM = np.random.default_rng(0)
MERIT = RANDOM.normal(size=5000)
LEVELS = (6.5 + 1.5 * (0.8 * MERIT + 0.6 * RANDOM.normal(size=5000))).round().clip(0, 10).astype(int)
EVEN = np.concatenate([np.flatnonzero(level == LEVELS)[:30] for level in range(2, 11)])


def labelled(rows, anchors, **more):
    return HumanLabels(rows, LEVELS[rows], np.broadcast_to(anchors, len(rows)), 11, **more)


def scores(labels):
    return np.searchsorted(calibrate(MERIT, labels, VAGUE).decide(MERIT, labels)[1], MERIT)


@pytest.mark.parametrize(
    "labels",
    [
        labelled(np.arange(2000), False),
        labelled(EVEN, True),
        labelled(np.r_[EVEN, 4900:5000], np.arange(len(EVEN) + 100) < len(EVEN)),
    ],
    ids=["sample", "anchors", "both"],
)
def test_it_recovers_a_known_cohort(labels):
    fit, predicted = calibrate(MERIT, labels, VAGUE), scores(labels)
    assert fit.rho == pytest.approx(0.8, abs=0.05)
    assert predicted.mean() == pytest.approx(LEVELS.mean(), abs=0.2)
    assert predicted.std() == pytest.approx(LEVELS.std(), rel=0.12)
    assert quadratic_weighted_kappa(LEVELS, predicted) > 0.75


def test_anchors_taken_for_a_sample_would_spread_the_scores_too_far():
    assert scores(labelled(EVEN, False)).std() > 1.15 * scores(labelled(EVEN, True)).std()


def test_a_supplied_distribution_sets_the_cohorts_mean():
    shares = np.array([0, 0, 1, 4, 6, 4, 1, 0, 0, 0, 0]) / 16
    assert scores(labelled(EVEN[::100], True, expected_shares=shares)).mean() == pytest.approx(4, abs=0.25)


def test_many_blind_scores_move_the_cuts_to_where_the_raters_put_them():
    true = np.array([-2, -1.6, 0.2, 0.5])
    levels = np.searchsorted(true, MERIT + 0.1 * np.random.default_rng(1).normal(size=5000))
    labels = HumanLabels(np.arange(4000), levels[:4000], np.zeros(4000, bool), 5)
    cuts = calibrate(MERIT, labels, VAGUE).decide(MERIT, labels)[1]
    even = np.polyval(np.polyfit(np.arange(4), true, 1), np.arange(4))
    assert np.abs(cuts - true).mean() < 0.75 * np.abs(even - true).mean()


def test_the_evidence_matches_plain_monte_carlo():
    rows = np.arange(4)
    mean, log_spread, logit_rho = (
        np.random.default_rng(1).normal([5, np.log(2.2), logit(0.7)], [2.5, 0.6, 1], (200_000, 3)).T
    )
    spread, rho = np.exp(log_spread)[:, None], logistic.cdf(logit_rho)[:, None]
    latent = logistic(mean[:, None] + spread * rho * MERIT[rows], spread * np.sqrt(3 * (1 - rho**2)) / np.pi)
    likelihood = (latent.cdf(LEVELS[rows] + 0.5) - latent.cdf(LEVELS[rows] - 0.5)).prod(axis=1)
    assert calibrate(MERIT, labelled(rows, False), VAGUE).log_evidence == pytest.approx(
        np.log(likelihood.mean()), abs=0.1
    )


def test_contradictory_labels_still_give_ordered_cuts():
    merit = norm.ppf(np.linspace(0.01, 0.99, 400))
    backwards = HumanLabels(np.arange(400), np.repeat([3, 2, 1, 0], 100), np.zeros(400, bool), 4)
    distribution, cuts, _ = calibrate(merit, backwards, VAGUE).decide(merit, backwards)
    assert (np.diff(cuts) >= 0).all()
    np.testing.assert_allclose(distribution.sum(axis=1), 1)
