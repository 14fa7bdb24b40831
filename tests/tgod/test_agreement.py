import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from tgod.agreement import quadratic_weighted_kappa


def test_skipped_scores_keep_their_distance():
    assert quadratic_weighted_kappa([8, 4, 6, 3], [9, 4, 5, 12]) == pytest.approx(-0.0921052632)


@given(st.integers(0, 1000))
def test_half_points_agree_with_the_table_form(seed):
    human, machine = np.random.default_rng(seed).integers(0, 9, (2, 30))
    expected = cohen_kappa_score(human, machine, labels=range(9), weights="quadratic")
    assert quadratic_weighted_kappa(1 + human / 2, 1 + machine / 2) == pytest.approx(expected)


def test_it_is_undefined_without_variation():
    assert math.isnan(quadratic_weighted_kappa([2, 2], [2, 2]))
    assert math.isnan(quadratic_weighted_kappa([], []))
