"""The default student: the teacher's merit as a linear function of the views, cut into levels."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat
from safetensors.numpy import load_file, save

from teachers.base import HumanLabels, PseudoLabels
from tgod.data.essays import Essays
from tgod.runtime import Runtime
from tgod.training.student import WEIGHTS_FILE, Learnt, Student
from tgod.views.base import PortableView, State, View


@dataclass(frozen=True)
class LinearStudent(Student):
    views: dict[str, View]  # it reads those that a model can carry; the others only teach
    ridge: PositiveFloat

    def __post_init__(self) -> None:
        if not self.portable:
            raise ValueError("the linear student needs the signals or the ngrams view")

    @property
    def portable(self) -> dict[str, PortableView]:
        return {name: view for name, view in self.views.items() if isinstance(view, PortableView)}

    def source_used(self) -> str:
        return f"the views {', '.join(self.portable)}"

    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> "_Prepared":
        states = {name: view.state(essays, runtime) for name, view in self.portable.items()}
        features = np.hstack([views[name] for name in self.portable], dtype=float)
        centred = features - features.mean(axis=0)
        solver = np.linalg.solve(centred.T @ centred + self.ridge * np.eye(features.shape[1]), centred.T)
        return _Prepared(self, states, features, solver)

    def load(self, folder: Path, n_levels: int, runtime: Runtime) -> "LinearPredictor":
        arrays = load_file(folder / WEIGHTS_FILE)
        states = {
            name: {key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")}
            for name in self.portable
        }
        return LinearPredictor(self.portable, states, arrays["weights"], arrays["cuts"])


@dataclass(frozen=True)
class LinearPredictor:
    views: dict[str, PortableView]
    states: dict[str, State]
    weights: np.ndarray
    cuts: np.ndarray

    def levels(self, essays: Essays) -> np.ndarray:
        vectors = [view.transform(self.states[name], essays) for name, view in self.views.items()]
        return self.levels_of(np.hstack(vectors, dtype=float))

    def levels_of(self, features: np.ndarray) -> np.ndarray:
        # Summed row by row, since a matrix product rounds differently with the number of rows.
        return np.searchsorted(self.cuts, (features * self.weights).sum(axis=1))

    def save(self, folder: Path) -> None:
        arrays = {f"{name}/{key}": array for name, state in self.states.items() for key, array in state.items()}
        arrays |= {"weights": self.weights, "cuts": self.cuts}
        (folder / WEIGHTS_FILE).write_bytes(save({key: np.ascontiguousarray(array) for key, array in arrays.items()}))


@dataclass(frozen=True)
class _Prepared:
    student: LinearStudent
    states: dict[str, State]
    features: np.ndarray  # (N, D)
    solver: np.ndarray  # (D, N): from targets to ridge weights

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        weights = self.solver @ pseudo.merit
        intercept = pseudo.merit.mean() - self.features.mean(axis=0) @ weights
        predictor = LinearPredictor(self.student.portable, self.states, weights, pseudo.cuts - intercept)
        return Learnt(predictor, predictor.levels_of(self.features), [])
