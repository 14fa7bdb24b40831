import shutil

import huggingface_hub.constants
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from tgod import TgodError
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.encoder import Encoder
from tgod.views.pretrained import Pretrained


@pytest.mark.parametrize(("layer", "index"), [(None, -1), (2, 2), (0, 0)])
def test_minilm_gives_the_mean_that_transformers_gives(minilm, runtime, example, layer, index):
    texts = example[0][:6]
    vectors = Encoder(minilm, layer, 512, "mean").embed(Essays(texts), runtime)
    folder = Pretrained.find(minilm).folder
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    with torch.no_grad():
        states = [model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True) for text in texts]
    np.testing.assert_allclose(vectors, [state.hidden_states[index][0].mean(0) for state in states], atol=1e-4)


def test_a_long_essay_keeps_every_token(minilm, example):
    text = " ".join(example[0])
    pretrained = Pretrained.find(minilm)
    [chunks] = pretrained.chunker(256).split([text])
    expected = AutoTokenizer.from_pretrained(pretrained.folder)(text, add_special_tokens=False)["input_ids"]
    assert [token for chunk in chunks for token in chunk.ids[1:-1]] == expected
    assert all(len(chunk.ids) <= 256 and (chunk.ids[0], chunk.ids[-1]) == (101, 102) for chunk in chunks)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_an_essays_vector_does_not_depend_on_the_others_at_low_precision(minilm, tmp_path, example, precision):
    def embed(texts, cache):
        return Encoder(minilm, 2, 256, "sum").embed(Essays(texts), Runtime("cpu", precision, str(cache)))

    np.testing.assert_array_equal(embed(example[0][:20], tmp_path / "a")[5:7], embed(example[0][5:7], tmp_path / "b"))


def test_integers_give_nearly_the_vectors_that_floats_give(minilm, runtime, tmp_path, example):
    view, essays = Encoder(minilm, 4, 256, "unit"), Essays(example[0][:20])
    exact, threads = view.embed(essays, runtime), torch.get_num_threads()
    error = view.embed(essays, Runtime("cpu", "int8", str(runtime.cache.folder))) - exact
    assert 0 < np.square(error).mean() < 0.02 * exact.var(axis=0).mean()
    assert torch.get_num_threads() == threads


def test_a_cached_view_does_not_load_the_encoder(tiny_bert, runtime, monkeypatch):
    first = Encoder(str(tiny_bert), None, 512, "sum").embed(Essays(["a b", "c"]), runtime)
    monkeypatch.delattr(Pretrained, "backbone")
    means = Encoder(str(tiny_bert), None, 512, "mean").embed(Essays(["c", "a b"]), runtime)
    np.testing.assert_allclose(means, [first[1] / 3, first[0] / 4])


def test_an_encoder_that_cannot_be_had_is_named(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(TgodError, match="nobody/nothing is not a folder here"):
        Pretrained.find("nobody/nothing")


def test_missing_weights_and_layers_are_refused(tiny_bert, tmp_path):
    with pytest.raises(TgodError, match="has 3 layers"):
        Pretrained.find(str(tiny_bert)).backbone(torch.float32, layers=4)
    folder = shutil.copytree(tiny_bert, tmp_path / "cut")
    weights = load_file(tiny_bert / "model.safetensors")
    save_file({name: tensor for name, tensor in weights.items() if ".2." not in name}, folder / "model.safetensors")
    with pytest.raises(TgodError, match="left random"):
        Pretrained.find(str(folder)).backbone(torch.float32)


def test_the_sentence_view_matches_sentence_transformers(example, minilm, runtime):
    from sentence_transformers import SentenceTransformer

    texts = [example[0][0], " ".join(example[0][:8]), "Short."]
    ours = Encoder(minilm, None, 256, "unit", truncate=True).embed(Essays(texts), runtime)
    np.testing.assert_allclose(ours, SentenceTransformer(minilm, device="cpu").encode(texts), atol=1e-5)
