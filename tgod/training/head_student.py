"""With student=none, a teacher that fits a head scores new essays itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

import numpy as np
from safetensors.numpy import load_file

from teachers.base import FittedHead, HeadTeacher, HumanLabels, PseudoLabels
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.carried_views import load_views, named, save_views, state_of, write_arrays
from tgod.training.student import WEIGHTS_FILE, Learnt, Outputs, Student
from tgod.views.base import FittedView, PortableView, View

_HEAD = ""  # no view can have this name


@dataclass(frozen=True)
class HeadStudent(Student):
    views: dict[str, PortableView]
    teacher: HeadTeacher

    def with_views(self, views: Mapping[str, View]) -> Self:
        return replace(self, views={name: cast(PortableView, views[name]) for name in self.views})

    def prepare(self, essays: Essays, views: Mapping[str, np.ndarray], runtime: Runtime) -> _Prepared:
        return _Prepared({name: view.fitted(essays, runtime) for name, view in self.views.items()})

    def load(self, folder: Path, n_levels: int, runtime: Runtime) -> HeadPredictor:
        arrays = load_file(folder / WEIGHTS_FILE)
        head = self.teacher.load_head(state_of(_HEAD, arrays))
        return HeadPredictor(load_views(self.views, folder, arrays, runtime), head, arrays["cuts"])


@dataclass(frozen=True)
class HeadPredictor:
    views: dict[str, FittedView]
    head: FittedHead
    cuts: np.ndarray

    def levels(self, essays: Essays) -> np.ndarray:
        return self.outputs(essays).levels

    def outputs(self, essays: Essays) -> Outputs:
        return self.outputs_of(self.head.merits({name: view.transform(essays) for name, view in self.views.items()}))

    def outputs_of(self, merits: np.ndarray) -> Outputs:
        merits = np.round(merits.astype(float), 6)  # the last digits can depend on the batch
        return Outputs(np.searchsorted(self.cuts, merits), merits)

    def save(self, folder: Path) -> None:
        arrays = save_views(self.views, folder) | named(_HEAD, self.head.arrays)
        write_arrays(folder / WEIGHTS_FILE, arrays | {"cuts": self.cuts})


@dataclass(frozen=True)
class _Prepared:
    views: dict[str, FittedView]

    def learn(self, pseudo: PseudoLabels, labels: HumanLabels, seed: int) -> Learnt:
        assert pseudo.head
        predictor = HeadPredictor(self.views, pseudo.head, pseudo.cuts)
        outputs = predictor.outputs_of(pseudo.merit)
        return Learnt(predictor, outputs.levels, [], outputs.merits)
