"""The one pipeline: codes, views, teacher, student."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from teachers.base import History, HistoryTeacher, HumanLabels, PreparedTeacher, PseudoLabels
from teachers.ranking import RankedCohort
from tgod.data.essays import Essays, essay_key
from tgod.data.labels import Labels
from tgod.errors import TgodError
from tgod.method import Method
from tgod.model import Model, Provenance
from tgod.operations.codes import Coded
from tgod.runtime import Runtime, explaining_full_gpu
from tgod.training.student import Curve, Learnt, PreparedStudent

# An essay longer than both of these would move all the other scores, so it is scored as a new one.
ENORMOUS_CHARACTERS, ENORMOUS_MEDIANS = 3000, 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    teacher_scores: np.ndarray | None  # (N,)
    scores: np.ndarray  # (N,) the student's, or the teacher's if there is no student; NaN where coded
    model: Model | None
    curve: Curve
    rows: np.ndarray  # the essays that took part
    pseudo: PseudoLabels  # for those rows
    views: dict[str, np.ndarray]  # likewise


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


@dataclass(frozen=True)
class _Prepared:
    rows: np.ndarray  # the essays with no code, and then any that a human's score frees from theirs
    views: dict[str, np.ndarray]
    teacher: PreparedTeacher
    student: PreparedStudent | None


class Cohort:
    """Essays on one prompt, with all the work that needs no labels done once for any number of fits."""

    def __init__(
        self,
        essays: Essays | Sequence[str],
        method: Method,
        runtime: Runtime,
        history: ScoredPrompt | None = None,
        coded: Coded | None = None,
        quiet: bool = False,
    ) -> None:
        if method.history and not history:
            raise TgodError(f"The method {method.name!r} learns from another prompt's scores, so it needs `tgod run`.")
        self.essays = essays if isinstance(essays, Essays) else Essays(essays)
        self.method, self.runtime, self.history = method, runtime, history
        self.sources = method.sources_used()
        self.coded = coded or method.codes.apply(self.essays, runtime.cache)
        lengths = np.array(list(map(len, self.essays.texts)))
        enormous = (lengths > max(ENORMOUS_CHARACTERS, ENORMOUS_MEDIANS * np.median(lengths))) & bool(method.student)
        self._sound = np.flatnonzero((self.coded.codes == "") & ~enormous)
        self._core = self.essays.only(self._sound.tolist())
        self._prepared: _Prepared | None = None
        for name in [] if quiet else method.views:
            log.info("View %s: %s", name, self.sources[name])
        if method.student and not quiet:
            log.info("Student %s: %s", method.student.name, self.sources["student"])

    def fit(self, labels: Labels, seed: int, also_scored: Sequence[int] = ()) -> Fit:
        """`also_scored` are essays with a human score that must not train. They are not coded either."""
        return self.fit_together([(labels, seed)], also_scored)[0]

    @explaining_full_gpu()
    def fit_together(self, draws: Sequence[tuple[Labels, int]], also_scored: Sequence[int] = ()) -> list[Fit]:
        """More than one needs a method that `trains_together`."""
        prepared = self.prepare([*(row for labels, _ in draws for row in labels.rows), *also_scored])
        humans = [replace(labels, rows=_places(prepared.rows, labels.rows)).for_teacher() for labels, _ in draws]
        lessons = [(prepared.teacher.teach(human), human, seed) for human, (_, seed) in zip(humans, draws, strict=True)]
        student: Any = prepared.student
        learnt = student.learn_together(lessons) if len(draws) > 1 else [student and student.learn(*lessons[0])]
        return [
            self._fit(prepared, *draw, lesson[0], own) for draw, lesson, own in zip(draws, lessons, learnt, strict=True)
        ]

    def _fit(self, prepared: _Prepared, labels: Labels, seed: int, pseudo: PseudoLabels, learnt: Learnt | None) -> Fit:
        def scores(levels: np.ndarray) -> np.ndarray:
            spread = np.full(len(self.essays), np.nan)
            spread[prepared.rows] = np.array(labels.scale.points)[levels[: len(prepared.rows)]]
            return spread

        taught = scores(pseudo.levels) if self.method.teacher else None
        fit = Fit(taught, scores(pseudo.levels), None, [], prepared.rows, pseudo, prepared.views)
        if not (self.method.student and learnt):
            return fit
        provenance = Provenance(self.method.name, self.sources, len(prepared.rows), len(labels.rows), seed)
        freed = [self.essays.texts[row] for row in prepared.rows[len(self._sound) :]]
        coder = self.coded.coder and self.coded.coder.freeing(freed)
        model = Model(labels.scale, self.method.student, learnt.predictor, provenance, coder)
        own, aside = scores(learnt.levels), np.setdiff1d(np.flatnonzero(self.coded.codes == ""), prepared.rows)
        own[aside] = model.score([self.essays.texts[row] for row in aside])
        return replace(fit, scores=own, model=model, curve=learnt.curve)

    def pick(self, count: int, labelled: np.ndarray, seed: int) -> np.ndarray:
        """The rows most worth a human's score, on top of those that have one."""
        prepared = self.prepare(labelled.tolist())
        if not isinstance(prepared.teacher, RankedCohort):
            raise TgodError(f"The method {self.method.name!r} cannot pick essays. Use the default method.")
        # Of essays that say the same, one score is enough.
        keys, places = [essay_key(self.essays.texts[row]) for row in prepared.rows], _places(prepared.rows, labelled)
        first = {key: place for place, key in reversed(list(enumerate(keys)))}
        candidates = np.setdiff1d(list(first.values()), [first[keys[place]] for place in places])
        if not 0 < count <= len(candidates):
            raise TgodError(f"Cannot pick {count} essays: {len(candidates)} different ones have no score or code yet.")
        return prepared.rows[prepared.teacher.pick(count, places, candidates, seed)]

    @explaining_full_gpu()
    def prepare(self, scored: Sequence[int] = ()) -> _Prepared:
        """The work is done again only when the human scores free other coded essays than last time."""
        freed = np.setdiff1d(np.array(scored, int), self._sound)
        if len(freed):  # a saved model knows them by their text, so their copies are freed too
            keys = {essay_key(self.essays.texts[row]) for row in freed}
            coded = np.delete(np.arange(len(self.essays)), self._sound)
            freed = np.array([row for row in coded if essay_key(self.essays.texts[row]) in keys], int)
        rows = np.concatenate([self._sound, freed])
        if self._prepared is None or not np.array_equal(rows, self._prepared.rows):
            self._prepared = self._prepare(rows, self._core.joined_by([self.essays.texts[row] for row in freed]))
        return self._prepared

    def _prepare(self, rows: np.ndarray, essays: Essays) -> _Prepared:
        method, runtime, history = self.method, self.runtime, self.history
        if len(rows) < 2:
            raise TgodError("Almost every response has a condition code. If that is wrong, set codes.enabled=false.")
        # Views and vocabularies that are made from the essays have to cover both prompts.
        read = Essays([*essays.texts, *history.texts], essays.passage) if history else essays
        views = {name: view.embed(read, runtime) for name, view in method.views.items()}
        for name, view in views.items():
            if view.ndim != 2 or len(view) != len(read) or not np.isfinite(view).all():
                raise TgodError(f"The view {name} must give one finite vector for each of the {len(read)} essays.")
        own = {name: view[: len(rows)] for name, view in views.items()}

        teacher: PreparedTeacher = HumansOnly(len(rows), history.labels if history else None)
        if history and isinstance(method.teacher, HistoryTeacher):
            past = History({name: view[len(rows) :] for name, view in views.items()}, history.labels.levels)
            teacher, read, views = method.teacher.prepare_with(own, past, runtime.device), essays, own
        elif method.teacher:
            teacher = method.teacher.prepare(views, runtime.device if method.teacher.uses_device else "cpu")
        return _Prepared(rows, own, teacher, method.student.prepare(read, views, runtime) if method.student else None)


def _places(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    order = np.argsort(rows)
    return order[np.searchsorted(rows, wanted, sorter=order)]
