"""The GPU path against the CPU's. These need no download and no corpus; scripts/check_cuda runs them."""

import numpy as np
import pytest
import torch

from teachers.base import HumanLabels
from teachers.neighbours import nearest_others
from teachers.propagation import LabelPropagation
from tgod import Scorer
from tgod.data.essays import Essays
from tgod.evaluation.agreement import quadratic_weighted_kappa
from tgod.runtime import Runtime
from tgod.views.encoder import Encoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

STUDENTS = [
    ["cnn_lstm_att"],
    ["cnn_lstm_att", "precision=float16"],
    ["ha_lstm", "head=regression"],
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


def test_propagation():
    teacher = LabelPropagation(20, 0.9, 1.0, "argmax", "exact", 0)
    labels = HumanLabels(np.arange(5), np.arange(5), np.ones(5, bool), 6)
    cpu, gpu = (
        teacher.prepare({"view": cloud(500, 16)}, torch.device(device)).teach(labels) for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.distribution, cpu.distribution, atol=1e-5)
    np.testing.assert_array_equal(gpu.levels, cpu.levels)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("auto", 0.05)])
def test_the_encoder_view(tiny_bert, example, tmp_path, precision, tolerance):
    def embed(texts, device, precision):
        runtime = Runtime.choose(device, precision, str(tmp_path / f"{device}{len(texts)}"))
        return Encoder(str(tiny_bert), None, 256, "mean").embed(Essays(texts), runtime)

    gpu = embed(example[0], "cuda", precision)
    np.testing.assert_allclose(gpu, embed(example[0], "cpu", "float32"), atol=tolerance)
    np.testing.assert_allclose(gpu[7:9], embed(example[0][7:9], "cuda", precision), atol=1e-6)


@pytest.mark.parametrize("student", STUDENTS, ids=" ".join)
def test_a_student_trains_repeatably_and_scores_alike_on_both_devices(student, example, small_paper, tmp_path):
    def fit(*more):
        return Scorer("paper", overrides=small_paper(*student, *more)).fit(*example)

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
