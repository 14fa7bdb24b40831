"""What a fit says of its labels and of itself, through each interface."""

import logging
import re

import numpy as np
import pytest
from support import read_rows, write_records

from tgod import Scorer, TgodError
from tgod.agreement import quadratic_weighted_kappa
from tgod.engine.confidence import ConfidenceModel


def ends(scores):
    given = [score for score in scores if score is not None]
    return min(given), max(given)


def test_a_scale_where_the_lowest_is_best_stops_the_run(tgod, example, example_file, tmp_path):
    total = sum(ends(example[1]))
    rows = [row | {"score": row["score"] and total - float(row["score"])} for row in read_rows(example_file)]
    command = ["score", write_records(tmp_path / "essays.csv", rows), "--out", tmp_path / "out.csv"]
    with pytest.raises(TgodError, match=r"against the writing.* as in 5,4,3,2,1.* --set teacher.check_direction=false"):
        tgod(*command)
    assert not (tmp_path / "out.csv").exists()
    tgod(*command, "--set", "teacher.check_direction=false")
    assert len(read_rows(tmp_path / "out.csv")) == len(rows)


def test_labels_that_are_too_few_to_show_a_reversal_get_a_warning(example, caplog):
    order = np.argsort(list(map(len, example[0])))
    given = {order[15]: 2, order[45]: 1}
    Scorer("fast", scale="1:2").fit(example[0], [given.get(row) for row in range(60)])
    assert "seem to fall as the writing gets better" in caplog.text


def test_a_mistyped_score_is_named_and_stays_final(example, caplog):
    (texts, scores), (low, high) = example, ends(example[1])
    row, sound = scores.index(low), Scorer(scale=(low, high)).fit(*example)
    assert not len(sound.doubted_)
    spoilt = Scorer(scale=(low, high)).fit(texts, [high if at == row else own for at, own in enumerate(scores)])
    assert spoilt.doubted_.tolist() == [row]
    assert re.search(rf"Check these human scores.*{row}.* \({high:g}\)", caplog.text)
    assert spoilt.results()["final"][row] == high
    assert quadratic_weighted_kappa(*np.nan_to_num([sound.transduction_, spoilt.transduction_], nan=low)) > 0.85


def test_each_run_states_its_agreement_and_cautions_when_the_scores_ignore_the_writing(example, caplog, tmp_path):
    caplog.set_level(logging.INFO, "tgod")
    by_length = np.argsort(np.argsort(list(map(len, example[0])))) // 15
    scorer = Scorer(scale="0:3").fit(example[0], [*by_length[:25], *[None] * 35])
    stated = f"{scorer.expected_agreement_.qwk:.2f} (90% interval {scorer.expected_agreement_.low:.2f} to"
    assert stated in caplog.text
    assert "with 30 more" in caplog.text
    assert "Caution" not in caplog.text
    scorer.save(tmp_path / "model")
    assert stated in (tmp_path / "model/README.md").read_text()

    noise = Scorer(scale="0:3").fit(example[0], [*np.random.default_rng(0).permutation(by_length)[:25], *[None] * 35])
    assert noise.expected_agreement_.high < scorer.expected_agreement_.qwk
    assert "Caution" in caplog.text


def test_what_the_rubric_rewards_is_taken_remembered_and_checked(tgod, example, example_file, tmp_path):
    def scores(name, *arguments):
        tgod("score", *arguments, "--out", tmp_path / name)
        return [float(row["predicted"] or 0) for row in read_rows(tmp_path / name)]

    stated = scores("stated.csv", example_file, "--rewards", "Grammar, spelling")
    assert stated != scores("plain.csv", example_file)
    assert stated == scores("again.csv", tmp_path / "stated.csv", "--refit")
    assert stated == np.nan_to_num(Scorer(rewards=["grammar", "spelling"]).fit(*example).transduction_).tolist()
    with pytest.raises(TgodError, match=r"can reward development, .* 'neatness' is not known"):
        Scorer(rewards="neatness").fit(*example)
    with pytest.raises(TgodError, match="'paper' has no use for what the rubric rewards"):
        Scorer("paper", rewards="language").fit(*example)


def test_the_expected_gain_is_the_change_in_qwk_when_the_humans_score_is_certain():
    random = np.random.default_rng(0)
    human = random.integers(0, 5, 3000)
    machine, certain = (human + random.integers(-2, 3, 3000)).clip(0, 4), np.eye(5)[human]
    gains = ConfidenceModel({}).for_cohort(certain, machine).gain(certain, machine)
    before = quadratic_weighted_kappa(human, machine)
    changes = [quadratic_weighted_kappa(human, np.where(np.arange(3000) == row, human, machine)) for row in range(50)]
    np.testing.assert_allclose(gains[:50], 3000 * (np.array(changes) - before), atol=0.002)
