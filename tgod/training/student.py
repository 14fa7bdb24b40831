"""What the pipeline asks of a student."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol, Self

import numpy as np

from teachers.base import HumanLabels, PseudoLabels
from tgod.errors import TgodError
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import View

WEIGHTS_FILE = "student.safetensors"

Curve = list[dict[str, float]]  # one entry for each epoch


class Predictor(Protocol):
    def levels(self, essays: Essays) -> np.ndarray:
        """An essay's level depends on its own text alone."""


@dataclass(frozen=True)
class Outputs:
    """What any student says of N essays. The engine calibrates it into a probability for each score."""

    levels: np.ndarray
    merits: np.ndarray  # unrounded; higher is better
    views: Mapping[str, np.ndarray] = field(default_factory=dict)  # those that it read


def outputs_of(predictor: Predictor, essays: Essays) -> Outputs:
    """A predictor with nothing finer than its levels needs no `outputs` of its own."""
    if hasattr(predictor, "outputs"):
        return predictor.outputs(essays)
    return Outputs(levels := predictor.levels(essays), levels.astype(float))


def positions_of(predictor: Predictor, merits: np.ndarray) -> np.ndarray:
    """Levels before rounding. Merits are taken to be those already, unless the predictor can `place` them."""
    return predictor.place(merits) if hasattr(predictor, "place") else merits


class SavedPredictor(Predictor, Protocol):
    def save(self, folder: Path) -> None:
        """Write what `Student.load` needs. No pickle and no student text."""


@dataclass(frozen=True)
class Learnt:
    predictor: Predictor
    levels: np.ndarray  # what the predictor gives the cohort's own essays
    curve: Curve
    merits: np.ndarray | None = None  # likewise, before rounding
    views: Mapping[str, np.ndarray] = field(default_factory=dict)  # likewise, those that it read


class PreparedStudent(Protocol):
    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt: ...


@dataclass(frozen=True)
class Student(ABC):
    """A student's settings. Subclasses add their own."""

    name: str
    needs_teacher: ClassVar[bool] = True  # false if it heeds which essays a label reached
    trains_together: ClassVar[bool] = False  # true if what it prepares has `learn_together`

    @property
    def variant(self) -> str:
        """The name in records and model cards."""
        return self.name

    def with_views(self, views: Mapping[str, View]) -> Self:
        """If it reads the method's views: with these, which are settled for the cohort and include a key's."""
        return self

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        """As `View.for_essays`."""
        return self

    def source_used(self) -> str:
        """Fetch any pretrained part and name it exactly, as `View.source_used` does."""
        return type(self).__name__

    @abstractmethod
    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> PreparedStudent:
        """Do the work that needs no labels, once for all draws."""

    def load(self, folder: Path, n_levels: int, runtime: Runtime) -> SavedPredictor:
        """Open what its predictor saved. A student without this serves experiments only."""
        raise TgodError(f"The student {self.name} cannot open a saved model.")

    @property
    def can_save(self) -> bool:
        return type(self).load is not Student.load
