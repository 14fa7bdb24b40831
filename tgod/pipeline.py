"""The one pipeline: views, teacher, student."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teachers.ranking import RankedCohort
from tgod.data.essays import Essays, essay_key
from tgod.data.labels import Labels
from tgod.errors import TgodError
from tgod.method import Method
from tgod.model import Model, Provenance
from tgod.runtime import Runtime
from tgod.training.student import Curve

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    teacher_scores: np.ndarray  # (N,)
    scores: np.ndarray  # (N,) the student's, or the teacher's if there is no student
    model: Model | None
    curve: Curve


class Cohort:
    """Essays on one prompt, with all the work that needs no labels done once for any number of fits."""

    def __init__(self, texts: Sequence[str], method: Method, runtime: Runtime) -> None:
        self.essays, self.method = Essays(texts), method
        self.sources = method.sources_used()
        views = {}
        for name, view in method.views.items():
            log.info("View %s: %s", name, self.sources[name])
            views[name] = view.embed(self.essays, runtime)
        self.teacher = method.teacher.prepare(views, runtime.device)
        if method.student:
            log.info("Student %s: %s", method.student.name, self.sources["student"])
            self.student = method.student.prepare(self.essays, views, runtime)

    def fit(self, labels: Labels, seed: int) -> Fit:
        scale, human = labels.scale, labels.for_teacher()
        points = np.array(scale.points)
        pseudo = self.teacher.teach(human)
        if self.method.student is None:
            return Fit(points[pseudo.levels], points[pseudo.levels], None, [])
        learnt = self.student.learn(pseudo, human, seed)
        provenance = Provenance(self.method.name, self.sources, len(self.essays), len(labels.rows), seed)
        model = Model(scale, self.method.student, learnt.predictor, provenance)
        return Fit(points[pseudo.levels], points[learnt.levels], model, learnt.curve)

    def pick(self, count: int, labelled: np.ndarray, seed: int) -> np.ndarray:
        """The rows most worth a human's score, on top of those that have one."""
        if not isinstance(self.teacher, RankedCohort):
            raise TgodError(f"The method {self.method.name!r} cannot pick essays. Use the default method.")
        # Of essays that say the same, one score is enough.
        keys = [essay_key(text) for text in self.essays.texts]
        first_row = {key: row for row, key in reversed(list(enumerate(keys)))}
        candidates = np.setdiff1d(list(first_row.values()), [first_row[keys[row]] for row in labelled])
        if not 0 < count <= len(candidates):
            raise TgodError(f"Cannot pick {count} essays: {len(candidates)} different ones have no score yet.")
        return self.teacher.pick(count, labelled, candidates, seed)
