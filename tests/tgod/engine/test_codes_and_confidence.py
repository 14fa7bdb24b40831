"""On a development prompt's real essays."""

import ast
import json
import logging
from pathlib import Path

import numpy as np
import pytest
from unscorable import KINDS, constructed

from tgod import Scorer
from tgod.config import build, shipped
from tgod.engine.confidence import intervals
from tgod.evaluation import reliability
from tgod.experiments.corpus import Corpus

SIZE = 800


@pytest.fixture(scope="module")
def corpus(asap):
    return build(Corpus, shipped("data", "asap") | {"path": asap, "passages": asap.parent / "prompts"}, "data")


@pytest.fixture(scope="module")
def prompt(corpus):
    return corpus.prompt("5")


@pytest.fixture(scope="module")
def scores(prompt):
    return [*prompt.gold.levels[:100].tolist(), *[None] * (SIZE - 100)]


@pytest.fixture(scope="module")
def scorer(corpus, prompt, scores, tmp_path_factory):
    folder = tmp_path_factory.mktemp("p5") / "model"
    Scorer("fast", scale="0:4", prompt=corpus.passage("5")).fit(prompt.texts[:SIZE], scores).save(folder)
    return Scorer.load(folder)


def test_constructed_cases_get_their_code_and_real_essays_hardly_any(scorer, corpus, prompt):
    german = ["Ich habe am Wochenende meine Großeltern besucht, und wir sind zusammen spazieren gegangen."]
    for kind, texts in constructed(prompt.texts, corpus.passage("5"), corpus.prompt("1").texts, german, 30, 0).items():
        details = scorer.details(texts)
        assert np.mean(details["code"] == KINDS[kind]) >= 0.8, kind
        np.testing.assert_array_equal(np.isnan(scorer.predict(texts)), details["code"] != "")
    assert np.mean(scorer.details(prompt.texts[SIZE:])["code"][prompt.gold.levels[SIZE:] > 0] != "") < 0.01


def test_a_story_without_the_key_words_is_not_off_topic_but_an_essay_on_another_prompt_is(corpus):
    stories = corpus.prompt("7")
    scorer = Scorer("fast", scale="0:30").fit(
        stories.texts, [*stories.gold.levels[:30], *[None] * (len(stories.ids) - 30)]
    )
    assert np.sum((scorer.details_["code"] == "Non Specific") & (stories.gold.levels >= 8)) <= 2
    assert np.mean(scorer.details(corpus.prompt("3").texts[:100])["code"] == "Non Specific") > 0.7


def test_confidence_is_calibrated_and_intervals_cover(scorer, prompt):
    details = scorer.details(prompt.texts[SIZE:])
    scored = details["code"] == ""
    details, human = {name: column[scored] for name, column in details.items()}, prompt.gold.levels[SIZE:][scored]
    right = details["predicted"] == human
    assert reliability.calibration_error(details["confidence"], right) < 0.08
    assert reliability.separation(details["confidence"], right) > 0.57
    assert 0.88 < np.mean((details["low"] <= human) & (human <= details["high"])) < 0.99
    assert np.all((details["low"] <= details["predicted"]) & (details["predicted"] <= details["high"]))


def test_confidence_falls_near_a_boundary_and_with_novelty(scorer, prompt):
    from tgod.text.essays import Essays

    result = scorer.model_.predict(texts := prompt.texts[SIZE:])
    off_centre = np.abs(scorer.model_.predictor.positions(Essays(texts)) - result.predicted)
    middle = np.isin(result.predicted, [2, 3])
    assert (
        result.confidence[middle & (off_centre > 0.4)].mean()
        < result.confidence[middle & (off_centre < 0.1)].mean() - 0.08
    )
    central = middle & (off_centre < 0.2)
    assert (
        result.confidence[central & (result.novelty > 1)].mean()
        < result.confidence[central & (result.novelty < 0)].mean() - 0.03
    )


def test_a_saved_model_warns_of_another_prompts_cohort_only(scorer, corpus, prompt, caplog):
    with caplog.at_level(logging.WARNING):
        scorer.predict(prompt.texts[SIZE : SIZE + 40])
        assert not caplog.text
        scorer.predict(corpus.prompt("3").texts[:40])
    assert "unlike the model's own cohort" in caplog.text


def test_coded_responses_change_no_other_score(example):
    texts, scores = example
    junk = ["", "no", "blah blah blah " * 30, "qwzx vbnk plmj hgfd trwq zxcv mnbv lkjh " + "asdq wert zxcb"]
    clean, spoilt = Scorer().fit(texts, scores), Scorer().fit([*junk, *texts], [None] * 4 + scores)
    assert spoilt.details_["code"][:4].tolist() == ["No Response", "Not Enough Data", "Duplicate Text", "Non Specific"]
    np.testing.assert_array_equal(spoilt.details_["confidence"][4:], clean.details_["confidence"])
    assert not np.isnan(
        Scorer(overrides=["codes.enabled=false"]).fit([*junk, *texts], [None] * 4 + scores).transduction_[1:]
    ).any()


def test_a_response_that_a_human_scored_is_never_coded(example):
    scorer = Scorer(scale="1:5").fit(["no", "", *example[0]], [1, 1, *example[1]])
    assert scorer.details_["code"][:2].tolist() == ["", ""]
    assert scorer.predict(["no"])[0] == scorer.transduction_[0] == 1
    assert scorer.details(["yes", "yes"], [1, None])["code"].tolist() == ["", "Not Enough Data"]


def test_short_answers_keep_their_scores_where_they_are_the_norm():
    answers = ["black", "white", "dark gray", "black paint", "white lid", "light gray"] * 5
    assert not np.isnan(Scorer(scale="0:1").fit(answers, [1, 0] + [None] * 28).transduction_).any()


def test_a_right_word_among_brief_answers_gets_no_code():
    answers = [
        f"It is in the {place} of the {thing}." for place in ("middle", "wall", "nucleus") for thing in "ABCDEFGHIJ"
    ]
    scorer = Scorer("fast", scale="0:1").fit([*answers, "Nucleus", "karyon"], [0, *[None] * 28, 1, None, None])
    assert set(scorer.details_["code"]) == {""}


def test_a_restated_thesis_and_a_character_with_no_idea_get_no_code(example):
    thesis = "I think that our school should turn the lot into a garden."
    texts = [
        f"{thesis} Plants would teach us science, and the cafeteria could use the food. That is why {thesis}",
        "My friend had no idea what a garden was for, but he learnt fast and now he loves it.",
    ]
    assert set(Scorer("fast").fit(*example).details(texts)["code"]) == {""}


def test_source_code_gets_no_code():
    sources = sorted(Path(json.__file__).parents[1].glob("[a-f]*.py"))
    trees = (
        node for path in sources for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.FunctionDef)
    )
    texts = [ast.unparse(node) for node in trees if 8 < node.end_lineno - node.lineno < 40][:100]
    scorer = Scorer("fast", scale="1:2", overrides=["teacher.check_direction=false"]).fit(texts, [1, 2] + [None] * 98)
    assert np.sum(scorer.details_["code"] != "") <= 2


def test_human_codes_teach_it_a_new_kind_of_non_answer(prompt, scores):
    excuses = [
        f"{opening} the memoir about Narciso Rodriguez and its mood because my {thing} crashed, please ask my teacher."
        for opening in ("I could never open", "I lost", "We were unable to see", "Nobody showed me")
        for thing in ("screen", "laptop", "tablet")
    ]
    texts, blank = prompt.texts[:SIZE] + excuses, [None] * len(excuses)

    def codes(human_codes):
        return (
            Scorer("fast", scale="0:4")
            .fit(texts, scores + blank, human_codes=[None] * SIZE + human_codes)
            .details_["code"]
        )

    before, after = codes(blank), codes(["off topic"] * 4 + blank[4:])
    assert set(before[SIZE:]) == {""}
    assert set(after[SIZE:]) == {"Non Specific"}
    assert np.sum(before[:SIZE] != after[:SIZE]) <= 2


def test_an_interval_grows_towards_the_likelier_side():
    probabilities = np.array([[0.02, 0.08, 0.5, 0.35, 0.05], [0.95, 0.05, 0, 0, 0], [0.6, 0.1, 0.1, 0.15, 0.05]])
    np.testing.assert_array_equal(intervals(probabilities, np.array([2, 0, 4])), [[1, 0, 0], [3, 0, 4]])
