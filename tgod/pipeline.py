"""The one pipeline: views, teacher, student."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teachers.base import History, HistoryTeacher, HumanLabels, PreparedTeacher, PseudoLabels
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
    teacher_scores: np.ndarray | None  # (N,)
    scores: np.ndarray  # (N,) the student's, or the teacher's if there is no student
    model: Model | None
    curve: Curve


@dataclass(frozen=True)
class ScoredPrompt:
    """The history of a method that learns from another prompt."""

    texts: list[str]
    labels: Labels  # every essay's


@dataclass(frozen=True)
class HumansOnly:
    """Stands in for a teacher. It reaches no essay of the cohort, and hands on a history's scores after them."""

    size: int
    history: Labels | None

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        past = np.empty(0, int)
        if self.history:
            past = np.rint(self.history.levels * (labels.n_levels - 1) / (self.history.scale.n_levels - 1)).astype(int)
        distribution = np.vstack([np.zeros((self.size, labels.n_levels)), np.eye(labels.n_levels)[past]])
        return PseudoLabels.of(distribution.argmax(axis=1), labels, distribution)


class Cohort:
    """Essays on one prompt, with all the work that needs no labels done once for any number of fits."""

    def __init__(
        self,
        texts: Sequence[str],
        method: Method,
        runtime: Runtime,
        passage: str = "",
        history: ScoredPrompt | None = None,
    ) -> None:
        if method.history and not history:
            raise TgodError(f"The method {method.name!r} learns from another prompt's scores, so it needs `tgod run`.")
        self.essays, self.method = Essays(texts, passage), method
        self.sources = method.sources_used()
        # Views and vocabularies that are made from the essays have to cover both prompts.
        read = Essays([*texts, *history.texts], passage) if history else self.essays
        views = {}
        for name, view in method.views.items():
            log.info("View %s: %s", name, self.sources[name])
            views[name] = view.embed(read, runtime)
            if views[name].ndim != 2 or len(views[name]) != len(read) or not np.isfinite(views[name]).all():
                raise TgodError(f"The view {name} must give one finite vector for each of the {len(read)} essays.")
        own = {name: view[: len(texts)] for name, view in views.items()}

        self.teacher: PreparedTeacher = HumansOnly(len(texts), history.labels if history else None)
        if history and isinstance(method.teacher, HistoryTeacher):
            past = History({name: view[len(texts) :] for name, view in views.items()}, history.labels.levels)
            self.teacher, read, views = method.teacher.prepare_with(own, past, runtime.device), self.essays, own
        elif method.teacher:
            self.teacher = method.teacher.prepare(views, runtime.device)
        if method.student:
            log.info("Student %s: %s", method.student.name, self.sources["student"])
            self.student = method.student.prepare(read, views, runtime)

    def fit(self, labels: Labels, seed: int) -> Fit:
        scale, human = labels.scale, labels.for_teacher()
        points = np.array(scale.points)
        pseudo = self.teacher.teach(human)
        taught = points[pseudo.levels]
        if self.method.student is None:
            return Fit(taught, taught, None, [])
        learnt = self.student.learn(pseudo, human, seed)
        provenance = Provenance(self.method.name, self.sources, len(self.essays), len(labels.rows), seed)
        model = Model(scale, self.method.student, learnt.predictor, provenance)
        scores = points[learnt.levels[: len(self.essays)]]
        return Fit(taught if self.method.teacher else None, scores, model, learnt.curve)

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
