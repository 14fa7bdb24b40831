import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tgod import Scorer
from tgod.views.pretrained import Pretrained


@pytest.mark.parametrize("view", ["bert", "glove", "word2vec", "surface", "elmo"])
def test_a_saved_model_carries_any_view_and_reads_new_essays_with_it(view, example, request, tmp_path, monkeypatch):
    source, settings = tmp_path / "source", []
    if view == "glove":
        settings = [f"glove={shutil.copy(request.getfixturevalue('tiny_vectors'), source)}"]
    elif view == "elmo":
        settings = [f"elmo={shutil.copytree(request.getfixturevalue('elmo'), source)}"]
    elif view == "bert":
        folder = shutil.copytree(request.getfixturevalue("tiny_bert"), source)
        settings = [f"view.model={folder}", "view.layer=1"]
    fitted = Scorer("frozen", overrides=[f"view={view}", "student=linear", "teacher=bayesian_ridge", *settings])
    fitted.fit(*example).save(tmp_path / "model")
    if source.exists():
        source.rename(tmp_path / "gone")
    monkeypatch.setenv("TGOD_CACHE", str(tmp_path / "empty"))
    loaded = Scorer.load(shutil.move(tmp_path / "model", tmp_path / "moved"))
    assert np.abs(loaded.model_.predictor.weights_of("embedding", loaded.model_.confidence.mean_views)).max() > 0
    details = loaded.details(example[0][::-3])
    np.testing.assert_array_equal(details["predicted"], fitted.transduction_[::-3])
    np.testing.assert_allclose(details["confidence"], fitted.details_["confidence"][::-3], atol=1e-3)


def test_pickled_weights_are_saved_as_safetensors(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "old", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(weights := load_file(tiny_bert / "model.safetensors"), folder / "pytorch_model.bin")
    Pretrained.find(str(folder)).copy_to(tmp_path / "copy")
    assert not list((tmp_path / "copy").glob("*.bin"))
    torch.testing.assert_close(load_file(tmp_path / "copy/model.safetensors"), weights)


def test_copies_of_one_encoder_share_their_disk_space(tiny_bert, tmp_path):
    for name in "ab":
        Pretrained.find(str(tiny_bert)).copy_to(tmp_path / name)
    assert (tmp_path / "a/model.safetensors").samefile(tmp_path / "b/model.safetensors")
    assert not (tmp_path / "a/model.safetensors").samefile(tiny_bert / "model.safetensors")
