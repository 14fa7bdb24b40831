import numpy as np
import pytest
from scipy.stats import multivariate_normal

from teachers import correction
from teachers.correction import Correction
from teachers.picking import NOISE_VARIANCE, most_informative, without_outliers

RANDOM = np.random.default_rng(0)
COLUMNS = np.c_[RANDOM.normal(size=(300, 8)), np.ones(300)]  # ranking, two signals, five of content, constant
SCORES = 0.5 * COLUMNS[:, 0] + COLUMNS[:, 4] + 0.3 * RANDOM.normal(size=300)


@pytest.mark.parametrize("count", [5, 40])
def test_the_evidence_is_the_normal_density(count):
    features, targets = COLUMNS[:count], SCORES[:count]
    expected = [
        multivariate_normal.logpdf(targets, cov=features @ features.T + noise * np.eye(count))
        for noise in correction.NOISE_VARIANCES
    ]
    np.testing.assert_allclose(correction._log_evidence(features, targets) - count / 2 * np.log(2 * np.pi), expected)


FEATURES, RANKING, FREE = COLUMNS[:, :8], np.eye(8)[0], np.zeros(3, bool)


def test_labels_teach_what_the_ranking_misses():
    weights, _ = Correction(0.1, 0.02, 0.1).apply(FEATURES[:60], FREE, RANKING, 0.5, SCORES[:60])
    assert np.corrcoef(COLUMNS[60:, 0], SCORES[60:])[0, 1] < 0.55
    assert np.corrcoef(FEATURES[60:] @ weights, SCORES[60:])[0, 1] > 0.93


@pytest.mark.parametrize("count", [7, 30])
def test_held_out_merit_is_what_a_refit_without_that_label_gives(monkeypatch, count):
    monkeypatch.setattr(correction, "VARIANCE_STEPS", (0,))
    monkeypatch.setattr(correction, "NOISE_VARIANCES", (0.3,))

    def fit(rows):
        return Correction(0.1, 0.02, 0.1).apply(FEATURES[rows], FREE, RANKING, 0.5, SCORES[rows])

    rows = np.arange(count)
    refits = [FEATURES[row] @ fit(np.delete(rows, row))[0] for row in rows]
    np.testing.assert_allclose(fit(rows)[1], refits, atol=1e-3)


def test_labels_cannot_make_errors_earn_marks():
    scores, guarded = SCORES - FEATURES[:, 1], np.array([False, True, False])
    free, held = (Correction(0.1, 0.1, 0.1).apply(FEATURES, own, RANKING, 0.5, scores)[0] for own in (FREE, guarded))
    assert free[1] == pytest.approx(-1, abs=0.1)
    assert held[1] == 0


def test_outliers_are_no_candidates_unless_they_are_needed():
    signals = FEATURES[:40] + 6 * (np.arange(40) == 7)[:, None]
    assert 7 not in without_outliers(signals, np.arange(40), 30)
    assert len(without_outliers(signals, np.arange(40), 40)) == 40


def test_each_pick_is_the_best_in_a_band_not_yet_used():
    features, labelled, candidates = COLUMNS[:42], [40, 41], np.arange(40)

    def mean_variance(rows):
        covariance = np.linalg.inv(np.eye(9) + features[rows].T @ features[rows] / NOISE_VARIANCE)
        return np.trace(features @ covariance @ features.T)

    expected = []
    for _ in range(4):
        free = [row for row in candidates if row // 10 not in [taken // 10 for taken in expected]]
        expected.append(min(free, key=lambda row: mean_variance([*labelled, *expected, row])))
    assert most_informative(features, np.array(labelled), candidates, 4).tolist() == expected
