import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.svm import LinearSVC
from statsmodels.miscmodels.ordinal_model import OrderedModel

from teachers.base import History, HumanLabels
from teachers.episodic import ProtoNet, TransductivePropagation
from teachers.ordinal_logistic import OrdinalLogistic
from teachers.propagation import LabelPropagation
from teachers.supervised import Supervised, tuning_split
from teachers.tsvm import TransductiveSvm, pairs_to_swap, svm_outputs

CPU = torch.device("cpu")
PROPAGATION = LabelPropagation(5, 0.99, 1.0, "argmax", "exact", 100)


def labelled(rows, levels, n_levels):
    return HumanLabels(np.array(rows), np.array(levels), np.ones(len(rows), bool), n_levels)


def test_ordinal_logistic_matches_statsmodels_when_hardly_penalised():
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 3))
    levels = np.array([0, 2, 3, 7])[np.digitize(features @ [1, -2, 0.5] + random.logistic(size=300), [-2, 0, 1])]
    theirs = OrderedModel(levels, features, distr="logit").fit(method="bfgs", disp=False)
    ours = OrdinalLogistic(C=1e9).fit(features, levels)
    np.testing.assert_allclose(ours.predict_proba(features), theirs.predict(features), atol=1e-3)
    assert set(ours.predict(features)) <= {0, 2, 3, 7}


def test_the_batched_svm_matches_liblinear():
    random = np.random.default_rng(0)
    points, costs = random.normal(size=(80, 5)), random.uniform(0.1, 1, (80, 1))
    signs = np.sign(points[:, :3] + random.normal(0, 0.5, (80, 3)))
    arrays = map(torch.tensor, (points, signs, costs, points.T @ (costs * points), np.zeros_like(signs)))
    theirs = [
        LinearSVC(fit_intercept=False, tol=1e-8).fit(points, column, costs[:, 0]).decision_function(points)
        for column in signs.T
    ]
    np.testing.assert_allclose(svm_outputs(*arrays).T, theirs, atol=0.02)


def test_only_opposite_pairs_whose_slacks_sum_above_two_are_swapped():
    signs = torch.tensor([[1.0], [1], [1], [-1], [-1], [-1]])
    outputs = torch.tensor([[-0.5], [0.3], [2], [0.1], [0.2], [-3]])
    assert pairs_to_swap(signs, outputs)[:, 0].tolist() == [True, False, False, False, True, False]


def test_tsvm_finds_the_gap_that_two_labels_miss():
    random = np.random.default_rng(0)
    truth = np.arange(200) % 2
    points = np.column_stack([random.normal(0, 1, 200), 2 * truth - 1 + random.normal(0, 0.1, 200)])
    points[:2] = [[-0.8, -1], [0.8, 1]]

    def errors(guess_cost):
        teacher = TransductiveSvm(1, guess_cost).prepare({"view": points}, CPU)
        return np.sum(teacher.teach(labelled([0, 1], [0, 1], 2)).levels != truth)

    assert errors(1) == 0
    assert errors(1e-5) > 10


def test_the_tuning_split_is_stratified_and_spares_rare_levels():
    levels = np.repeat([0, 1, 2], [40, 8, 3])
    assert np.bincount(levels[tuning_split(levels)], minlength=3).tolist() == [10, 2, 0]


def test_a_head_picks_its_best_candidate_and_fits_pca_on_the_labelled_essays_alone():
    random = np.random.default_rng(0)
    truth = np.arange(200) % 2
    points = np.column_stack([truth + random.normal(0, 0.05, 200), random.normal(0, 0.01, 200)])
    points[100:, 1] *= 1e3  # would take over a PCA of all the essays
    head = Supervised("lasso", "sklearn.linear_model.Lasso", {}, {"alpha": [1e-4, 10, 100]}, pca=1)
    levels = head.prepare({"view": points}, CPU).teach(labelled(range(100), truth[:100], 2)).levels
    assert np.mean(levels[100:] == truth[100:]) > 0.9


@pytest.mark.parametrize("kind", [ProtoNet, TransductivePropagation])
def test_episodes_on_another_prompt_teach_which_directions_matter(kind):
    random = np.random.default_rng(0)

    def prompt():
        levels = np.arange(150) % 3
        return {"view": np.column_stack([levels + random.normal(0, 0.1, 150), random.normal(0, 2, (150, 8))])}, levels

    history, (views, truth) = History(*prompt()), prompt()

    def accuracy(episodes):
        teacher = kind(32, episodes, 30, 3e-3, 0, *[PROPAGATION] * (kind is TransductivePropagation))
        pseudo = teacher.prepare_with(views, history, CPU).teach(labelled([0, 1, 2], [0, 1, 2], 3))
        return np.mean(pseudo.levels == truth)

    assert accuracy(300) > 0.8 > 0.6 > accuracy(1)


def test_tpn_trains_on_the_propagation_that_it_teaches_with():
    points = torch.randn(30, 4, generator=torch.Generator().manual_seed(0))
    tpn = TransductivePropagation(4, 1, 1, 1, 0, PROPAGATION)
    taught = tpn.teacher_on(points).teach(labelled([0, 1, 2], [0, 1, 2], 3)).distribution
    np.testing.assert_allclose(softmax(tpn.query_logits(points, 3), axis=1), taught[3:], atol=1e-4)
