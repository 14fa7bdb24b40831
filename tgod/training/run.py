"""What one network is taught, and how its best epoch is chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from students.network import Network
from tgod.agreement import quadratic_weighted_kappa
from tgod.errors import TgodError
from tgod.training.student import Curve


class Inputs(Protocol):
    """Essays in the form that one kind of encoder reads."""

    def outputs(self, network: Network, rows: Sequence[int]) -> Tensor:
        """The network's outputs for these essays, one row each.

        In evaluation mode, a row must not depend on which other essays are asked for.
        """


@dataclass(frozen=True)
class TrainingSet:
    levels: np.ndarray  # (N,) the teacher's labels, with the human's where there is one
    training: np.ndarray  # rows
    validation: np.ndarray  # rows


class Schedule(Protocol):
    """What training asks of a student's settings."""

    @property
    def name(self) -> str: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def batch_size(self) -> int: ...
    @property
    def max_epochs(self) -> int: ...
    @property
    def patience(self) -> int: ...
    @property
    def min_steps_per_epoch(self) -> int: ...
    def parameter_groups(self, network: Network) -> list[dict[str, Any]]: ...


class TrainingRun:
    """One network's batches, curve and best epoch."""

    def __init__(self, network: Network, student: Schedule, inputs: Inputs, training_set: TrainingSet) -> None:
        self.network, self.student, self.inputs, self.training_set = network, student, inputs, training_set
        # A small cohort is gone through more than once an epoch, or patience would run out in a few steps.
        self.samples = max(len(training_set.training), student.min_steps_per_epoch * student.batch_size)
        self.curve: Curve = []
        self.best_weights: dict[str, Tensor] = {}
        self.best_merit, self.best_epoch = (-math.inf, -math.inf), 0

    @property
    def done(self) -> bool:
        patient = not self.best_epoch or len(self.curve) - self.best_epoch < self.student.patience
        return len(self.curve) >= self.student.max_epochs or not patient

    def end_epoch(self, losses: Tensor) -> None:
        entry = {"epoch": len(self.curve) + 1, "training_loss": losses.mean().item()}
        if not math.isfinite(entry["training_loss"]):
            raise TgodError("Training diverged. Lower student.learning_rate, or set precision=float32.")
        self.curve.append(entry)
        if not len(self.training_set.validation):
            return
        entry.update(self._validate())
        merit = (entry["validation_qwk"], -entry["validation_loss"])
        if merit > self.best_merit:
            self.best_merit, self.best_epoch = merit, len(self.curve)
            trained = ((name, p) for name, p in self.network.named_parameters() if p.requires_grad)
            self.best_weights = {name: parameter.detach().clone() for name, parameter in trained}

    def loss(self, outputs: Tensor, rows: np.ndarray) -> Tensor:
        return self.network.head.loss(outputs, torch.from_numpy(self.training_set.levels[rows]).to(outputs.device))

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        rows = self.training_set.validation
        outputs = self.inputs.outputs(self.network.eval(), rows.tolist())
        self.network.train()
        qwk = quadratic_weighted_kappa(self.training_set.levels[rows], self.network.head.decode(outputs).cpu().numpy())
        # QWK is undefined only when both sides give every essay the same level, which is full agreement.
        return {"validation_loss": self.loss(outputs, rows).item(), "validation_qwk": 1.0 if math.isnan(qwk) else qwk}
