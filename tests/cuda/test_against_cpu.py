"""The GPU path against the CPU's. These need no download and no corpus; scripts/check_cuda runs them."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from answers import KEYS, RIGHT
from simulated_typing import HEADER, Typist
from support import column, lstm_networks, records, rows, write_corpus, write_rows

from students.stacked import Stacked
from teachers.base import HumanLabels
from teachers.neighbours import nearest_others
from teachers.propagation import LabelPropagation
from teachers.tsvm import TransductiveSvm
from tgod import Scale, Scorer, settings
from tgod.agreement import quadratic_weighted_kappa
from tgod.engine.cohort import Cohort
from tgod.engine.labels import check_labels
from tgod.judge.question import Question
from tgod.keystrokes.features import masked
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.elmo import ElmoView, sentence_sums
from tgod.views.encoder import Encoder
from tgod.views.entailment import Entailment

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

STUDENTS = [
    ["cnn_lstm_att"],
    ["cnn_lstm_att", "precision=float16"],
    ["ha_lstm", "head=regression"],
    ["faithful_cnn_lstm_att", "student.max_epochs=4"],
    ["bert", "student.trained_layers=1", "+student.unrounded_labels=true"],
    ["bert", "student.trained_layers=1"],
    ["bert", "student.trained_layers=all", "head=regression"],
]


def cloud(count, dimensions):
    return np.random.default_rng(0).normal(size=(count, dimensions)).astype(np.float32)


@pytest.mark.parametrize(("search", "recall"), [("exact", 0.9999), ("faiss", 0.95)])
def test_neighbours(search, recall):
    if search == "faiss" and not pytest.importorskip("faiss", reason="faiss-gpu is not installed").get_num_gpus():
        pytest.skip("the FAISS that is installed is not faiss-gpu")
    points = torch.from_numpy(cloud(20_000, 8))
    _, expected = nearest_others(points, 20, "exact", 0)
    _, found = nearest_others(points.cuda(), 20, search, 0)
    assert found.is_cuda
    assert (found.cpu()[:, :, None] == expected[:, None, :]).any(dim=1).float().mean() > recall


@pytest.mark.parametrize("count", [500, 2000])
def test_propagation(count):
    teacher = LabelPropagation(20, 0.9, 1.0, "argmax", "exact", 0)
    labels = HumanLabels(np.arange(5), np.arange(5), np.ones(5, bool), 6)
    cpu, gpu = (
        teacher.prepare({"view": cloud(count, 16)}, torch.device(device)).teach(labels) for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.distribution, cpu.distribution, atol=1e-5)
    np.testing.assert_array_equal(gpu.levels, cpu.levels)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("auto", 0.05)])
def test_the_encoder_view(tiny_bert, example, tmp_path, precision, tolerance):
    def embed(texts, device, precision):
        runtime = Runtime(device, precision, str(tmp_path / f"{device}{len(texts)}"))
        return Encoder(str(tiny_bert), None, 256, "mean").embed(Essays(texts), runtime)

    gpu = embed(example[0], "cuda", precision)
    np.testing.assert_allclose(gpu, embed(example[0], "cpu", "float32"), atol=tolerance)
    np.testing.assert_allclose(gpu[7:9], embed(example[0][7:9], "cuda", precision), atol=1e-6)


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_the_default_scores_alike_on_both_devices(tiny_bert, example, tmp_path, precision):
    overrides = [
        f"views.language_model.model={tiny_bert}",
        f"views.meaning.model={tiny_bert}",
        f"precision={precision}",
    ]
    gpu, cpu = (Scorer(overrides=[*overrides, f"device={device}"]).fit(*example) for device in ("cuda", "cpu"))
    assert np.mean(gpu.transduction_ == cpu.transduction_) >= 0.9
    gpu.save(tmp_path / "model")
    loaded = Scorer.load(tmp_path / "model", overrides=overrides[2:])
    np.testing.assert_array_equal(loaded.predict(example[0][7:9]), gpu.transduction_[7:9])


@pytest.mark.parametrize("model", ["tiny_entailment", "tiny_deberta"])
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("auto", 0.5)])
def test_entailment(model, request, tmp_path, precision, tolerance):
    def read(pairs, device, precision):
        return Entailment(str(request.getfixturevalue(model))).read(
            pairs, Runtime(device, precision, str(tmp_path / f"{device}{len(pairs)}"))
        )

    pairs = [(text, KEYS["spoon"]) for text in RIGHT["spoon"]]
    gpu = read(pairs, "cuda", precision)
    np.testing.assert_allclose(gpu[:, :2], read(pairs, "cpu", "float32")[:, :2], atol=tolerance)
    np.testing.assert_allclose(gpu[2:3], read(pairs[2:3], "cuda", precision), atol=1e-5)


@pytest.mark.parametrize("student", STUDENTS, ids=" ".join)
def test_a_student_trains_repeatably_and_scores_alike_on_both_devices(student, example, small_paper, tmp_path):
    def fit(*more):
        return Scorer("paper", overrides=small_paper(*student, "codes.enabled=false", *more)).fit(*example)

    gpu = fit()
    weights = gpu.model_.predictor.network.head.linear.weight
    assert weights.is_cuda
    assert torch.equal(weights, fit().model_.predictor.network.head.linear.weight)
    # The devices draw different dropout masks, so their students are alike and not equal.
    assert quadratic_weighted_kappa(fit("device=cpu", "precision=auto").transduction_, gpu.transduction_) > 0.8

    gpu.save(tmp_path / "model")
    np.testing.assert_array_equal(Scorer.load(tmp_path / "model").predict(example[0]), gpu.transduction_)
    on_cpu = Scorer.load(tmp_path / "model", overrides=["device=cpu"]).predict(example[0])
    assert np.mean(on_cpu == gpu.transduction_) >= 0.95


@pytest.mark.parametrize("architecture", ["cnn_lstm_att", "ha_lstm"])
def test_stacked_networks_give_the_cpus_gradients(architecture, example, small_paper):
    def gradients(device):
        networks, inputs = lstm_networks(example[0], small_paper(architecture, f"device={device}"))
        stacked = Stacked(networks).to(device)
        stacked(inputs.stacked_batch(np.arange(12).reshape(3, 4))).square().sum().backward()
        return torch.cat([weight.grad.flatten().cpu() for weight in stacked.weights])

    assert torch.cosine_similarity(gradients("cuda"), gradients("cpu"), dim=0) > 0.9999


def test_draws_trained_together_are_repeatable_and_like_the_cpus(example, small_paper):
    labels = check_labels(example[0], [score or np.nan for score in example[1]], None, str)

    def scores(device):
        config = settings.compose("paper", small_paper("ha_lstm", "codes.enabled=false", f"device={device}"))
        cohort = Cohort(example[0], settings.method_from(config), settings.runtime_from(config))
        return np.concatenate([fit.scores for fit in cohort.fit_together([(labels, 0), (labels, 1)])])

    np.testing.assert_array_equal(scores("cuda"), scores("cuda"))
    assert quadratic_weighted_kappa(scores("cuda"), scores("cpu")) > 0.8


def test_tsvm():
    labels = HumanLabels(np.arange(3), np.arange(3), np.ones(3, bool), 3)
    teachers = (TransductiveSvm(1, 0.001).prepare({"view": cloud(500, 8)}, device) for device in ("cpu", "cuda"))
    cpu, gpu = (teacher.teach(labels).levels for teacher in teachers)
    assert np.mean(cpu == gpu) > 0.97


def test_elmo(elmo):
    network, sentences = ElmoView(str(elmo), None, "sum").load(), [["It", "rained", "."], ["So"]]
    cpu = sentence_sums(network, sentences)
    np.testing.assert_allclose(sentence_sums(network.cuda(), sentences), cpu, atol=0.01)


def test_strong_scores_alike_on_both_devices(tiny_bert, tiny_deberta, example, tmp_path):
    small = [f"views.{view}.model={tiny_bert}" for view in ("language_model", "meaning")]
    small += [f"student.members.transformer.{own}" for own in (f"model={tiny_deberta}", "max_epochs=1")]
    gpu, cpu = (Scorer("strong", overrides=[*small, f"device={own}"]).fit(*example) for own in ("cuda", "cpu"))
    assert quadratic_weighted_kappa(gpu.transduction_, cpu.transduction_) > 0.9
    gpu.save(tmp_path / "model")
    np.testing.assert_array_equal(Scorer.load(tmp_path / "model").predict(example[0]), gpu.transduction_)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("auto", 0.1)])
def test_the_local_judge(tiny_model, example, tmp_path, precision, tolerance):
    model = tiny_model("llama", "CausalLM", initializer_range=0.2, max_position_embeddings=4096)
    judge = settings.Options("fast", judge={"model": str(model)}).compose()[0].judge
    question = Question("Give the most for a reason with evidence.", Scale.parse("c,b,a"))
    cpu, gpu = (
        judge.scores(question, example[0][:12], Runtime(*own, str(tmp_path / own[0])))
        for own in (("cpu", "float32"), ("cuda", precision))
    )
    assert np.ptp(cpu) > 2 * tolerance
    np.testing.assert_allclose(gpu, cpu, atol=tolerance)


def test_the_keystroke_networks(corpus_rows, tiny_bert, run):
    typed = [Typist(name, seed).write(masked(text)).rows for seed, (name, _, text, _) in enumerate(corpus_rows)]
    write_rows(Path("logs.csv"), [HEADER.split(), *itertools.chain(*typed)])
    write_rows(Path("scores.csv"), [["id", "score", "text"], *([n, score, text] for n, _, text, score in corpus_rows)])
    network = [f"student.model={tiny_bert}", "student.max_epochs=1", "student.learning_rate=0.03"]
    network += ["language_epochs=1", "score_epochs=1", "keystroke_width=8"]
    changes = [
        "+member@keystrokes.members.transformer=transformer",
        *(f"keystrokes.members.transformer.{own}" for own in network),
        *(f"~keystrokes.members.{own}" for own in ("lightgbm", "shallow_trees", "random_trees")),
        *("~keystrokes.outside_members.shallow_trees", "keystrokes.folds=2", "keystrokes.members.tabm.batch_size=8"),
    ]
    options = " ".join(f"--set {change}" for change in changes)
    run(f"keystrokes train logs.csv --scores scores.csv --outside scores.csv --save model {options}")
    errors = json.loads(Path("model/model.json").read_text())["errors"]
    assert min(errors["transformer"]["qwk"], errors["tabm"]["qwk"]) > 0.5
    for device in ("cuda", "cpu"):
        run(f"keystrokes score logs.csv --model model --out {device}.csv --set device={device}")
    gpu, cpu = (np.array(column(rows(f"{device}.csv"), "predicted"), float) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(gpu, cpu, atol=0.05)


def test_a_sweep_runs_on_the_gpu_and_teaches_as_on_the_cpu(corpus_rows, tiny_vectors, tgod_process, tmp_path):
    past = [[f"h{essay}", "4", text.replace("the ", ""), score] for essay, _, text, score in corpus_rows]
    data = write_corpus(tmp_path / "essays.csv", corpus_rows + past)
    sweep = ["method=protonet,tpn", "device=auto,cpu", "view=glove", f"glove={tiny_vectors}", "prompt=3", "draws=1"]
    process = tgod_process("run", "-m", *sweep, f"data.path={data}", f"out={tmp_path}")
    assert process.returncode == 0, process.stderr
    draws = records(tmp_path)
    gpu = [own["qwk"] for own in draws if own["hardware"] == torch.cuda.get_device_name()]
    assert gpu == pytest.approx([own["qwk"] for own in draws if own["hardware"].startswith("CPU")], abs=0.02)
    assert len(gpu) == 2
