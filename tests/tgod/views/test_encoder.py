import shutil

import huggingface_hub.constants
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from students.transformer import run_backbone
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


def test_cut_essays_are_counted_aloud(example, minilm, runtime, caplog):
    Encoder(minilm, None, 256, "unit", truncate=True).for_essays(Essays([" ".join(example[0]), "Short."]), runtime)
    assert "50% of the essays are longer than the 256 tokens" in caplog.text


def test_a_models_own_prefix_and_pooling_are_used(minilm, runtime, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder, essays = shutil.copytree(Pretrained.find(minilm).folder, tmp_path / "e5-small-v2"), Essays(["It is.", "No"])
    (folder / "1_Pooling").mkdir(exist_ok=True)
    pooling = '{"word_embedding_dimension": 384, "pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}'
    (folder / "1_Pooling/config.json").write_text(pooling)
    ours = Encoder(str(folder), None, 256, "unit").for_essays(essays, runtime).embed(essays, runtime)
    theirs = SentenceTransformer(str(folder), device="cpu").encode([f"query: {text}" for text in essays.texts])
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


SIZES = {"vocab_size": 57, "hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
FAMILIES = {
    "deberta": SIZES | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "deberta-v2": SIZES | {"relative_attention": True},
    "modernbert": SIZES | {"vocab_size": 50_400},
    "longformer": SIZES | {"attention_window": [8, 8, 8], "pad_token_id": 0},
    "xlnet": {"vocab_size": 57, "d_model": 16, "n_layer": 3, "n_head": 2, "d_inner": 32},
}


@pytest.mark.parametrize("family", FAMILIES)
def test_other_families_give_their_own_states_at_any_layer(family, tiny_bert, runtime, tmp_path):
    torch.manual_seed(0)
    model, tokenizer = (
        AutoModel.from_config(transformers.AutoConfig.for_model(family, **FAMILIES[family])),
        AutoTokenizer.from_pretrained(tiny_bert),
    )
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    ids = tokenizer("a few words", return_tensors="pt")["input_ids"]
    states = model.eval()(ids, output_hidden_states=True).hidden_states
    halved = Runtime("cpu", "bfloat16", str(tmp_path))
    for layer in (0, 2):
        expected = model.final_norm(states[layer]) if layer and family == "modernbert" else states[layer]
        view, essays = Encoder(str(tmp_path / "model"), layer, 64, "mean"), Essays(["a few words"])
        np.testing.assert_allclose(view.embed(essays, runtime), expected.mean(dim=1).detach(), atol=1e-4)
        np.testing.assert_allclose(view.embed(essays, halved), expected.mean(dim=1).detach(), atol=0.1)
    with halved.autocast():
        assert run_backbone(model, ids, torch.ones_like(ids)).last_hidden_state.isfinite().all()


def test_a_part_of_a_download_is_not_a_whole_encoder(tiny_bert, tmp_path):
    AutoModel.from_pretrained(tiny_bert).save_pretrained(tmp_path, max_shard_size="20KB")
    AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(tmp_path)
    Pretrained.find(str(tmp_path))
    max(tmp_path.glob("model-*.safetensors")).unlink()
    with pytest.raises(TgodError, match="not a whole encoder"):
        Pretrained.find(str(tmp_path))


def test_a_revision_can_be_pinned(minilm, monkeypatch):
    newest = Pretrained.find(minilm).folder
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Pretrained.find(f"{minilm}@{newest.name}").folder == newest
    with pytest.raises(TgodError, match="cannot be downloaded"):
        Pretrained.find(f"{minilm}@{'0' * 40}")
