"""Models that an earlier release saved must keep opening, and keep their scores.

The folders in stored_models/ were fitted to the example cohort. Never fit them again: add a new one for a new format.
"""

import json
from pathlib import Path

import pytest

from tgod import Scorer

STORED = Path(__file__).parent / "stored_models"


@pytest.mark.parametrize(("name", "scores"), json.loads((STORED / "scores.json").read_text()).items())
def test_a_stored_model_gives_the_scores_that_it_gave_when_saved(name, scores, example):
    assert Scorer.load(STORED / name).predict(example[0]).tolist() == scores
