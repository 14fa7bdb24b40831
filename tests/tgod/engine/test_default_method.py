"""The default method as a whole. The real essays are parts of cohorts, to keep this quick."""

import numpy as np
import pytest
from gaming import shares_that_gain

from tgod import Scorer, settings
from tgod.config import build, shipped
from tgod.engine.cohort import Cohort
from tgod.engine.explanation import LANGUAGE
from tgod.experiments.corpus import Corpus
from tgod.experiments.designs import draw_labels
from tgod.text.essays import Essays


@pytest.fixture(scope="module")
def corpus(asap):
    return build(Corpus, shipped("data", "asap") | {"path": asap}, "data")


def cohort_of(prompt, method="default"):
    config = settings.compose(method)
    return Cohort(prompt.texts, settings.method_from(config), settings.runtime_from(config))


def mean_qwk(prompt, cohort, design, size):
    draws = [draw_labels(prompt, cohort, design, size, 0, number) for number in range(5)]
    return np.mean([prompt.agreement(cohort.fit(labels, 0).scores, labels) for labels in draws])


def test_it_beats_length_and_gains_from_more_labels(corpus):
    prompt = corpus.prompt("7").only(np.arange(600))
    default = cohort_of(prompt)
    length = mean_qwk(prompt, cohort_of(prompt, "length"), "anchors", 1)
    assert 0.6 < length < mean_qwk(prompt, default, "anchors", 1) - 0.04
    assert mean_qwk(prompt, default, "anchors", 1) < mean_qwk(prompt, default, "picked", 100) - 0.02


def test_the_student_repeats_its_teacher_and_tampering_rarely_pays(corpus):
    prompt = corpus.prompt("5")
    inside = prompt.only(np.arange(500))
    cohort = cohort_of(inside)
    fit = cohort.fit(draw_labels(inside, cohort, "anchors", 1, 0, 0), 0)
    assert np.mean(fit.scores == fit.teacher_scores) > 0.99
    gains = shares_that_gain(fit.model, prompt.texts[1000:1100], corpus.prompt("1").texts, seed=0)
    assert max(gains["doubled"], gains["stuffed"], gains["shuffled"]) <= 0.02
    assert gains["padded"] < 0.06


@pytest.mark.parametrize(
    "texts",
    [
        ["a", "b"],
        ["the same words"] * 6,
        ["🙂", "🙂 🙂 🙂 ✨", "✨", "!"],
        ["我来了。", "我今天很早就来了学校因为要考试。", "我来学校了。"],
    ],
)
def test_degenerate_cohorts_get_scores_on_the_scale(texts):
    scorer = Scorer(scale="0:3").fit(texts, [1, 2] + [None] * (len(texts) - 2))
    assert set(scorer.transduction_) <= {0, 1, 2, 3}
    np.testing.assert_array_equal(scorer.predict(texts), scorer.transduction_)


def test_identical_essays_get_the_score_between_their_labels():
    assert Scorer(scale="0:4").fit(["the same words"] * 6, [1, 3] + [None] * 4).transduction_.tolist() == [2] * 6


def test_the_language_model_lifts_learners_essays_above_the_fast_method(ellipse):
    prompt = build(Corpus, shipped("data", "ellipse") | {"path": ellipse}, "data").prompt("1").only(np.arange(300))
    fast, default = (mean_qwk(prompt, cohort_of(prompt, method), "anchors", 1) for method in ("fast", "default"))
    assert default > max(0.6, fast + 0.05)


def test_errors_never_count_for_a_writer_in_an_explanation(example):
    polished = max(example[0], key=len)
    careless = (
        polished.lower().replace("the ", "teh ").replace("would", "wuld").replace(" is ", " are ").replace(",", "")
    )
    scorer = Scorer().fit(*example)
    good, poor = scorer.explain(polished), scorer.explain(careless)
    assert good.unrounded == pytest.approx(good.average + sum(good.qualities.values()))
    for quality in (LANGUAGE, "Spelling, capitals and sentence control"):
        assert good.qualities[quality] > poor.qualities[quality]


def test_an_encoder_that_joins_the_teacher_is_read_in_new_essays(example, tiny_bert, tmp_path):
    overrides = ["+view@views.extra=minilm", f"views.extra.model={tiny_bert}", "views.extra.layer=1"]
    scorer = Scorer("fast", overrides=overrides).fit(*example)
    scorer.save(tmp_path / "model")
    loaded, without = Scorer.load(tmp_path / "model"), Scorer("fast").fit(*example)
    np.testing.assert_array_equal(loaded.predict(example[0]), scorer.transduction_)
    assert np.nanmax(abs(loaded.predict_unrounded(example[0]) - without.predict_unrounded(example[0]))) > 0.01
    predictor = loaded.model_.predictor
    assert predictor.weights_of("extra", predictor.embed(Essays(example[0][:1]))).any()
