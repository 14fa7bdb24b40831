"""A method: one choice for each stage of the pipeline."""

from dataclasses import dataclass, replace

import numpy as np

from teachers.base import HeadTeacher, HistoryTeacher, Teacher
from teachers.calibration import ScorePrior
from teachers.features import KEY_VIEW, KEY_WORDS_VIEW, OUTSIDE_VIEW
from teachers.ranking import Ranking
from tgod.engine.codes import CodeSettings
from tgod.engine.key_check import CheckSettings
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.training.head_student import HeadStudent
from tgod.training.student import Student
from tgod.views.answer_key import AnswerKey, KeyWords
from tgod.views.base import PortableView, View


@dataclass(frozen=True)
class Method:
    name: str
    views: dict[str, View]
    teacher: Teacher | None  # None leaves the student with human scores alone
    student: Student | None  # None stops at the teacher
    history: bool  # whether it also learns from all the scores of another prompt
    codes: CodeSettings
    confidence: ScorePrior  # for a student whose teacher gives no calibrated probabilities
    key_view: AnswerKey | None  # None for a baseline, which reads no key, outside scores or other prompts
    key_check: CheckSettings | None

    def __post_init__(self) -> None:
        if self.teacher and not self.views:
            raise ValueError("a teacher needs at least one view")
        if not self.teacher and (not self.student or self.student.needs_teacher):
            raise ValueError("with teacher=none, choose a neural student")
        if self.teacher and self.history != isinstance(self.teacher, HistoryTeacher):
            raise ValueError(f"this teacher needs history={str(not self.history).lower()}")
        if OUTSIDE_VIEW in self.views:
            raise ValueError(f"the name {OUTSIDE_VIEW} is taken, so give the view another")

    def with_head(self) -> Method:
        """Without a student, a teacher's fitted head takes its place, if a model can carry all that it reads."""
        views = {name: view for name, view in self.views.items() if isinstance(view, PortableView)}
        if self.student or not isinstance(self.teacher, HeadTeacher) or views.keys() != self.views.keys():
            return self
        return replace(self, student=HeadStudent("teacher", views, self.teacher))

    @property
    def trains_together(self) -> bool:
        """With codes, each draw's labels decide which essays take part, so draws cannot share a step."""
        return bool(self.student and self.student.trains_together and not self.codes.enabled)

    @property
    def reads_passage(self) -> bool:
        return self.codes.enabled or any(view.reads_passage for view in self.views.values())

    @property
    def takes_more_inputs(self) -> bool:
        """A key, outside scores, a judge's, and the scores on other prompts."""
        return self.key_view is not None and isinstance(self.teacher, Ranking)

    def for_essays(self, essays: Essays, runtime: Runtime, key: str = "") -> Method:
        more: dict[str, View] = {}
        if key and self.key_view:
            more = {
                KEY_VIEW: replace(self.key_view, key=key),
                KEY_WORDS_VIEW: KeyWords(None, self.key_view.language, key),
            }
        views = {name: view.for_essays(essays, runtime) for name, view in (self.views | more).items()}
        student = self.student and self.student.for_essays(essays, runtime).with_views(views)
        return replace(self, views=views, student=student)

    def sources_used(self) -> dict[str, str]:
        """The embeddings behind each view and the student. Fails if one cannot be had."""
        sources = {name: view.source_used() for name, view in self.views.items()}
        if self.student and not isinstance(self.student, HeadStudent):
            sources["student"] = self.student.source_used()
        return sources

    def embed(self, essays: Essays, runtime: Runtime) -> dict[str, np.ndarray]:
        """A head has to learn from the very vectors that a saved model will give it."""
        if isinstance(self.student, HeadStudent):
            return {name: view.fit_transform(essays, runtime) for name, view in self.student.views.items()}
        return {name: view.embed(essays, runtime) for name, view in self.views.items()}
