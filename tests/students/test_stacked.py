import numpy as np
import pytest
import torch
from support import configure, lstm_networks, records, write_corpus

from students.stacked import Stacked
from tgod.experiments.job import run_job


@pytest.mark.parametrize("settings", [["cnn_lstm_att", "head.tau=null"], ["ha_lstm", "head=regression"]], ids=" ".join)
def test_each_copy_gets_the_outputs_and_gradients_that_it_would_alone(settings, example, small_paper):
    networks, inputs = lstm_networks(example[0], small_paper(*settings, "device=cpu"))
    rows, levels = np.arange(12).reshape(3, 4), torch.arange(12).reshape(3, 4) % 4
    stacked = Stacked(networks)
    outputs = stacked(inputs.stacked_batch(rows))
    torch.func.vmap(stacked.pattern.head.loss)(outputs, levels).sum().backward()
    for index, network in enumerate(networks):
        alone = inputs.outputs(network, rows[index].tolist())
        network.head.loss(alone, levels[index]).backward()
        torch.testing.assert_close(outputs[index], alone, atol=1e-5, rtol=1e-4)
        for name, weight in zip(stacked.names, stacked.weights, strict=True):
            torch.testing.assert_close(weight.grad[index], network.get_parameter(name).grad, atol=1e-5, rtol=1e-3)


def test_draws_trained_together_keep_their_own_labels_and_epochs(corpus_rows, small_paper, tmp_path):
    data = [f"data.path={write_corpus(tmp_path / 'c.csv', corpus_rows)}", "prompt=3", "draws=3", "method=paper"]
    small = small_paper("ha_lstm", "student.hidden_size=16", "student.max_epochs=6", "student.patience=1")
    together, alone = (
        run_job(
            configure(
                *data, *small, "student.learning_rate=0.01", f"draws_together={count}", f"out={tmp_path / str(count)}"
            )
        )
        for count in (3, 1)
    )
    assert together["teacher_qwk_mean"] == alone["teacher_qwk_mean"]
    assert together["qwk_mean"] > alone["qwk_mean"] - 0.05
    for record in records(tmp_path / "3"):
        merits = [(epoch["validation_qwk"], -epoch["validation_loss"]) for epoch in record["curve"]]
        assert len(merits) == min(6, merits.index(max(merits)) + 2)
