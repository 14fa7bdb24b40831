import numpy as np
import pytest
import torch
from answers import KEYS, NEGATED, RIGHT, WRONG
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tgod import TgodError
from tgod.runtime import Runtime
from tgod.text.essays import wording_hashes
from tgod.text.key import key_points
from tgod.views.entailment import Entailment
from tgod.views.pretrained import Pretrained

DEBERTA = "cross-encoder/nli-deberta-v3-xsmall"
LONG = " ".join(WRONG["towel"][:5])
PAIRS = [(NEGATED, KEYS["towel"]), (RIGHT["spoon"][0], KEYS["spoon"]), (LONG, KEYS["spoon"])]


@pytest.mark.parametrize("model", ["tiny", DEBERTA])
def test_the_log_odds_are_those_of_transformers_own_pipeline(model, tiny_entailment, runtime):
    folder = Pretrained.find(str(tiny_entailment) if model == "tiny" else model).folder
    network, tokenizer = (own.from_pretrained(folder) for own in (AutoModelForSequenceClassification, AutoTokenizer))
    pairs = [(first[:60], second[:30]) for first, second in PAIRS] if model == "tiny" else PAIRS
    with torch.inference_mode():
        chances = torch.cat([network(**tokenizer(*own, return_tensors="pt")).logits.softmax(-1) for own in pairs])
    expected = chances[:, [network.config.label2id[name] for name in ("entailment", "contradiction")]].logit()
    np.testing.assert_allclose(Entailment(str(folder)).read(pairs, runtime)[:, :2], expected, atol=2e-3)


def test_in_integers_a_pair_does_not_depend_on_the_others_and_a_long_one_keeps_its_hypothesis(tmp_path):
    pairs = [*PAIRS, (f"{KEYS['spoon']} {LONG * 9}", KEYS["spoon"])]
    whole = Entailment(DEBERTA).read(pairs, Runtime("cpu", "int8", str(tmp_path / "a")))
    np.testing.assert_array_equal(
        whole[1:2], Entailment(DEBERTA).read(pairs[1:2], Runtime("cpu", "int8", str(tmp_path / "b")))
    )
    assert whole[0, 1] > 0 > whole[1, 1]
    assert whole[1, 0] > 0 > whole[2, 0]
    assert whole[3, 0] > whole[2, 0] + 2


def test_a_model_that_is_not_for_entailment_is_refused(tiny_bert, runtime):
    with pytest.raises(TgodError, match="left random"):
        Entailment(str(tiny_bert)).read(PAIRS, runtime)


def test_a_key_is_cut_into_points_as_people_write_them():
    wrapped = "The switches only have to act according to what stands in their flow\ntables. They are cheap."
    key = f"Benefits:\n\n● {wrapped}\n2) nucleus\n- ribosome\nnucleus\n-1\n3.5 g\n---"
    assert key_points(key) == [
        wrapped.replace("\n", " ")[:-16],
        "They are cheap.",
        "nucleus",
        "ribosome",
        "-1",
        "3.5 g",
    ]


def test_wordings_ignore_case_articles_and_stops_but_nothing_that_could_be_the_answer():
    assert (
        len(
            set(wording_hashes(["In the nucleus, of course.", "in nucleus of  course", '"IN THE NUCLEUS; OF COURSE!"']))
        )
        == 1
    )
    different = ["-1", "1", "1.5", "15", "a != b", "a = b", "Bb", "bb", "BB", "A positive", "positive", "the", "an"]
    assert len(set(wording_hashes(different))) == len(different)
