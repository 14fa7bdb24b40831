"""The blend's tabular neural network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from safetensors.numpy import load_file
from safetensors.torch import load_model, save_model
from torch import Tensor

from students.network import LengthEmbedding, Network
from students.tabular import EnsembleHead, FeatureBatch, TabularEncoder
from tgod.keystrokes.members import Fitted, Learner, Member, Scored, Task, fit_scaling, scaled
from tgod.keystrokes.writers import Writers
from tgod.training.linear_student import write_arrays
from tgod.training.loop import seeded, train
from tgod.training.neural_student import Share
from tgod.training.run import TrainingSet
from tgod.training.student import WEIGHTS_FILE
from tgod.views.base import State

SCALING_FILE = "scaling.safetensors"
ROWS_PER_PASS = 4096


@dataclass(frozen=True)
class TabularNetwork(Member):
    members: PositiveInt
    width: PositiveInt
    layers: PositiveInt
    dropout: Share
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    max_epochs: PositiveInt
    family: ClassVar[str] = "neural"
    # The rest of what the training loop asks for. With no validation rows, it never stops early.
    name: ClassVar[str] = "TabM"
    min_steps_per_epoch: ClassVar[int] = 1
    patience: ClassVar[int] = 1

    def prepare(self, data: Scored, outside: list[Scored], task: Task) -> Learner:
        def learn(rows: np.ndarray, seed: int) -> Fitted:
            with seeded(seed, task.runtime):
                fitted = _Fitted(self._network(task), fit_scaling(data.writers.only(rows).matrix(task.features)), task)
                train(
                    [fitted.network],
                    self,
                    fitted.inputs(data.writers),
                    [TrainingSet(data.levels, rows, rows[:0])],
                    task.runtime,
                )
            return fitted

        return learn

    def load(self, folder: Path, task: Task) -> Fitted:
        load_model(network := self._network(task), folder / WEIGHTS_FILE)
        return _Fitted(network.to(task.runtime.device), load_file(folder / SCALING_FILE), task)

    def parameter_groups(self, network: Network) -> list[dict[str, Any]]:
        return [{"params": network.parameters(), "lr": self.learning_rate}]

    def _network(self, task: Task) -> Network:
        encoder = TabularEncoder(len(task.features), self.members, self.width, self.layers, self.dropout)
        return Network(encoder, LengthEmbedding(self.width, 0), EnsembleHead(self.width, task.n_levels), 0)


@dataclass(frozen=True)
class _Features:
    values: Tensor

    def outputs(self, network: Network, rows: Sequence[int]) -> Tensor:
        return network(FeatureBatch(self.values[rows], self.values.new_zeros(len(rows))))


@dataclass(frozen=True)
class _Fitted:
    network: Network
    scaling: State
    task: Task

    def inputs(self, writers: Writers) -> _Features:
        values = scaled(self.scaling, writers.matrix(self.task.features))
        return _Features(torch.as_tensor(values, dtype=torch.float32, device=self.task.runtime.device))

    @torch.no_grad()
    def predict(self, writers: Writers) -> np.ndarray:
        inputs, passes = self.inputs(writers), torch.arange(len(writers.ids)).split(ROWS_PER_PASS)
        outputs = torch.cat([inputs.outputs(self.network.eval(), rows.tolist()) for rows in passes])
        return self.network.head.position(outputs).double().cpu().numpy()

    def save(self, folder: Path) -> None:
        save_model(self.network, str(folder / WEIGHTS_FILE))
        write_arrays(folder / SCALING_FILE, self.scaling)
