"""The default student: the teacher's merit as a linear function of the views, cut into levels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import PositiveFloat
from safetensors.numpy import load_file

from teachers.base import HumanLabels, PseudoLabels, positions_between
from teachers.features import KEY_VIEW, KEY_WORDS_VIEW, LENGTH_SIGNAL, OUTSIDE_VIEW, SIGNALS_VIEW
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.carried_views import load_views, named, save_views, state_of, write_arrays
from tgod.training.student import WEIGHTS_FILE, Learnt, Outputs, Student
from tgod.views.base import FittedView, PortableView, View
from tgod.views.outside import OutsideScores


@dataclass(frozen=True)
class LinearStudent(Student):
    views: dict[str, View]  # it reads those that a model can carry; the others only teach
    ridge: PositiveFloat

    def __post_init__(self) -> None:
        if not self.portable:
            raise ValueError("the linear student needs a view that a model can carry, such as signals")

    @property
    def portable(self) -> dict[str, PortableView]:
        return {name: view for name, view in self.views.items() if isinstance(view, PortableView)}

    def with_views(self, views: Mapping[str, View]) -> Self:
        read = (*self.views, KEY_VIEW, KEY_WORDS_VIEW)
        return replace(self, views=self.views | {name: view for name, view in views.items() if name in read})

    def source_used(self) -> str:
        return f"the views {', '.join(self.portable)}"

    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> _Prepared:
        fitted = {name: view.fitted(essays, runtime) for name, view in self.portable.items()}
        views = {
            name: views[name] if type(view).embed is PortableView.embed else view.fit_transform(essays, runtime)
            for name, view in self.portable.items()
        }
        outside = OutsideScores.of(essays, views) if essays.outside.size else None
        views |= {OUTSIDE_VIEW: outside.transform(essays, views)} if outside else {}
        return _Prepared(fitted, outside, views, self.ridge)

    def load(self, folder: Path, n_levels: int, runtime: Runtime, file: str = WEIGHTS_FILE) -> LinearPredictor:
        arrays = load_file(folder / file)
        views = load_views(self.portable, folder, arrays, runtime)
        outside = OutsideScores(state) if (state := state_of(OUTSIDE_VIEW, arrays)) else None
        return LinearPredictor(views, arrays["weights"], arrays["cuts"], outside)


@dataclass(frozen=True)
class LinearPredictor:
    views: dict[str, FittedView]
    weights: np.ndarray
    cuts: np.ndarray
    outside: OutsideScores | None = None

    @property
    def names(self) -> list[str]:
        return [*self.views, *[OUTSIDE_VIEW] * bool(self.outside)]

    def embed(self, essays: Essays) -> dict[str, np.ndarray]:
        views = {name: view.transform(essays) for name, view in self.views.items()}
        return views | ({OUTSIDE_VIEW: self.outside.transform(essays, views)} if self.outside else {})

    def merits(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        # Summed row by row, since a matrix product rounds differently with the number of rows.
        return (np.hstack([views[name] for name in self.names], dtype=float) * self.weights).sum(axis=1)

    def levels(self, essays: Essays) -> np.ndarray:
        return self.outputs(essays).levels

    def outputs(self, essays: Essays) -> Outputs:
        return self.outputs_of(self.embed(essays))

    def outputs_of(self, views: Mapping[str, np.ndarray]) -> Outputs:
        merits = self.merits(views)
        return Outputs(np.searchsorted(self.cuts, merits), merits, {name: views[name] for name in self.names})

    def positions(self, essays: Essays) -> np.ndarray:
        """Levels before rounding."""
        return self.place(self.merits(self.embed(essays)))

    def place(self, merits: np.ndarray) -> np.ndarray:
        return positions_between(self.cuts, merits)

    def weights_of(self, name: str, views: Mapping[str, np.ndarray]) -> np.ndarray:
        ends = np.cumsum([views[other].shape[1] for other in self.names])
        return np.split(self.weights, ends)[self.names.index(name)]

    @property
    def length_column(self) -> int | None:
        """Which of the writing signals is the length."""
        signals = getattr(self.views[SIGNALS_VIEW].view, "signals", []) if SIGNALS_VIEW in self.views else []
        return signals.index(LENGTH_SIGNAL) if LENGTH_SIGNAL in signals else None

    def save(self, folder: Path, file: str = WEIGHTS_FILE) -> None:
        arrays = save_views(self.views, folder) | named(OUTSIDE_VIEW, self.outside.state if self.outside else {})
        write_arrays(folder / file, arrays | {"weights": self.weights, "cuts": self.cuts})


@dataclass(frozen=True)
class _Prepared:
    fitted: dict[str, FittedView]
    outside: OutsideScores | None
    views: Mapping[str, np.ndarray]
    ridge: float

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        # Few essays fit many weights, so it starts from the teacher's own, and regresses only what they leave.
        given = pseudo.weights or {}
        start = np.concatenate([given.get(name, np.zeros(view.shape[1])) for name, view in self.views.items()])
        predictor = LinearPredictor(self.fitted, start, pseudo.cuts, self.outside)
        left = pseudo.merit - predictor.merits(self.views)
        if left.std() > 1e-9:
            predictor = replace(predictor, weights=start + self._solver @ left)
            left = pseudo.merit - predictor.merits(self.views)
        predictor = replace(predictor, cuts=pseudo.cuts - left.mean())
        outputs = predictor.outputs_of(self.views)
        return Learnt(predictor, outputs.levels, [], outputs.merits, outputs.views)

    @cached_property
    def _solver(self) -> np.ndarray:
        """(D, N): from targets to ridge weights."""
        centred = np.hstack(list(self.views.values()), dtype=float)
        centred -= centred.mean(axis=0)
        return np.linalg.solve(centred.T @ centred + self.ridge * np.eye(centred.shape[1]), centred.T)
