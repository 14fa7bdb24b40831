"""The models that the blend is made of. Each learns levels of the scale, and predicts them unrounded."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from safetensors.numpy import load_file

from tgod.keystrokes.writers import Writers
from tgod.runtime import Runtime
from tgod.training.linear_student import write_arrays
from tgod.training.student import WEIGHTS_FILE
from tgod.views.base import State

OUTLIER_SDS = 4


@dataclass(frozen=True)
class Task:
    features: list[str]
    n_levels: int
    runtime: Runtime


@dataclass(frozen=True)
class Scored:
    writers: Writers
    levels: np.ndarray
    n_levels: int


class Fitted(Protocol):
    def predict(self, writers: Writers) -> np.ndarray: ...

    def save(self, folder: Path) -> None:
        """Into an empty folder. No pickle."""


Learner = Callable[[np.ndarray, int], Fitted]  # from the training rows and a seed


@dataclass(frozen=True)
class Member(ABC):
    """A member's settings."""

    family: ClassVar[str]

    @abstractmethod
    def prepare(self, data: Scored, outside: list[Scored], task: Task) -> Learner:
        """Do the work that all folds share. It must not use the levels of `data`."""

    @abstractmethod
    def load(self, folder: Path, task: Task) -> Fitted: ...


# On macOS, LightGBM and torch each bring an OpenMP runtime, and starting the threads of both can crash.
_THREADS = {"num_threads": 1} if sys.platform == "darwin" else {}


@dataclass(frozen=True)
class Trees(Member):
    rounds: PositiveInt
    parameters: dict[str, Any]  # LightGBM's
    family: ClassVar[str] = "trees"

    def prepare(self, data: Scored, outside: list[Scored], task: Task) -> Learner:
        import lightgbm

        matrix = data.writers.matrix(task.features)

        def learn(rows: np.ndarray, seed: int) -> Fitted:
            fixed = {"seed": seed % 2**31, "deterministic": True, "force_col_wise": True, "verbosity": -1}
            examples = lightgbm.Dataset(matrix[rows], data.levels[rows].astype(float), params=_THREADS)
            return _Booster(lightgbm.train(self.parameters | fixed | _THREADS, examples, self.rounds), task)

        return learn

    def load(self, folder: Path, task: Task) -> Fitted:
        import lightgbm

        return _Booster(lightgbm.Booster(model_str=(folder / "trees.txt").read_text(encoding="utf-8")), task)


@dataclass(frozen=True)
class _Booster:
    booster: Any
    task: Task

    def predict(self, writers: Writers) -> np.ndarray:
        return self.booster.predict(writers.matrix(self.task.features), **_THREADS)

    def save(self, folder: Path) -> None:
        (folder / "trees.txt").write_text(self.booster.model_to_string(), encoding="utf-8")


@dataclass(frozen=True)
class Ridge(Member):
    kernel: Literal["linear", "rbf"]
    penalty: PositiveFloat
    gamma: PositiveFloat  # of the RBF kernel, times the number of features
    family: ClassVar[str] = "linear"

    def prepare(self, data: Scored, outside: list[Scored], task: Task) -> Learner:
        from sklearn.kernel_ridge import KernelRidge
        from sklearn.linear_model import ridge_regression

        matrix = data.writers.matrix(task.features)

        def learn(rows: np.ndarray, seed: int) -> Fitted:
            state = fit_scaling(matrix[rows]) | {"level": data.levels[rows].mean(keepdims=True)}
            points, targets = scaled(state, matrix[rows]), data.levels[rows] - state["level"]
            if self.kernel == "linear":
                return _Ridge(self, state | {"weights": ridge_regression(points, targets, self.penalty)}, task)
            model = KernelRidge(self.penalty, kernel="rbf", gamma=self.gamma / points.shape[1]).fit(points, targets)
            return _Ridge(self, state | {"weights": model.dual_coef_, "points": points}, task)

        return learn

    def load(self, folder: Path, task: Task) -> Fitted:
        return _Ridge(self, load_file(folder / WEIGHTS_FILE), task)


@dataclass(frozen=True)
class _Ridge:
    settings: Ridge
    state: State
    task: Task

    def predict(self, writers: Writers) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        points = scaled(self.state, writers.matrix(self.task.features))
        if self.settings.kernel == "rbf":
            points = rbf_kernel(points, self.state["points"], self.settings.gamma / points.shape[1])
        return points @ self.state["weights"] + self.state["level"]

    def save(self, folder: Path) -> None:
        write_arrays(folder / WEIGHTS_FILE, self.state)


def fit_scaling(matrix: np.ndarray) -> State:
    values = np.ma.masked_invalid(_damped(matrix))
    spread = values.std(axis=0).filled(0)
    return {"mean": values.mean(axis=0).filled(0), "sd": np.where(spread > 1e-9, spread, np.inf)}


def scaled(state: State, matrix: np.ndarray) -> np.ndarray:
    """Standardised, with an undefined feature at the mean."""
    return np.nan_to_num((_damped(matrix) - state["mean"]) / state["sd"]).clip(-OUTLIER_SDS, OUTLIER_SDS)


def _damped(matrix: np.ndarray) -> np.ndarray:
    """Counts and times have long tails."""
    return np.sign(matrix) * np.sqrt(np.abs(matrix))
