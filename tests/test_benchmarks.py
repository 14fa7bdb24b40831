"""The GPU's benchmarks at a toy size, so that their code works when there is a GPU to run it on."""

import re

import benchmark_gpu
import numpy as np
import pytest
from benchmark_parts import Bench

from tgod import Scale
from tgod.engine.labels import Labels
from tgod.experiments.corpus import Prompt


@pytest.fixture
def race(corpus_rows, small_paper, tiny_bert, tiny_entailment, tmp_path):
    ids, _, texts, levels = map(list, zip(*corpus_rows, strict=True))
    prompt = Prompt("1", ids, texts, Labels(np.arange(len(ids)), np.array(levels), Scale(0, 3)))
    small = [
        *small_paper()[:4],
        "student.max_epochs=1",
        "student.hidden_size=8",
        "student.learning_rate=0.02",
        "student.batch_size=4",
    ]
    views = (f"views.language_model.model={tiny_bert}", f"key_view.matcher.entailment={tiny_entailment}")
    size = benchmark_gpu.Size(("toy",), 2, 3000, str(tiny_bert), tuple(small), views)

    def run(measure):
        races = measure(Bench({"toy": prompt}, tmp_path, tmp_path, "cpu"), size)
        return [[float(figure) for figure in re.findall(r"\d\.\d+", race.quality)] for race in races]

    return run


def test_both_ways_of_training_lstms_learn(race):
    assert np.min([*race(benchmark_gpu.together), race(benchmark_gpu.lstm_rows)[0] * 2]) > 0.5


def test_both_sides_fine_tune_along_the_same_curve(race):
    ours, theirs = np.reshape(race(benchmark_gpu.bert), (2, 2, -1)).swapaxes(0, 1)
    np.testing.assert_allclose(ours, theirs, rtol=0.2)


def test_the_graph_is_exact(race):
    assert race(benchmark_gpu.graph) == [[1.0]]


def test_both_sides_read_the_same_texts(race):
    assert race(benchmark_gpu.views) == [[1.0], [1.0]]
