"""The default student: the teacher's merit as a linear function of the views, cut into levels."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat
from safetensors.numpy import load_file, save

from teachers.base import HumanLabels, PseudoLabels
from teachers.ranking import LENGTH_SIGNAL, SIGNALS_VIEW
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.student import WEIGHTS_FILE, Learnt, Outputs, Student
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
        return _Prepared(self, states, views, features.mean(axis=0), solver)

    def load(self, folder: Path, n_levels: int, runtime: Runtime, file: str = WEIGHTS_FILE) -> "LinearPredictor":
        arrays = load_file(folder / file)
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

    def embed(self, essays: Essays) -> dict[str, np.ndarray]:
        return {name: view.in_batches(self.states[name], essays) for name, view in self.views.items()}

    def merits(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        # Summed row by row, since a matrix product rounds differently with the number of rows.
        return (np.hstack([views[name] for name in self.views], dtype=float) * self.weights).sum(axis=1)

    def levels(self, essays: Essays) -> np.ndarray:
        return self.outputs(essays).levels

    def outputs(self, essays: Essays) -> Outputs:
        return self.outputs_of(self.embed(essays))

    def outputs_of(self, views: Mapping[str, np.ndarray]) -> Outputs:
        merits = self.merits(views)
        return Outputs(np.searchsorted(self.cuts, merits), merits, {name: views[name] for name in self.views})

    def positions(self, essays: Essays) -> np.ndarray:
        """Levels before rounding."""
        return self.place(self.merits(self.embed(essays)))

    def place(self, merits: np.ndarray) -> np.ndarray:
        """Each cut lies halfway between two levels. Beyond the last ones, levels keep their usual width."""
        inside = merits.clip(self.cuts[0], self.cuts[-1])
        width = np.ptp(self.cuts) / max(1, len(self.cuts) - 1) or 1
        return np.interp(inside, self.cuts, np.arange(len(self.cuts)) + 0.5) + (merits - inside) / width

    def weights_of(self, name: str, views: Mapping[str, np.ndarray]) -> np.ndarray:
        ends = np.cumsum([views[other].shape[1] for other in self.views])
        return np.split(self.weights, ends)[list(self.views).index(name)]

    @property
    def length_column(self) -> int | None:
        """Which of the writing signals is the length."""
        signals = getattr(self.views.get(SIGNALS_VIEW), "signals", [])
        return signals.index(LENGTH_SIGNAL) if LENGTH_SIGNAL in signals else None

    def save(self, folder: Path, file: str = WEIGHTS_FILE) -> None:
        arrays = {f"{view}/{key}": array for view, state in self.states.items() for key, array in state.items()}
        write_arrays(folder / file, arrays | {"weights": self.weights, "cuts": self.cuts})


def write_arrays(path: Path, arrays: State) -> None:
    path.write_bytes(save({key: np.ascontiguousarray(array) for key, array in arrays.items()}))


@dataclass(frozen=True)
class _Prepared:
    student: LinearStudent
    states: dict[str, State]
    views: Mapping[str, np.ndarray]
    mean: np.ndarray  # (D,)
    solver: np.ndarray  # (D, N): from targets to ridge weights

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        weights = self.solver @ pseudo.merit
        intercept = pseudo.merit.mean() - self.mean @ weights
        predictor = LinearPredictor(self.student.portable, self.states, weights, pseudo.cuts - intercept)
        outputs = predictor.outputs_of(self.views)
        return Learnt(predictor, outputs.levels, [], outputs.merits)
