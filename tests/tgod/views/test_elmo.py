import json
import shutil

import h5py
import numpy as np
import pytest
import torch

from tgod.errors import TgodError
from tgod.text.essays import Essays
from tgod.views.elmo import ElmoView, sentence_sums


@pytest.fixture(scope="module")
def first_batch(elmo):
    """The reference carries its state between batches, so only each stream's first sentence starts from zero."""
    streams = json.loads((elmo / "lm_embeddings_sentences.json").read_text())
    expected = []
    for number in range(3):
        with h5py.File(elmo / f"lm_embeddings_{number}.hdf5") as file:
            expected.append(np.hstack(file["0"][...]))
    return [stream[0].split() for stream in streams], expected


def test_the_top_layer_matches_the_reference_word_by_word(elmo, first_batch):
    network = ElmoView(str(elmo), 2, "sum").network()
    for words, expected in zip(*first_batch, strict=True):
        tokens = network.tokens(words)[[0, *range(2, len(words) + 2), 1]]
        np.testing.assert_allclose(network(tokens[None], torch.tensor([len(tokens)]))[2, 0, 1:-1], expected, atol=1e-5)


def test_padding_in_a_batch_changes_nothing(elmo, first_batch):
    sentences, expected = first_batch
    sums = sentence_sums(ElmoView(str(elmo), 2, "sum").network(), sentences)
    np.testing.assert_allclose(sums[:, 2], [vectors.sum(axis=0) for vectors in expected], atol=1e-4)


def test_the_view_keeps_case_and_adds_up_sentences(elmo, runtime):
    texts = ["It rained. We left.", "It rained.", "We left.", "we left."]
    both, first, second, lower = ElmoView(str(elmo), None, "sum").embed(Essays(texts), runtime)
    np.testing.assert_allclose(both, first + second, atol=1e-5)
    assert not np.allclose(second, lower, atol=1e-3)


def test_skip_connections_add_the_first_layer_to_the_second(elmo, tmp_path):
    options = json.loads((elmo / "options.json").read_text())
    options["lstm"]["use_skip_connections"] = True
    (tmp_path / "options.json").write_text(json.dumps(options))
    shutil.copy(elmo / "lm_weights.hdf5", tmp_path)
    plain, skipping = (sentence_sums(ElmoView(str(f), 0, "sum").network(), [["a", "b"]])[0] for f in (elmo, tmp_path))
    np.testing.assert_allclose(skipping[2], plain[2] + plain[1], atol=1e-5)


def test_missing_or_damaged_files_are_named(elmo, tmp_path):
    with pytest.raises(TgodError, match="elmo=FOLDER"):
        ElmoView(None, None, "sum").source_used()
    shutil.copy(elmo / "options.json", tmp_path)
    (tmp_path / "weights.hdf5").write_bytes(b"not HDF5")
    with pytest.raises(TgodError, match=r"weights\.hdf5"):
        ElmoView(str(tmp_path), None, "sum").network()
