import math

import numpy as np
import pytest

from tgod import Scale, TgodError
from tgod.engine.labels import Labels, check_labels, check_role


def labels(scores, roles=None, scale=None):
    return check_labels(["text"] * len(scores), scores, scale, "row {}".format, roles)


@pytest.mark.parametrize(
    ("counts", "role"),
    [
        ([1, 1, 1, 1, 1, 1], "anchor"),
        ([1, 4, 10, 10, 10, 6], "anchor"),
        ([2, 3, 2, 4, 3, 2], "anchor"),
        ([0, 1, 4, 4, 1, 0], "sample"),
        ([1, 3, 11, 12, 2, 1], "sample"),
    ],
)
def test_the_role_is_judged_from_the_counts(counts, role):
    levels = np.repeat(np.arange(6), counts)
    assert Labels(np.arange(len(levels)), levels, Scale(1, 6)).assumed_role == role


def test_stated_roles_win_and_the_rest_are_judged_together():
    mixed = labels([1, 2, 3, 2, 2, 2, math.nan], ["", "", "", "sample", "sample", "anchor", ""])
    assert mixed.scale == Scale(1, 3)
    assert mixed.for_teacher().anchors.tolist() == [True, True, True, False, False, True]


def test_a_stated_sample_does_not_show_the_scale():
    with pytest.raises(TgodError, match="Give the scale"):
        labels([1, 2, 3], ["sample"] * 3)


def test_an_unknown_role_is_refused_by_row():
    with pytest.raises(TgodError, match="row 1: the role 'pupil'"):
        check_role("pupil", "row 1")
