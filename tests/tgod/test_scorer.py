import json
import math
import shutil

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import cohen_kappa_score

from tgod import Scale, Scorer, TgodError
from tgod.text.essays import Essays

STUDENTS = {
    "cnn_lstm_att": ["cnn_lstm_att"],
    "ha_lstm, regression": ["ha_lstm", "head=regression"],
    "faithful": ["faithful_cnn_lstm_att", "student.max_epochs=4"],
    "frozen bert": ["bert", "student.trained_layers=1"],
    "partly reused bert": ["bert", "student.trained_layers=1", "student.reuse_gigabytes=0.0005", "head=regression"],
    "whole bert": ["bert", "student.trained_layers=all", "head=regression"],
}


@pytest.fixture(scope="module", params=["default", "strong", *STUDENTS])
def fitted(request, example, small_paper, tiny_bert):
    if request.param == "strong":
        small = [
            f"{part}.model={tiny_bert}"
            for part in ("student.members.transformer", "views.language_model", "views.meaning")
        ]
        return Scorer("strong", overrides=[*small, "student.members.transformer.max_epochs=1"]).fit(*example)
    if request.param == "default":
        return Scorer().fit(*example)
    return Scorer("paper", overrides=small_paper(*STUDENTS[request.param])).fit(*example)


@pytest.fixture(scope="module")
def saved(example, small_paper, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    Scorer("paper", overrides=small_paper()).fit(*example).save(folder)
    return folder


def test_each_student_learns_the_examples_order(fitted, example):
    assert fitted.scale_ == Scale(1, 5)
    scored = fitted.details_["code"] == ""
    assert set(fitted.transduction_[scored]) <= {1, 2, 3, 4, 5}
    # The example's better essays are also its longer ones.
    assert spearmanr(fitted.transduction_[scored], np.array(list(map(len, example[0])))[scored]).statistic > 0.7


def test_a_saved_model_repeats_the_scores_in_any_company(fitted, example, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = Scorer.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(example[0]), fitted.transduction_)
    for name, column in loaded.details(example[0]).items():
        np.testing.assert_array_equal(column, fitted.details_[name], name)
    alone = [loaded.predict([text])[0] for text in example[0][:12]]
    np.testing.assert_array_equal(alone, fitted.transduction_[:12])


def test_a_saved_model_holds_no_pickle_no_path_and_no_rare_word(fitted, example, tmp_path):
    fitted.save(tmp_path / "model")
    files = list((tmp_path / "model").rglob("*.*"))
    assert {file.suffix for file in files} - {".txt"} == {".json", ".safetensors", ".md"}
    # The folders inside are copies of public models, whose vocabularies have every common word.
    content = b" ".join(file.read_bytes() for file in files if file.parent.name == "model").lower()
    assert str(tmp_path.parent).encode() not in content
    assert Essays(example[0]).essays_per_term["grandfather"] == 1
    assert b"grandfather" not in content


def test_odd_texts_get_a_score_only_beside_a_humans_and_blank_ones_never(fitted):
    texts = ["🙂", "zzzz qqqq", "word " * 3000, "", None, math.nan, " \n"]
    assert np.isnan(fitted.predict(texts)).all()
    scores = fitted.details(texts, [1] * 7)["predicted"]
    assert set(scores[:3]) <= {1, 2, 3, 4, 5}
    assert np.isnan(scores[3:]).all()
    assert fitted.predict([]).shape == (0,)


def test_the_seed_decides_the_model_and_the_callers_random_state_is_kept(example, small_paper):
    def weights(seed):
        scorer = Scorer("paper", seed=seed, overrides=small_paper("cnn_lstm_att", "student.max_epochs=1"))
        return scorer.fit(*example).model_.predictor.network.head.linear.weight

    state = torch.get_rng_state()
    assert torch.equal(weights(0), weights(0))
    assert not torch.equal(weights(0), weights(1))
    assert torch.equal(state, torch.get_rng_state())


def test_it_behaves_as_a_scikit_learn_estimator(example, saved):
    scorer = clone(Scorer("paper", scale=(1, 5), seed=3))
    assert scorer.get_params()["seed"] == 3
    with pytest.raises(NotFittedError):
        scorer.predict(["text"])
    loaded, texts = Scorer.load(saved), [*example[0], "no", ""]
    human, counted = [1 + len(text) % 5 for text in texts], np.nan_to_num(loaded.predict(texts), nan=1)
    assert counted[-2:].tolist() == [1, 1]
    assert loaded.score(texts, human) == pytest.approx(
        cohen_kappa_score(human, counted, labels=range(1, 6), weights="quadratic")
    )


@pytest.mark.parametrize(
    ("texts", "scores", "message"),
    [
        ("one essay", [1], "as a list"),
        (["a", "b"], [1], "2 texts but 1 scores"),
        (["a", 5], [1, 2], "Essay 1 is of type int"),
        (["a", "b"], [1, "2"], "not a number"),
        (["a", "b", ""], [1, 1, 2], "two distinct scores"),
        (["a", "b"], [1, 5.5], "Essay 1: the score 5.5 is not on the scale 1:5"),
    ],
)
def test_bad_input_is_refused(texts, scores, message):
    with pytest.raises(TgodError, match=message):
        Scorer(scale="1:5").fit(texts, scores)


@pytest.mark.parametrize("name", ["student.safetensors", "vocabulary.json", "model.json"])
def test_a_damaged_model_is_refused_by_name(saved, tmp_path, name):
    folder = shutil.copytree(saved, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes().replace(b"5", b"6", 1) + b" ")
    with pytest.raises(TgodError, match=name):
        Scorer.load(folder)


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "model")
    (folder / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(TgodError, match="Upgrade tgod"):
        Scorer.load(folder)


def test_saving_replaces_a_model_but_never_a_users_files(saved, tmp_path):
    scorer, folder = Scorer.load(saved), tmp_path / "model"
    scorer.save(folder)
    scorer.save(folder)
    assert list(tmp_path.iterdir()) == [folder]
    (folder / "marks.csv").write_text("mine")
    with pytest.raises(TgodError, match=r"marks\.csv"):
        scorer.save(folder)
    assert (folder / "marks.csv").read_text() == "mine"
