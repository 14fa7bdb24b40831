"""Several students as one, by the weighted mean of their unrounded levels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat
from safetensors.numpy import load_file

from teachers.base import HumanLabels, PseudoLabels
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.carried_views import write_arrays
from tgod.training.student import WEIGHTS_FILE, Learnt, Outputs, PreparedStudent, Student, outputs_of, positions_of
from tgod.views.base import View

MEMBER_FOLDER = "member-"
LEAST_UNLABELLED = 50  # fewer say too little about how widely a member spreads new essays


@dataclass(frozen=True)
class AveragedStudent(Student):
    members: dict[str, Student]
    weights: dict[str, PositiveFloat]

    def __post_init__(self) -> None:
        if not self.members or self.members.keys() != self.weights.keys():
            raise ValueError("it needs members, and a weight for each")

    def with_views(self, views: Mapping[str, View]) -> Self:
        return replace(self, members={name: own.with_views(views) for name, own in self.members.items()})

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        return replace(self, members={name: own.for_essays(essays, runtime) for name, own in self.members.items()})

    def source_used(self) -> str:
        return "; ".join(own.source_used() for own in self.members.values())

    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> _Prepared:
        weights = np.array([self.weights[name] for name in self.members])
        return _Prepared(
            [own.prepare(essays, views, runtime) for own in self.members.values()], weights / weights.sum()
        )

    def load(self, folder: Path, n_levels: int, runtime: Runtime) -> AveragedPredictor:
        members = enumerate(self.members.values(), 1)
        loaded = [own.load(folder / f"{MEMBER_FOLDER}{number}", n_levels, runtime) for number, own in members]
        arrays = load_file(folder / WEIGHTS_FILE)
        return AveragedPredictor(loaded, arrays["weights"], arrays["offset"], n_levels)

    @property
    def can_save(self) -> bool:
        return all(own.can_save for own in self.members.values())


@dataclass(frozen=True)
class AveragedPredictor:
    members: list[Any]
    weights: np.ndarray
    offset: np.ndarray  # (1,)
    n_levels: int

    def levels(self, essays: Essays) -> np.ndarray:
        return self.outputs(essays).levels

    def positions(self, essays: Essays) -> np.ndarray:
        return self.outputs(essays).merits

    def outputs(self, essays: Essays) -> Outputs:
        return self.outputs_of(np.array([positions_of(own, outputs_of(own, essays).merits) for own in self.members]))

    def outputs_of(self, positions: np.ndarray) -> Outputs:
        mean = (self.weights[:, None] * positions).sum(axis=0) + self.offset
        return Outputs(np.searchsorted(np.arange(self.n_levels - 1) + 0.5, mean), mean)

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members, 1):
            (own := folder / f"{MEMBER_FOLDER}{number}").mkdir()
            member.save(own)
        write_arrays(folder / WEIGHTS_FILE, {"weights": self.weights, "offset": self.offset})


@dataclass(frozen=True)
class _Prepared:
    members: list[PreparedStudent]
    weights: np.ndarray

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        learnt = [member.learn(pseudo, labels, seed) for member in self.members]
        positions = np.array(
            [positions_of(own.predictor, own.levels if own.merits is None else own.merits) for own in learnt]
        )
        # A mean spreads less than its parts, which QWK punishes. So it gets the spread that the teacher calibrated.
        rows = np.delete(np.arange(len(pseudo.merit)), labels.rows)
        rows = rows if len(rows) >= LEAST_UNLABELLED else np.arange(len(pseudo.merit))
        mean, wanted = (self.weights @ positions)[rows], pseudo.positions[rows]
        stretch = wanted.std() / mean.std() if mean.std() else 1
        offset = np.array([wanted.mean() - stretch * mean.mean()])
        predictor = AveragedPredictor(
            [own.predictor for own in learnt], stretch * self.weights, offset, labels.n_levels
        )
        outputs = predictor.outputs_of(positions)
        return Learnt(predictor, outputs.levels, max((own.curve for own in learnt), key=len), outputs.merits)
