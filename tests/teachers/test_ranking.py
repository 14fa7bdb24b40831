"""The default teacher on made-up cohorts, whose truth is known."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, logit

from teachers.base import HumanLabels
from teachers.calibration import ScorePrior, calibrate
from teachers.expected_agreement import LearningCurve, expected_agreement
from teachers.genres import genre_of
from tgod import settings
from tgod.agreement import quadratic_weighted_kappa

RANDOM = np.random.default_rng(0)
LENGTH, LANGUAGE = RANDOM.normal(size=(2, 600))
ACCURACY = ("spelling", "capitals", "sentence_control", "fluency")


def teacher_with(*overrides):
    return settings.method_from(settings.compose("default", overrides)).teacher


def prepared(*overrides):
    """Essays of about 300 words, whose length and language are independent."""
    teacher, random = teacher_with(*overrides), np.random.default_rng(1)
    signals = np.column_stack([LANGUAGE if name in ACCURACY else 17 + LENGTH for name in teacher.signals])
    model = np.column_stack([LANGUAGE, LANGUAGE, LANGUAGE, random.normal(size=(600, 5))])
    return teacher.prepare({"signals": signals + 0.2 * random.normal(size=signals.shape), "language_model": model}, "")


def levels_of(quality):
    return (2 + 0.8 * quality + 0.3 * np.random.default_rng(2).normal(size=600)).round().clip(0, 4).astype(int)


def anchors(levels, given=range(5), trait=""):
    rows = np.array([np.flatnonzero(levels == level)[0] for level in range(5)])
    return HumanLabels(rows, np.array(given), np.ones(5, bool), 5, trait=trait)


@pytest.mark.parametrize(("quality", "kinds"), [(LENGTH, {"development", "source"}), (LANGUAGE, {"language"})])
def test_the_labels_choose_the_kind_of_rubric(quality, kinds):
    levels = levels_of(quality)
    pseudo = prepared().teach(HumanLabels(np.arange(30), levels[:30], np.zeros(30, bool), 5))
    assert sum(pseudo.diagnosis.rubrics[kind] for kind in kinds) > 0.9
    assert quadratic_weighted_kappa(levels, pseudo.levels) > 0.78


def test_a_traits_name_hints_and_what_the_user_states_counts_for_more():
    levels = levels_of((LENGTH + LANGUAGE) / 2**0.5)

    def belief(trait, *overrides):
        return prepared(*overrides).teach(anchors(levels, trait=trait)).diagnosis.rubrics["language"]

    assert belief("Content") < belief("") == belief("mark") < belief("GrammarScore")
    assert belief("GrammarScore") == belief("grammar_1") < belief("", "teacher.rewards=[grammar]")


@pytest.mark.parametrize(("given", "slip"), [([4, 1, 2, 3, 4], 0), ([0, 1, 2, 3, 0], 4)])
def test_one_mistyped_anchor_is_named_and_does_little_harm(given, slip):
    levels, cohort = levels_of((LENGTH + LANGUAGE) / 2**0.5), prepared()
    sound, spoilt = cohort.teach(anchors(levels)), cohort.teach(anchors(levels, given))
    assert not len(sound.diagnosis.doubted)
    assert spoilt.diagnosis.doubted.tolist() == [anchors(levels).rows[slip]]
    assert not spoilt.diagnosis.reversed
    assert quadratic_weighted_kappa(levels, spoilt.levels) > quadratic_weighted_kappa(levels, sound.levels) - 0.12


def test_the_priors_change_smoothly_with_length():
    genres, words = list(teacher_with().genres.values()), np.geomspace(10, 1000, 200)
    found = [genre_of(genres, np.full(50, count**0.5)) for count in words]
    for before, after in itertools.pairwise(found):
        assert max(abs(before.rubrics[kind] - after.rubrics[kind]) for kind in before.rubrics) < 0.04
        assert abs(before.scores.mean_sd - after.scores.mean_sd) < 0.01
    assert (found[0].rubrics["facts"], found[-1].rubrics["facts"]) == (1, 0)


def test_the_interval_covers_the_agreement_of_cohorts_that_are_drawn_from_the_prior():
    prior, random, covered, errors = ScorePrior(0.5, 0.08, 0.17, 0.15, 0.7, 0.6), np.random.default_rng(3), [], []
    for _ in range(100):
        merit, rho = random.normal(size=400), expit(random.normal(logit(0.7), 0.6))
        latent = rho * merit + (1 - rho**2) ** 0.5 * random.normal(size=400)
        levels = (random.normal(3, 0.48) + 1.19 * random.lognormal(0, 0.15) * latent).round().clip(0, 6).astype(int)
        fit = calibrate(merit, labels := HumanLabels(np.arange(20), levels[:20], np.zeros(20, bool), 7), prior)
        cuts = fit.decide(merit, labels)[1]
        expected = expected_agreement(fit, merit, cuts, 20, LearningCurve(0.3, 30))
        found = quadratic_weighted_kappa(levels[20:], np.searchsorted(cuts, merit[20:]))
        covered.append(expected.low <= found <= expected.high)
        errors.append(expected.qwk - found)
        assert expected.qwk < expected.with_more[10] < expected.with_more[30] < expected.with_more[100] < 1
    assert 0.83 <= np.mean(covered) <= 0.99
    assert abs(np.mean(errors)) < 0.03
