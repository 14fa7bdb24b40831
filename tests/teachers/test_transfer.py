from dataclasses import replace

import numpy as np
import pytest

from teachers.base import Precedent
from teachers.calibration import ScorePrior
from teachers.transfer import Transfer

PRIOR = ScorePrior(mean=0.5, mean_sd=0.1, spread=0.2, spread_log_sd=0.2, rho=0.5, rho_logit_sd=0.3)
TRANSFER = Transfer(signals=0.3, key=0.2, level=0.4, noise=0.5, most_labels=50, peers=1, level_by_key=0)


def precedent(seed, size, signals=("a", "b", "c"), n_levels=4):
    random = np.random.default_rng(seed)
    values, key = random.normal(size=(size, len(signals))), random.normal(size=(size, 2))
    scores = values[:, 0] + key[:, 1] + random.normal(size=size) + seed
    surprise = np.array([0.1 * seed, -0.2])
    return Precedent(
        list(signals), values, random.normal(size=size), scores, key, np.zeros(2), 2, 50, n_levels, surprise
    )


def test_the_weights_are_the_posterior_mean_of_a_model_with_a_level_for_each_prompt():
    others = [precedent(1, 5), precedent(2, 40)]
    signals, key, _ = TRANSFER.learn(precedent(0, 0), others, PRIOR)
    precision, pull = np.diag(1 / np.array([0.1] * 3 + [0.1] * 2)), np.zeros(5)
    for other in others:
        size, design = len(other.scores), np.hstack([other.values, other.key])
        errors = np.linalg.inv((0.5 * np.eye(size) + 0.4) * (1 + size / 50))
        precision, pull = (
            precision + design.T @ errors @ design,
            pull + design.T @ errors @ (other.scores - 0.5 * other.ranking),
        )
    np.testing.assert_allclose(np.r_[signals, key], np.linalg.solve(precision, pull) / PRIOR.rho)


def test_signals_are_matched_by_name_and_the_order_of_the_prompts_changes_nothing():
    others = [precedent(1, 30, ("c", "x")), precedent(2, 30, ("c", "b"))]
    forwards, backwards = (TRANSFER.learn(precedent(0, 0), own, PRIOR)[0] for own in (others, others[::-1]))
    assert forwards.tolist() == backwards.tolist()
    assert (forwards[0], forwards.argmax()) == (0, 2)


def test_only_prompts_on_the_same_scale_move_the_prior_on_it():
    others = [precedent(1, 9), precedent(2, 9), precedent(3, 9, n_levels=7)]
    *_, prior = TRANSFER.learn(precedent(0, 0), others, PRIOR)
    assert (prior.mean, prior.spread) == pytest.approx((0.5 + 0.3 / 3, 0.2 * np.exp(-0.4 / 3)))
    assert TRANSFER.learn(replace(precedent(0, 0), n_levels=3), others, PRIOR)[2] == PRIOR
