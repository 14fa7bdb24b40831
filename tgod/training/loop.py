"""The training loop, and the only module that sees Lightning."""

import logging
import math
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch import Tensor
from torch.utils.data import BatchSampler, DataLoader, RandomSampler

from students.network import Network
from students.stacked import Stacked
from tgod.progress import progress
from tgod.runtime import Runtime
from tgod.training.run import Inputs, Schedule, TrainingRun, TrainingSet
from tgod.training.student import Curve

_determinism: Any = torch.utils.deterministic
_PRECISIONS: dict[torch.dtype, Any] = {
    torch.float32: "32-true",
    torch.bfloat16: "bf16-mixed",
    torch.float16: "16-mixed",
}


@contextmanager
def seeded(seed: int, runtime: Runtime) -> Iterator[None]:
    """Repeatable training that leaves the caller's random state as it was."""
    with torch.random.fork_rng([runtime.device] if runtime.device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def train(
    networks: list[Network], student: Schedule, inputs: Inputs, training_sets: list[TrainingSet], runtime: Runtime
) -> list[Curve]:
    """Train in place, and keep each network's epoch that agrees best with its validation pseudo labels."""
    draws = [
        TrainingRun(network.train(), student, inputs, training_set)
        for network, training_set in zip(networks, training_sets, strict=True)
    ]
    task = _Alone(draws) if len(draws) == 1 else _Together(draws)
    _run(task, student.max_epochs, runtime)
    for draw in draws:
        draw.network.to(runtime.device).eval().load_state_dict(draw.best_weights, strict=False)
    return [draw.curve for draw in draws]


def pretrain(
    model: torch.nn.Module, batches: DataLoader[Any], epochs: int, learning_rate: float, runtime: Runtime
) -> list[float]:
    """Train in place a model that returns its own loss, and return that of each step."""
    task = _Pretraining(model.train(), batches, learning_rate)
    _run(task, epochs, runtime)
    return torch.stack(task.losses).tolist()


def _run(task: _Task, epochs: int, runtime: Runtime) -> None:
    with _contained_lightning(), task.bar:
        lightning.Trainer(
            accelerator=runtime.device.type,
            devices=[runtime.device.index] if runtime.device.type == "cuda" else 1,
            precision=_PRECISIONS[runtime.dtype],
            max_epochs=epochs,
            barebones=True,
            deterministic=runtime.device.type == "cuda" or None,
            # One device for each job: inside a Slurm allocation, Lightning would otherwise look for peers.
            plugins=[LightningEnvironment()],
        ).fit(task)


class _Task(lightning.LightningModule):
    def __init__(self, description: str) -> None:
        super().__init__()
        self.bar, self.losses = progress(description, "steps"), list[Tensor]()

    def on_train_batch_end(self, *_arguments: Any) -> None:
        self.bar.update()


class _Pretraining(_Task):
    def __init__(self, model: torch.nn.Module, batches: DataLoader[Any], learning_rate: float) -> None:
        super().__init__("Pretraining")
        self.model, self.batches, self.learning_rate = model, batches, learning_rate

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.model.parameters(), self.learning_rate, fused=True)

    def train_dataloader(self) -> DataLoader[Any]:
        return self.batches

    def training_step(self, batch: Any) -> Tensor:
        loss = self.model(**batch)
        self.losses.append(loss.detach())
        return loss


class _Distillation(_Task):
    def __init__(self, draws: list[TrainingRun]) -> None:
        super().__init__(f"Training {draws[0].student.name}")
        self.draws, self.student = draws, draws[0].student
        self.networks = torch.nn.ModuleList(draw.network for draw in draws)


class _Alone(_Distillation):
    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.student.parameter_groups(self.draws[0].network), fused=True)

    def train_dataloader(self) -> DataLoader[int]:
        rows, samples = self.draws[0].training_set.training, self.draws[0].samples
        order = BatchSampler(RandomSampler(rows, num_samples=samples), self.student.batch_size, drop_last=False)
        return DataLoader(rows.tolist(), batch_sampler=order, collate_fn=np.array)

    def training_step(self, rows: np.ndarray) -> Tensor:
        (draw,) = self.draws
        loss = draw.loss(draw.inputs.outputs(draw.network, rows.tolist()), rows)
        self.losses.append(loss.detach())
        return loss

    def on_train_epoch_end(self) -> None:
        self.draws[0].end_epoch(torch.stack(self.losses))
        self.losses.clear()
        self.bar.set_postfix_str(f"epoch {self.current_epoch + 1} of at most {self.student.max_epochs}", refresh=False)
        self.trainer.should_stop = self.draws[0].done


class _Together(_Distillation):
    """Each step takes a batch from every draw. A draw keeps its own epochs, and is ignored once it is done."""

    def __init__(self, draws: list[TrainingRun]) -> None:
        super().__init__(draws)
        self.stacked = Stacked([draw.network for draw in draws])
        self.levels = np.array([draw.training_set.levels for draw in draws])
        self.epoch_steps = [math.ceil(draw.samples / self.student.batch_size) for draw in draws]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.stacked.weights, self.student.learning_rate, fused=True)

    def train_dataloader(self) -> DataLoader[np.ndarray]:
        steps, size = max(self.epoch_steps) * self.student.max_epochs, self.student.batch_size
        rows = [
            draw.training_set.training[list(RandomSampler(draw.training_set.training, num_samples=steps * size))]
            for draw in self.draws
        ]
        batches: Any = np.reshape(rows, (len(rows), steps, size)).swapaxes(0, 1)
        return DataLoader(batches, batch_size=None, collate_fn=np.asarray)

    def training_step(self, rows: np.ndarray) -> Tensor:  # (draws, batch)
        outputs = self.stacked(cast(Any, self.draws[0].inputs).stacked_batch(rows))
        levels = torch.from_numpy(np.take_along_axis(self.levels, rows, 1)).to(outputs.device, non_blocking=True)
        losses = torch.func.vmap(self.stacked.pattern.head.loss)(outputs, levels)
        self.losses.append(losses.detach())
        return losses.sum()

    def on_train_batch_end(self, *_arguments: Any) -> None:
        super().on_train_batch_end()
        for index, (draw, steps) in enumerate(zip(self.draws, self.epoch_steps, strict=True)):
            if not draw.done and len(self.losses) % steps == 0:
                draw.network.load_state_dict(self.stacked.weights_of(index), strict=False)
                draw.end_epoch(torch.stack(self.losses[-steps:])[:, index])
        self.trainer.should_stop = all(draw.done for draw in self.draws)


@contextmanager
def _contained_lightning() -> Iterator[None]:
    """Silence its notes on choices that users cannot change, and undo its global switch to deterministic kernels."""
    deterministic, filling = torch.are_deterministic_algorithms_enabled(), _determinism.fill_uninitialized_memory
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        _determinism.fill_uninitialized_memory = False  # a debugging aid that costs a kernel for each new tensor
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    except SIGTERMException:  # a SystemExit with no status, which would pass for success
        raise SystemExit(128 + signal.SIGTERM) from None
    finally:
        torch.use_deterministic_algorithms(deterministic)
        _determinism.fill_uninitialized_memory = filling
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
