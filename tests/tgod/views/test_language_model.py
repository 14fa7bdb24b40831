import numpy as np
import pytest
import torch

from tgod import Scorer, TgodError, settings
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.frozen_network import FrozenNetwork
from tgod.views.masked_network import MARGIN_CAP, MaskedNetwork
from tgod.views.pretrained import Pretrained

VIEW = settings.method_from(settings.compose("default")).views["language_model"]
RIGHT = "My brother has lived in three countries, and he says that each of them taught him something different."
WRONG = "My brother have live in three country and he say that each of they teached him somthing diffrent."


def test_the_signals_are_those_of_the_whole_model():
    pretrained, common = Pretrained.find(VIEW.model), list(range(4, 900))
    chunker, model = pretrained.chunker(256), pretrained.backbone(torch.float32, head="MaskedLM")
    ids = torch.tensor([chunker.tokenizer.encode(WRONG).ids])
    with torch.no_grad():
        whole = model(ids, output_hidden_states=True)
        (found,) = MaskedNetwork(model, common, chunker.special, torch.float32)(ids, torch.ones_like(ids))
    for place, token in list(enumerate(ids[0].tolist()))[1:-1]:
        logits = whole.logits[0, place]
        margin = logits[token] - logits[[other for other in common if other != token]].logsumexp(dim=0)
        np.testing.assert_allclose(found[place, :3], [logits[token], min(margin, MARGIN_CAP), 1], atol=1e-3)
    assert not found[[0, -1], :3].any()
    np.testing.assert_allclose(found[:, 3:], whole.hidden_states[5][0], atol=1e-4)


def test_errors_lower_every_signal_and_an_essay_does_not_depend_on_its_file(example, tmp_path):
    runtime, essays = Runtime("cpu", "auto", None), Essays(example[0])
    fitted = VIEW.for_essays(essays, runtime).fitted(essays, runtime)
    right, wrong, *_ = together = fitted.transform(Essays([RIGHT, WRONG, *(f"{own} So." for own in example[0][:5])]))
    assert (right[:3] > wrong[:3]).all()
    runtime.cache = Runtime("cpu", "auto", str(tmp_path)).cache
    np.testing.assert_array_equal(fitted.transform(Essays([WRONG]))[0], together[1])


def test_a_long_essay_is_sampled_from_start_to_end():
    chunker = Pretrained.find(VIEW.model).chunker(256)
    text = " ".join(
        f"This is the sentence about {word} that I wrote." for word in ["cats", "dogs", "fish"] for _ in range(30)
    )
    ids = chunker.sample(text, 112, 192, 1 / 3).ids
    assert 180 <= len(ids) <= 200
    assert min(chunker.tokenizer.decode(ids.tolist()).count(word) for word in ("cats", "dogs", "fish")) >= 5


def test_another_language_gets_the_multilingual_model(example, runtime):
    german = Essays(
        ["Ich wohne seit drei Jahren in einer kleinen Stadt, und ich gehe gern mit dem Hund spazieren."] * 3
    )
    assert VIEW.for_essays(german, runtime).model == VIEW.multilingual
    assert VIEW.for_essays(Essays(example[0]), runtime).model == VIEW.model


def test_a_refit_encodes_nothing(example, monkeypatch):
    scorer = Scorer().fit(*example)
    monkeypatch.delattr(FrozenNetwork, "totals")
    assert scorer.rate([int(scorer.queue()[0])], [2], "Rater").refit().model_.provenance.human_scores > 3


def test_without_the_model_the_default_stops_and_names_fast(example, tmp_path):
    with pytest.raises(TgodError, match=r"The encoder .*absent.* without any download with method='fast'"):
        Scorer(overrides=[f"views.language_model.model={tmp_path / 'absent'}"]).fit(*example)
