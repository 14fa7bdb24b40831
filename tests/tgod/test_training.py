from dataclasses import replace

import numpy as np
import pytest
import torch
from support import configure, lstm_networks, write_corpus

from students.transformer import TransformerEncoder
from teachers.base import HumanLabels, PseudoLabels
from tgod import settings
from tgod.experiments.job import run_job
from tgod.text.essays import Essays
from tgod.training.loop import train
from tgod.training.run import TrainingSet


def test_training_stops_when_validation_stops_improving_and_keeps_the_best_epoch(example, small_paper, runtime):
    method = settings.method_from(settings.compose("paper", small_paper("cnn_lstm_att", "head=regression")))
    student, essays = replace(method.student, max_epochs=20, patience=2), Essays(example[0])
    reader = student.fit_reader(essays, runtime)
    inputs = reader.read(essays, runtime, repeatedly=True)
    torch.manual_seed(0)
    network = student.new_network(reader, 5)
    # Validation labels run against the training ones, so learning only makes validation worse.
    levels = np.where(inputs.lengths > np.median(inputs.lengths), 4, 0)
    levels[40:] = 4 - levels[40:]

    (curve,) = train([network], student, inputs, [TrainingSet(levels, np.arange(40), np.arange(40, 60))], runtime)
    best = max(curve, key=lambda epoch: (epoch["validation_qwk"], -epoch["validation_loss"]))
    assert len(curve) == best["epoch"] + 2
    loss = network.head.loss(inputs.outputs(network, range(40, 60)), torch.from_numpy(levels[40:]))
    assert loss.item() == pytest.approx(best["validation_loss"])
    assert curve[-1]["training_loss"] < curve[0]["training_loss"]


def test_attending_over_padding_sees_length_and_not_the_batch(example, small_paper):
    def features(student, rows):
        (network, *_), inputs = lstm_networks(example[0], small_paper(student))
        seen = []
        network.encoder.register_forward_hook(lambda *arguments: seen.append(arguments[2].detach()))
        inputs.outputs(network.train(), rows)
        return seen[0][0]

    short, long = (example[0].index(extreme(example[0], key=len)) for extreme in (min, max))
    alone = features("faithful_cnn_lstm_att", [short])
    torch.testing.assert_close(features("faithful_cnn_lstm_att", [short, long]), alone)
    assert not torch.allclose(features("cnn_lstm_att", [short]), alone, atol=0.01)


def test_a_student_can_learn_the_teachers_unrounded_levels_beside_the_human_ones(example, small_paper, monkeypatch):
    given = []
    monkeypatch.setattr("tgod.training.loop.train", lambda *arguments: given.extend(arguments[3]) or [[]])
    config = settings.compose("paper", small_paper("bert", "+student.unrounded_labels=true"))
    student = settings.method_from(config).student.prepare(Essays(example[0][:4]), {}, settings.runtime_from(config))
    labels = HumanLabels(np.array([1]), np.array([2]), np.array([False]), 3)
    student.learn(PseudoLabels.of(np.array([-0.4, 0.75, 1.25, 1.75]), labels), labels, 0)
    assert given[0].levels.tolist() == [0, 2, 1.25, 1.75]


def test_jobs_share_the_frozen_layers_output(corpus_rows, tiny_bert, tmp_path, monkeypatch):
    def run(*more):
        student = ["method=supervised", "student=bert", f"student.model={tiny_bert}", "student.max_epochs=1"]
        data = [f"data.path={write_corpus(tmp_path / 'c.csv', corpus_rows)}", "prompt=3", "draws=1", f"out={tmp_path}"]
        calls.clear()
        return run_job(configure(*student, *data, *more))["qwk_mean"], len(calls)

    calls, lower = [], TransformerEncoder.lower
    monkeypatch.setattr(TransformerEncoder, "lower", lambda *arguments: calls.append(1) or lower(*arguments))
    qwk, blocks = run("trained_layers=2")
    assert (blocks > 0, run("trained_layers=2", "rerun=true"), run("trained_layers=1")[1]) == (True, (qwk, 0), blocks)
