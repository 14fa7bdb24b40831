import csv
import os
import shlex
import subprocess
import sys
from importlib import resources
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings
from typer.testing import CliRunner

from tgod.cli import app
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.pretrained import Pretrained

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

CORPORA = Path(os.environ.get("TGOD_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def corpus_file(name):
    if not (CORPORA / name).exists():
        assert not CORPORA.is_dir(), f"{CORPORA} lacks {name}"  # where there are corpora, as in CI, nothing is skipped
        pytest.skip(f"{name} is absent: set TGOD_TEST_DATA to the folder of real corpora")
    return CORPORA / name


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TGOD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def asap():
    return corpus_file("asap-aes/training_set_rel3.tsv")


@pytest.fixture(scope="session")
def merlin():
    return corpus_file("merlin/german.csv")


@pytest.fixture(scope="session")
def ellipse():
    return corpus_file("ellipse/essays.csv.gz")


@pytest.fixture(scope="session")
def glove():
    return corpus_file("glove/glove.6B.50d.subset.txt.gz")


@pytest.fixture(scope="session")
def minilm():
    return "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def chat_model():
    """Good for the protocol, and too small to judge writing."""
    return str(Pretrained.find("HuggingFaceTB/SmolLM2-135M-Instruct").folder)


@pytest.fixture
def runtime(tmp_path):
    return Runtime("cpu", "float32", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def example_file():
    return Path(str(resources.files("tgod.example") / "essays.csv"))


@pytest.fixture(scope="session")
def example(example_file):
    with example_file.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [float(row["score"]) if row["score"] else None for row in rows]


@pytest.fixture(scope="session")
def tiny_vectors(example, tmp_path_factory):
    """Random 12-d vectors for the example's words, in GloVe's format."""
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("vectors") / "tiny.txt"
    lines = (" ".join([term, *map(str, random.normal(1, 1, 12).round(3))]) for term in Essays(example[0]).terms)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A three-layer BERT with random weights, a vocabulary of letters and room for 256 tokens."""
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    folder = tmp_path_factory.mktemp("tiny-bert")
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 3, "num_attention_heads": 1}
    BertForMaskedLM(BertConfig(vocab_size=len(tokens), max_position_embeddings=256, **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def small_paper(tiny_vectors, tiny_bert):
    """Overrides that make the paper's method quick, for a given student."""

    def overrides(student="cnn_lstm_att", *more):
        views = [f"glove={tiny_vectors}", f"views.bert.model={tiny_bert}", "views.bert.layer=1", "~views.word2vec"]
        sizes = {"none": [], "bert": [f"student.model={tiny_bert}", "student.learning_rate=0.01"]}
        training = [] if student == "none" else ["student.max_epochs=2", "student.batch_size=8"]
        return [*views, f"student={student}", *sizes.get(student, []), *training, *more]

    return overrides


@pytest.fixture(scope="session")
def tgod():
    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def run(tgod, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda command: tgod(*shlex.split(command))


@pytest.fixture(scope="session")
def tgod_process():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "tgod", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def corpus_rows(example):
    """A fully scored prompt in ASAP's columns, whose scores follow length."""
    return [[f"e{row}", "3", text, min(3, len(text) // 300)] for row, text in enumerate(example[0])]


@pytest.fixture(scope="session")
def elmo():
    return corpus_file("elmo-fixture")


@pytest.fixture(scope="session")
def sas():
    return corpus_file("asap-sas/train.tsv")


@pytest.fixture(scope="session")
def rsmtool():
    return corpus_file("rsmtool")


@pytest.fixture(scope="session")
def keystrokes():
    return corpus_file("keystrokes")


@pytest.fixture(scope="session")
def tiny_entailment(tiny_bert, tmp_path_factory):
    """The tiny BERT with a random head, whose labels stand in an unusual order."""
    from transformers import AutoTokenizer, BertForSequenceClassification

    folder, labels = tmp_path_factory.mktemp("tiny-entailment"), ["neutral", "contradiction", "entailment"]
    names = {"id2label": dict(enumerate(labels)), "label2id": {name: at for at, name in enumerate(labels)}}
    torch.manual_seed(0)
    model = BertForSequenceClassification.from_pretrained(tiny_bert, **names)
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.5)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(folder)
    return folder
