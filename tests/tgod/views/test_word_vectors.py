import gzip
import sys
import zipfile

import huggingface_hub.constants
import numpy as np
import pytest
from gensim.models import KeyedVectors

from tgod import Scorer, TgodError
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.vector_files import VectorFile
from tgod.views.word_vectors import Word2Vec, Word2VecTraining, WordVectors

LINES = "cat 3 4\nat home 9 9\nCat 7 7\nA 0 2\n"
TRAINED = Word2Vec(None, "sum", Word2VecTraining(dimensions=8, window=3, epochs=1, skip_gram=True))


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [("sum", [6, 10]), ("mean", [2, 10 / 3]), ("unit", [6, 10] / np.hypot(6, 10)), ("weighted", [2.5456, 4.3941])],
)
def test_pooling(tmp_path, runtime, pooling, expected):
    (tmp_path / "vectors.txt").write_text(LINES)
    vectors = WordVectors(str(tmp_path / "vectors.txt"), pooling).embed(Essays(["A cat, cat", "dog"]), runtime)
    np.testing.assert_allclose(vectors, [expected, [0, 0]], rtol=1e-4)


def test_every_file_format_gives_the_same_vectors(tmp_path):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["cat", "Cat", "A"], np.array([[3, 4], [7, 7], [0, 2]]))
    vectors.save_word2vec_format(str(tmp_path / "word2vec.txt"))
    vectors.save_word2vec_format(str(tmp_path / "word2vec.bin"), binary=True)
    (tmp_path / "glove.txt.gz").write_bytes(gzip.compress(LINES.encode()))
    for path in tmp_path.iterdir():
        assert VectorFile.find(str(path)).read(["a", "at", "cat"]).tolist() == [[0, 2], [0, 0], [3, 4]]


def test_glove_by_name_comes_from_stanfords_archive(tmp_path, monkeypatch):
    repository = tmp_path / "models--stanfordnlp--glove"
    snapshot = repository / "snapshots" / ("0" * 40)
    snapshot.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    with zipfile.ZipFile(snapshot / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "cat 1 1\n")
        archive.writestr("glove.6B.200d.txt", LINES)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert VectorFile.find("glove.6B.200d").read(["cat"]).tolist() == [[3, 4]]
    with pytest.raises(TgodError, match=r"Cannot download glove\.42B\.300d.*Give a file of vectors"):
        VectorFile.find("glove.42B.300d")


@pytest.mark.parametrize(
    ("content", "message"),
    [("some ordinary prose\n", "Cannot read"), ("dog 1 2\n", "no usable"), ("dog 1 2\ncat 1\n", "line 2 has 1")],
)
def test_bad_vector_files_are_refused(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(TgodError, match=message):
        VectorFile.find(str(tmp_path / "vectors.txt")).read(["cat"])


def test_the_cache_follows_a_files_content_and_not_its_name(tmp_path, runtime):
    view = WordVectors(str(tmp_path / "vectors.txt"), "sum")
    for content, expected in [("cat 1 2\n", [[1, 2]]), ("cat 30 40\n", [[30, 40]])]:
        (tmp_path / "vectors.txt").write_text(content)
        assert view.embed(Essays(["cat"]), runtime).tolist() == expected


def test_word2vec_repeats_and_has_no_vector_for_rare_terms(tmp_path, runtime, example):
    essays = Essays(example[0])
    vectors = TRAINED.vectors(essays, runtime)
    assert vectors.any(axis=1).tolist() == [essays.is_common(term) for term in essays.terms]
    np.testing.assert_array_equal(vectors, TRAINED.vectors(essays, Runtime("cpu", "auto", str(tmp_path))))


def test_word2vec_refuses_a_cohort_with_no_shared_words(runtime):
    with pytest.raises(TgodError, match="larger cohort"):
        TRAINED.embed(Essays(["one", "two"]), runtime)


def test_without_gensim_a_saved_model_scores_and_training_says_how_to_get_it(example, tmp_path, monkeypatch):
    fitted = Scorer("fast", overrides=["student=cnn_lstm_att", "student.max_epochs=1"]).fit(*example)
    fitted.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "gensim", None)
    np.testing.assert_array_equal(Scorer.load(tmp_path / "model").predict(example[0]), fitted.transduction_)
    with pytest.raises(TgodError, match="scripts/install_gensim"):
        Scorer("label_propagation").fit(*example)
