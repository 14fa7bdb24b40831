import json

import numpy as np
import pandas
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.model_selection import cross_val_score

from tgod import Scorer, TgodError
from tgod.files import digest


@pytest.fixture(scope="module")
def scored(corpus_rows):
    return [row[2] for row in corpus_rows], np.array([row[3] for row in corpus_rows])


def test_it_takes_x_and_y_as_frames_and_gives_unrounded_scores_and_probabilities(example):
    frame = pandas.DataFrame({"text": example[0], "score": example[1]})
    scorer = Scorer("fast").fit(X=frame[["text"]], y=frame[["score"]])
    np.testing.assert_array_equal(scorer.predict(X=frame[["text"]]), Scorer("fast").fit(*example).transduction_)
    with pytest.raises(TgodError, match="single column"):
        scorer.predict(frame)

    texts = [text for text, code in zip(example[0], scorer.details_["code"], strict=True) if not code]
    found, unrounded, probabilities = (
        scorer.details(texts),
        scorer.predict_unrounded(texts),
        scorer.predict_proba(texts),
    )
    np.testing.assert_array_equal(unrounded.round(), found["predicted"])
    assert unrounded[5] == pytest.approx(np.clip(scorer.explain(texts[5]).unrounded, 1, 5))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    own = probabilities[np.arange(len(texts)), found["predicted"].astype(int) - 1]
    np.testing.assert_allclose(own, found["confidence"], atol=1e-4)
    assert np.isnan([*scorer.predict_proba([""])[0], *scorer.predict_unrounded([""])]).all()


def test_it_works_with_scorers_and_in_a_vote(scored):
    texts, scores = [*scored[0], ""], np.append(scored[1], 0)
    scorer = Scorer("fast", scale="0:3", coded="lowest", zero_means="score")
    errors = cross_val_score(scorer, texts, scores, scoring="neg_root_mean_squared_error", cv=2, error_score="raise")
    assert 0 < -errors.mean() < scores.std() * 0.8
    vote = VotingRegressor([("ours", scorer), ("mean", DummyRegressor())]).fit(texts, scores)
    np.testing.assert_allclose(vote.predict(texts), (scorer.fit(texts, scores).predict(texts) + scores.mean()) / 2)


def test_a_clone_of_a_loaded_model_is_the_same_method(example, tmp_path):
    recipe = {"distribution": [5, 1, 1, 1, 1], "rewards": "language", "prompt": "Write about the lot.", "seed": 4}
    first = Scorer("fast", overrides=["teacher.smoothing=0", "review.share=0.5"], **recipe).fit(*example)
    first.save(tmp_path / "model")
    again = clone(Scorer.load(tmp_path / "model")).fit(*example)
    for name, column in first.details_.items():
        np.testing.assert_array_equal(again.details_[name], column, name)
    assert (first.transduction_ != Scorer("fast").fit(*example).transduction_).any()


def test_a_clone_asks_for_a_path_that_the_model_did_not_keep(example, tiny_vectors, tmp_path):
    Scorer("tsvm", glove=tiny_vectors, overrides=["view=glove"]).fit(*example).save(tmp_path / "model")
    again = clone(loaded := Scorer.load(tmp_path / "model"))
    with pytest.raises(TgodError, match="'glove'"):
        again.fit(*example)
    np.testing.assert_array_equal(
        again.set_params(glove=tiny_vectors).fit(*example).transduction_, loaded.predict(example[0])
    )


@pytest.mark.parametrize(
    "recipe",
    [
        "blrr",
        "tsvm view=glove",
        "frozen view.pooling=sum",
        *(f"frozen view=glove teacher={head}" for head in ("ordinal_logistic", "rbf_svm", "mlp", "random_forest")),
        "frozen view=glove teacher=linear_svm teacher.pca=5",
    ],
)
def test_a_baseline_with_a_head_is_saved_and_scores_new_essays(recipe, scored, tiny_vectors, tmp_path):
    method, *overrides = recipe.split()
    glove = tiny_vectors if "view=glove" in overrides else None
    texts, scores = scored[0][:45], [score if row % 3 else None for row, score in enumerate(scored[1][:45].tolist())]
    scorer = Scorer(method, scale="0:3", glove=glove, overrides=overrides, zero_means="score").fit(texts, scores)
    scorer.save(tmp_path / "model")
    loaded = Scorer.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(texts), scorer.transduction_)
    assert loaded.score(scored[0][45:], scored[1][45:]) > 0.3


@pytest.mark.parametrize(("estimator", "message"), [("os.system", "no scikit-learn"), ("this.Thing", "If you trust")])
def test_a_saved_head_cannot_run_other_code(estimator, message, example, tmp_path):
    Scorer("blrr").fit(*example).save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    del manifest["checksum"]
    manifest["student"]["teacher"] |= {"estimator": estimator, "parameters": {"command": f"touch {tmp_path}/ran"}}
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"checksum": digest(manifest)}))
    with pytest.raises(TgodError, match=message):
        Scorer.load(tmp_path)
    assert not (tmp_path / "ran").exists()
