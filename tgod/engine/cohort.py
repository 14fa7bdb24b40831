"""The one pipeline: codes, views, teacher, student."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, cast

import numpy as np

from teachers.base import Diagnosis, History, HistoryTeacher, HumanLabels, Precedent, PreparedTeacher, PseudoLabels
from teachers.features import OUTSIDE_VIEW
from teachers.ranked_cohort import RankedCohort
from tgod.engine.code_names import NO_RESPONSE
from tgod.engine.confidence import calibrated
from tgod.engine.key_check import FACTS, KEY, KeyChecker, top_of_lower_half
from tgod.engine.labels import Labels
from tgod.engine.method import Method
from tgod.engine.model import Model, Provenance
from tgod.engine.predictions import Predictions
from tgod.engine.template import Template
from tgod.engine.wordings import MOST_WORDS, Wordings, unfamiliar_from
from tgod.errors import CannotFit, TgodError
from tgod.limits import check_size
from tgod.runtime import Runtime, explaining_full_gpu
from tgod.text.essays import Essays, is_scorable, text_key, wording_hashes
from tgod.training.student import Curve, Learnt, PreparedStudent
from tgod.views.base import PortableView
from tgod.views.outside import OutsideScores

# An essay longer than both of these would move all the other scores, so it is scored as a new one.
ENORMOUS_CHARACTERS, ENORMOUS_MEDIANS = 3000, 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    labels: Labels
    predictions: Predictions  # the student's, or the teacher's if there is no student
    teacher_scores: np.ndarray | None
    model: Model | None
    curve: Curve
    diagnosis: Diagnosis | None  # its rows are the cohort's, as they were given

    @property
    def scores(self) -> np.ndarray:
        return self.predictions.predicted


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
    rows: np.ndarray  # the essays with no code, and then any that a human's score exempts from theirs
    essays: Essays
    teacher: PreparedTeacher
    student: PreparedStudent | None
    checker: KeyChecker | None


class Cohort:
    """Responses to one prompt, with all the work that needs no labels done once for any number of fits.

    Inside, they stand in an order that their text decides, so that the order in which they came changes no score.
    """

    def __init__(
        self,
        texts: Sequence[str],
        method: Method,
        runtime: Runtime,
        passage: str = "",
        history: ScoredPrompt | None = None,
        *,
        keys: Sequence[str] = (),
        codes: Sequence[str] = (),
        scored: Sequence[int] = (),
        audited: Sequence[int] = (),
        key: str = "",
        outside: np.ndarray | None = None,
        size: int | None = None,
    ) -> None:
        """`keys` order identical texts, and `codes` are those that are known already.

        Rows that a human `scored` on any trait are exempt from codes. So are the `audited`, which do not train.
        `key` is the answer key. Rows from `size` on are scored responses that only teach.
        """
        if method.history and not history:
            raise TgodError(f"The method {method.name!r} learns from another prompt's scores, so it needs `tgod run`.")
        check_size("The cohort", len(texts), sum(map(len, texts)))
        self.template = Template.of(sorted(filter(is_scorable, texts[:size])), key, method.codes.enabled)
        texts, untouched = self.template.remove(texts)
        if self.template.words:
            log.info("Most responses share a template of %d words, which earns nothing.", self.template.words)
        self.texts, self.runtime, self.history = texts, runtime, history
        order = sorted(
            (text_key(text), text, keys[row] if keys else "", row)
            for row, text in enumerate(texts)
            if is_scorable(text)
        )
        if not order:
            raise CannotFit("Every text is empty.")
        self.given_rows = np.array([row for *_, row in order])
        self._essays = Essays(
            [text for _, text, *_ in order], passage, None if outside is None else outside[self.given_rows]
        )
        self.method, self.key = method.for_essays(self._essays, runtime, key), key
        self.sources = self.method.sources_used()
        self._scored, self._audited = self._inside(scored), self._inside(audited)
        self._known = np.array(codes or [""] * len(texts), object)[self.given_rows]
        self._known[untouched[self.given_rows] & (self._known == "")] = NO_RESPONSE
        self.coder, self._codes = method.codes.apply(
            self._essays, runtime.cache, self._known.tolist(), self._scored.tolist()
        )
        lengths = np.array(list(map(len, self._essays.texts)))
        enormous = (lengths > max(ENORMOUS_CHARACTERS, ENORMOUS_MEDIANS * np.median(lengths))) & bool(method.student)
        self._sound = np.flatnonzero((self._codes == "") & ~enormous & (self.given_rows < (size or len(texts))))
        self._core = self._essays.only(self._sound.tolist())
        self._prepared: _Prepared | None = None
        for name in (name for name in self.method.views if self.sources[name] != "none"):
            log.info("View %s: %s", name, self.sources[name])
        if method.student and "student" in self.sources:
            log.info("Student %s: %s", method.student.name, self.sources["student"])

    def unscored(self) -> Predictions:
        """The codes, before any human's score exempts a response."""
        result = Predictions.blank(self.texts)
        result.code[self.given_rows] = self._codes
        return result

    def fit(self, labels: Labels, seed: int, as_unscored: Sequence[int] = ()) -> Fit:
        """`as_unscored` are rows whose human scores are to exempt them from nothing."""
        return self.fit_together([(labels, seed)], as_unscored)[0]

    @explaining_full_gpu()
    def fit_together(self, draws: Sequence[tuple[Labels, int]], as_unscored: Sequence[int] = ()) -> list[Fit]:
        """More than one needs a method that `trains_together`."""
        prepared = self.prepare([row for labels, _ in draws for row in labels.rows], as_unscored)
        humans = [self.for_teacher(labels, prepared) for labels, _ in draws]
        taught = [(prepared.teacher.teach(human), human, seed) for human, (_, seed) in zip(humans, draws, strict=True)]
        student: Any = prepared.student
        learnt = student.learn_together(taught) if len(draws) > 1 else [student and student.learn(*taught[0])]
        return [
            self._fit(prepared, labels, *own, result)
            for (labels, _), own, result in zip(draws, taught, learnt, strict=True)
        ]

    def for_teacher(self, labels: Labels, prepared: _Prepared) -> HumanLabels:
        human, places = labels.for_teacher(), _places(self.given_rows[prepared.rows], labels.rows)
        order = np.argsort(places)
        return replace(human, rows=places[order], levels=human.levels[order], anchors=human.anchors[order])

    def pick(
        self, count: int, seed: int, unavailable: Sequence[int] = (), precedents: Sequence[Precedent] = ()
    ) -> np.ndarray:
        """The rows most worth a human's score, on top of those that have one. Fewer, if there are no more."""
        prepared = self.prepare()
        if not isinstance(prepared.teacher, RankedCohort):
            raise TgodError(f"The method {self.method.name!r} cannot pick essays. Use the default method, or fast.")
        # Of essays that say the same, one score is enough.
        keys, labelled = wording_hashes(prepared.essays.texts).tolist(), _places(prepared.rows, self._scored)
        first = {key: place for place, key in reversed(list(enumerate(keys)))}
        taken = {keys[place] for place in labelled} | {*wording_hashes(self.texts[row] for row in unavailable).tolist()}
        candidates = np.array(sorted(place for key, place in first.items() if key not in taken), int)
        places = candidates
        if count < len(candidates):
            places = prepared.teacher.pick(count, labelled, candidates, seed, precedents)
        return np.sort(self.given_rows[prepared.rows[places]])

    def precedent(self, labels: Labels) -> Precedent:
        """What these labels can teach other prompts. The method must take more inputs."""
        prepared = self.prepare(labels.rows.tolist())
        return cast(RankedCohort, prepared.teacher).precedent(self.for_teacher(labels, prepared))

    @explaining_full_gpu()
    def prepare(self, labelled: Sequence[int] = (), as_unscored: Sequence[int] = ()) -> _Prepared:
        """The work is done again only when the labels exempt other coded essays than last time."""
        scored = np.union1d(np.setdiff1d(self._scored, self._inside(as_unscored)), self._inside(labelled))
        exempt = np.setdiff1d(scored, self._sound)
        if len(exempt):  # a saved model knows them by their wording, so others with that wording are exempt too
            coded = np.setdiff1d(np.flatnonzero(self._known == ""), self._sound)
            exempt = np.union1d(exempt, coded[np.isin(self._wordings(coded), self._wordings(exempt))])
        rows = np.concatenate([self._sound, exempt])
        if self._prepared is None or not np.array_equal(rows, self._prepared.rows):
            self._prepared = self._prepare(rows, self._core.joined_by(self._essays.only(exempt.tolist())))
        return self._prepared

    def _prepare(self, rows: np.ndarray, essays: Essays) -> _Prepared:
        method, runtime, history = self.method, self.runtime, self.history
        if len(rows) < 2:
            raise CannotFit(
                "There are too few responses to learn from."
                if len(self._essays) < 2
                else "Almost every response has a condition code. If that is wrong, set codes.enabled=false."
            )
        # Views and vocabularies that are made from the essays have to cover both prompts.
        read = Essays([*essays.texts, *history.texts], essays.passage) if history else essays
        views = method.embed(read, runtime)
        for name, view in views.items():
            if view.ndim != 2 or len(view) != len(read) or not np.isfinite(view).all():
                raise TgodError(f"The view {name} must give one finite vector for each of the {len(read)} essays.")
        if essays.outside.size:
            portable = {name: views[name] for name, view in method.views.items() if isinstance(view, PortableView)}
            views[OUTSIDE_VIEW] = OutsideScores.of(essays, portable).transform(essays, portable)
        own = {name: view[: len(rows)] for name, view in views.items()}

        teacher: PreparedTeacher = HumansOnly(len(rows), history.labels if history else None)
        if history and isinstance(method.teacher, HistoryTeacher):
            past = History({name: view[len(rows) :] for name, view in views.items()}, history.labels.levels)
            teacher, read, views = method.teacher.prepare_with(own, past, runtime.device), essays, own
        elif method.teacher:
            teacher = method.teacher.prepare(views, runtime.device if method.teacher.uses_device else "cpu")
        student = method.student.prepare(read, views, runtime) if method.student else None
        checker = None
        if method.key_check and method.key_view and student and isinstance(teacher, RankedCohort):
            core = teacher
            if len(rows) > len(self._sound) > 1 or OUTSIDE_VIEW in views:
                core = teacher.teacher.prepare({name: views[name][: len(self._sound)] for name in method.views}, "cpu")
            checker = KeyChecker.of(method.key_check, method.key_view, self.key, essays, core, runtime)
        return _Prepared(rows, essays, teacher, student, checker)

    def _fit(
        self,
        prepared: _Prepared,
        labels: Labels,
        pseudo: PseudoLabels,
        human: HumanLabels,
        seed: int,
        learnt: Learnt | None,
    ) -> Fit:
        rows, size, scale = self.given_rows[prepared.rows], len(prepared.rows), labels.scale
        teacher_scores, result = np.full(len(self.texts), np.nan), self.unscored()
        teacher_scores[rows] = np.array(scale.points)[pseudo.levels[:size]]
        diagnosis = pseudo.diagnosis and replace(pseudo.diagnosis, doubted=np.sort(rows[pseudo.diagnosis.doubted]))
        fit = Fit(labels, result, teacher_scores if self.method.teacher else None, None, [], diagnosis)
        outputs, confidence = calibrated(prepared.essays, pseudo, human, learnt, self.method.confidence)
        if not (self.method.student and learnt):
            result.fill(rows, scale, outputs.levels, confidence.assess(outputs, prepared.essays, outputs.levels))
            return fit

        check, held = (
            prepared.checker.fit(outputs.levels, human, diagnosis) if prepared.checker else (None, np.zeros(size, bool))
        )
        levels = np.where(held, top_of_lower_half(scale.n_levels), outputs.levels)
        about_facts = 0.0  # how far that is likelier than not, both by the responses' length and by the labels
        if diagnosis and isinstance(prepared.teacher, RankedCohort):
            beliefs = (
                own.rubrics.get(FACTS, 0) + own.rubrics.get(KEY, 0) for own in (diagnosis, prepared.teacher.genre)
            )
            about_facts = max(0, 2 * min(beliefs) - 1)
        is_short = (prepared.essays.word_counts < MOST_WORDS * about_facts) & self.method.takes_more_inputs
        eligible = (self._codes[prepared.rows] != "") | is_short
        expected = astuple(diagnosis.agreement)[:3] if diagnosis else None
        model = Model(
            scale,
            self.method.student,
            learnt.predictor,
            Provenance(self.method.name, self.sources, size, len(labels.rows), seed, expected),
            self.coder and self.coder.exempting(prepared.essays.texts[len(self._sound) :]),
            confidence,
            self.runtime,
            Wordings.of(prepared.essays.texts, levels, human, eligible),
            check,
            unfamiliar_from(learnt.predictor, prepared.essays, about_facts),
            self.template,
        )
        model.fill(result, rows, prepared.essays, (outputs, held))
        if len(aside := np.setdiff1d(np.union1d(np.flatnonzero(self._codes == ""), self._audited), prepared.rows)):
            model.fill(result, self.given_rows[aside], self._essays.only(aside.tolist()))
        return replace(fit, model=model, curve=learnt.curve)

    def _inside(self, rows: Sequence[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.given_rows, rows))

    def _wordings(self, rows: np.ndarray) -> np.ndarray:
        return wording_hashes(self._essays.texts[row] for row in rows)


def _places(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    order = np.argsort(rows)
    return order[np.searchsorted(rows, wanted, sorter=order)]
