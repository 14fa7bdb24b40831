"""The training loop, and the only module that sees Lightning."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor
from torch.utils.data import BatchSampler, DataLoader, RandomSampler

from students.network import Network
from tgod.errors import TgodError
from tgod.evaluation.agreement import quadratic_weighted_kappa
from tgod.progress import progress
from tgod.runtime import Runtime
from tgod.training.neural_student import Inputs, NeuralStudent
from tgod.training.student import Curve

_PRECISIONS: dict[torch.dtype, Any] = {
    torch.float32: "32-true",
    torch.bfloat16: "bf16-mixed",
    torch.float16: "16-mixed",
}


@dataclass(frozen=True)
class Lesson:
    levels: np.ndarray  # (N,) the teacher's labels, with the human's where there is one
    training: np.ndarray  # rows
    validation: np.ndarray  # rows


def train(network: Network, student: NeuralStudent, inputs: Inputs, lesson: Lesson, runtime: Runtime) -> Curve:
    """Train in place, and keep the epoch that agrees best with the validation pseudo labels."""
    # A small cohort is gone through more than once an epoch, or patience would run out in a few steps.
    samples = max(len(lesson.training), student.min_steps_per_epoch * student.batch_size)
    order = BatchSampler(RandomSampler(lesson.training, num_samples=samples), student.batch_size, drop_last=False)
    batches: DataLoader[int] = DataLoader(lesson.training.tolist(), batch_sampler=order, collate_fn=np.array)
    task = _Distillation(network.train(), student, inputs, lesson)
    with _contained_lightning(), task.bar:
        lightning.Trainer(
            accelerator=runtime.device.type,
            devices=[runtime.device.index] if runtime.device.type == "cuda" else 1,
            precision=_PRECISIONS[runtime.dtype],
            max_epochs=student.max_epochs,
            barebones=True,
            deterministic=runtime.device.type == "cuda" or None,
            # One device for each job: inside a Slurm allocation, Lightning would otherwise look for peers.
            plugins=[LightningEnvironment()],
        ).fit(task, batches)
    network.to(runtime.device).eval().load_state_dict(task.best_weights, strict=False)
    return task.curve


class _Distillation(lightning.LightningModule):
    def __init__(self, network: Network, student: NeuralStudent, inputs: Inputs, lesson: Lesson) -> None:
        super().__init__()
        self.network, self.student, self.inputs, self.lesson = network, student, inputs, lesson
        self.bar = progress(f"Training {student.name}", "steps")
        self.curve: Curve = []
        self.losses: list[Tensor] = []
        self.best_weights: dict[str, Tensor] = {}
        self.best_merit, self.best_epoch = (-math.inf, -math.inf), 0

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.student.parameter_groups(self.network), fused=True)

    def training_step(self, rows: np.ndarray) -> Tensor:
        loss = self._loss(self.inputs.outputs(self.network, rows.tolist()), rows)
        self.losses.append(loss.detach())
        self.bar.update()
        return loss

    def on_train_epoch_end(self) -> None:
        entry = {"epoch": self.current_epoch + 1, "training_loss": torch.stack(self.losses).mean().item()}
        self.losses.clear()
        if not math.isfinite(entry["training_loss"]):
            raise TgodError("Training diverged. Lower student.learning_rate, or set precision=float32.")
        self.curve.append(entry)
        self.bar.set_postfix_str(f"epoch {entry['epoch']} of at most {self.student.max_epochs}", refresh=False)
        if not len(self.lesson.validation):
            return

        entry.update(self._validate())
        merit = (entry["validation_qwk"], -entry["validation_loss"])
        if merit > self.best_merit:
            self.best_merit, self.best_epoch = merit, self.current_epoch
            trained = ((name, p) for name, p in self.network.named_parameters() if p.requires_grad)
            self.best_weights = {name: parameter.detach().clone() for name, parameter in trained}
        self.trainer.should_stop = self.current_epoch - self.best_epoch >= self.student.patience

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        rows = self.lesson.validation
        outputs = self.inputs.outputs(self.network.eval(), rows.tolist())
        self.network.train()
        qwk = quadratic_weighted_kappa(self.lesson.levels[rows], self.network.head.decode(outputs).cpu().numpy())
        # QWK is undefined only when both sides give every essay the same level, which is full agreement.
        return {"validation_loss": self._loss(outputs, rows).item(), "validation_qwk": 1.0 if math.isnan(qwk) else qwk}

    def _loss(self, outputs: Tensor, rows: np.ndarray) -> Tensor:
        return self.network.head.loss(outputs, torch.from_numpy(self.lesson.levels[rows]).to(outputs.device))


@contextmanager
def _contained_lightning() -> Iterator[None]:
    """Silence its notes on choices that users cannot change, and undo its global switch to deterministic kernels."""
    deterministic = torch.are_deterministic_algorithms_enabled()
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        torch.use_deterministic_algorithms(deterministic)
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
