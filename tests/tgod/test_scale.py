import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgod import Scale, TgodError
from tgod.engine.labels import infer_scale


def inferred(scores):
    try:
        return infer_scale(scores, [""] * len(scores))
    except TgodError:
        return None


@given(st.integers(-10, 10), st.integers(1, 60), st.sampled_from([0.1, 0.25, 0.5, 1, 5]))
def test_levels_and_scores_map_onto_each_other(low, steps, step):
    scale = Scale.parse(str(Scale(low, low + steps * step, step)))
    assert scale.n_levels == steps + 1
    assert [scale.level(score) for score in scale.points] == list(range(steps + 1))
    assert not any(score in scale for score in (low - step, low + step / 2, low + (steps + 1) * step))


@pytest.mark.parametrize("text", ["", "6", "1-6", "6:1", "1:6:0", "1:6:2", "1:inf", "a:b", "nan:3", "0:1e9", "1:2:3:4"])
def test_what_is_not_a_scale_is_refused(text):
    with pytest.raises(TgodError, match="scale"):
        Scale.parse(text)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 2, 3, 4, 5, 6], Scale(1, 6)),
        ([0, 1], Scale(0, 1)),
        ([1, 3, 5], Scale(1, 5)),
        ([1, 1.5, 2, 3, 3.5, 4], Scale(1, 4, 0.5)),
        ([1, *[2, 3, 4, 5] * 3], Scale(1, 5)),
        ([10, *[20, 30] * 100, 40], Scale(10, 40, 10)),
        ([3, 4, 4, 3, 4, 2, 4, 3, 5, 4], None),
        ([3, 4], None),
        ([1, 6], None),
        ([30, 35, 37, 40, 45], None),
    ],
)
def test_the_scale_is_inferred_only_where_the_scores_show_it(scores, expected):
    assert inferred(scores) == expected


def test_blind_samples_of_a_bell_shaped_cohort_are_rarely_taken_for_anchors():
    random = np.random.default_rng(0)
    samples = [np.clip(random.normal(3.5, 0.8, size).round(), 1, 6) for size in (10, 20, 30, 50) for _ in range(100)]
    assert np.mean([inferred(sample.tolist()) is not None for sample in samples]) < 0.01
