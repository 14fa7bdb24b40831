"""Models that an earlier release saved must keep opening, and keep their scores.

The folders in stored_models/ were fitted to the example cohort. Never fit them again: add a new one for a new format.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from support import read_rows

from tgod import Scorer

STORED = Path(__file__).parent / "stored_models"


@pytest.mark.parametrize(("name", "scores"), json.loads((STORED / "scores.json").read_text()).items())
def test_a_stored_model_gives_the_scores_that_it_gave_when_saved(name, scores, example):
    assert Scorer.load(STORED / name).predict(example[0]).tolist() == scores


@pytest.mark.parametrize(("name", "details"), json.loads((STORED / "details.json").read_text()).items())
def test_a_stored_model_gives_the_same_codes_and_confidence(name, details, example):
    found = Scorer.load(STORED / name).details(example[0])
    assert found["code"].tolist() == details["code"]
    for column in ("predicted", "confidence"):
        np.testing.assert_allclose(found[column], np.array(details[column], float), atol=2e-4)


def test_a_model_of_format_1_still_scores_a_file_and_gets_an_audit(tgod, example_file, tmp_path):
    tgod("score", example_file, "--model", STORED / "format_1_linear", "--out", tmp_path / "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert [float(row["predicted"]) for row in rows] == json.loads((STORED / "scores.json").read_text())[
        "format_1_linear"
    ]
    assert {(row["confidence"], row["review"]) for row in rows} == {("", ""), ("", "audit")}


def test_a_stored_keystroke_model_gives_the_same_scores(tgod, example_file, tmp_path):
    tgod("keystrokes", "score", example_file, "--model", STORED / "format_2_keystrokes", "--out", tmp_path / "out.csv")
    scores = [float(row["predicted"]) for row in read_rows(tmp_path / "out.csv")]
    np.testing.assert_allclose(scores, json.loads((STORED / "keystroke_scores.json").read_text()), atol=1e-4)
