import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from teachers.base import HumanLabels, PseudoLabels
from teachers.propagation import LabelPropagation
from teachers.selection import Selection


def teach(views, labelled, levels, n_levels, k=5, alpha=0.9, decode="argmax"):
    teacher = LabelPropagation(k, alpha, 1.0, decode, "exact", 0)
    prepared = teacher.prepare(dict(enumerate(views)), torch.device("cpu"))
    return prepared.teach(HumanLabels(np.array(labelled), np.array(levels), np.ones(len(levels), bool), n_levels))


def closed_form(points, seeds, k, alpha):
    distances = cdist(points, points, "sqeuclidean") + np.diag(np.full(len(points), np.inf))
    kth = np.sort(distances)[:, k - 1]
    weights = np.exp(-distances / (2 * kth.mean())) * (distances <= kth[:, None])
    weights = np.maximum(weights, weights.T)
    normalised = weights / np.sqrt(np.outer(weights.sum(1), weights.sum(1)))
    mass = np.linalg.solve(np.eye(len(points)) - alpha * normalised, seeds)
    return mass / mass.sum(1, keepdims=True)


@given(seed=st.integers(0, 20), alpha=st.sampled_from([0.5, 0.9, 0.99]))
def test_the_teacher_is_the_mean_of_each_graphs_closed_form(seed, alpha):
    random = np.random.default_rng(seed)
    views = [random.normal(size=(40, 6)), 50 * random.normal(size=(40, 9))]
    seeds = np.zeros((40, 5))
    seeds[[3, 7, 11, 12], [0, 4, 2, 2]] = 1
    expected = np.mean([closed_form(view, seeds, 8, alpha) for view in views], axis=0)

    pseudo = teach(views, [3, 7, 11, 12], [0, 4, 2, 2], 5, k=8, alpha=alpha)
    np.testing.assert_allclose(pseudo.distribution, expected, atol=1e-5)
    np.testing.assert_array_equal(pseudo.levels[13:], expected.argmax(1)[13:])
    np.testing.assert_array_equal(pseudo.levels[[3, 7, 11, 12]], [0, 4, 2, 2])


def test_mean_decoding_gives_the_scores_between_two_anchors():
    line = np.arange(41.0)[:, None] ** 1.01
    assert set(teach([line], [0, 40], [0, 4], 5).levels) == {0, 4}
    levels = teach([line], [0, 40], [0, 4], 5, decode="mean").levels
    assert set(levels) == {0, 1, 2, 3, 4}
    assert (np.diff(levels) >= 0).all()


def test_essays_that_no_label_reaches_follow_their_nearest_essay_and_are_never_selected():
    points = np.concatenate([centre + np.linspace(0, 1, 10) for centre in (0, 100, 200)])[:, None]
    pseudo = teach([points], [0, 10], [0, 3], 4)
    assert pseudo.reached.tolist() == [True] * 20 + [False] * 10
    assert pseudo.levels.tolist() == [0] * 10 + [3] * 20
    assert Selection(50, 1).choose(pseudo, np.array([0, 10])).tolist() == [*range(1, 10), *range(11, 20)]


@pytest.mark.parametrize("points", [np.zeros((30, 3)), np.eye(2), np.r_[np.linspace(0, 1, 4000), 1e6][:, None]])
def test_identical_tiny_and_lopsided_cohorts_give_finite_labels(points):
    pseudo = teach([points], [0, 1], [1, 2], 4)
    assert np.isfinite(pseudo.distribution).all()
    assert set(pseudo.levels) == {1, 2}


def test_selection_keeps_the_most_confident_share_of_each_level():
    certainty = np.r_[np.linspace(0.51, 0.99, 400), np.linspace(0.49, 0.01, 100), np.full(20, 0.0)]
    levels = np.repeat([0, 1, 2], [400, 100, 20])
    pseudo = PseudoLabels(levels, np.c_[certainty, 1 - certainty], levels, np.array([0.5]))
    chosen = Selection(at_least=50, share=0.25).choose(pseudo, np.array([], int))
    assert chosen.tolist() == [*range(300, 400), *range(450, 520)]
