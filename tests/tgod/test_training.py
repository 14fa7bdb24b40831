from dataclasses import replace

import numpy as np
import pytest
import torch

from tgod import settings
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
