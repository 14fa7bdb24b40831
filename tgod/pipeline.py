"""The one pipeline: views, graphs, teacher, selection, student."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from teachers.base import PseudoLabels
from tgod.data.essays import Essays
from tgod.data.labels import Labels
from tgod.method import Method
from tgod.model import Model, Provenance
from tgod.runtime import Runtime
from tgod.training.loop import Curve, Lesson, train
from tgod.training.student import Student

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
        self.essays, self.method, self.runtime = Essays(texts), method, runtime
        self.sources = method.sources_used()
        views = {}
        for name, view in method.views.items():
            log.info("View %s: %s", name, self.sources[name])
            views[name] = view.embed(self.essays, runtime)
        self.teacher = method.teacher.prepare(views, runtime.device)
        if method.student:
            log.info("Student %s: %s", method.student.name, self.sources["student"])
            self.reader = method.student.fit_reader(self.essays, runtime)
            self.inputs = self.reader.read(self.essays, runtime, repeatedly=True)

    def fit(self, labels: Labels, seed: int) -> Fit:
        scale, student = labels.scale, self.method.student
        pseudo = self.teacher.teach(labels.rows, labels.levels, scale.n_levels)
        teacher_scores = np.array([scale.score(level) for level in pseudo.levels.tolist()])
        if student is None:
            return Fit(teacher_scores, teacher_scores, None, [])

        with _seeded(seed, self.runtime.device):
            network = student.new_network(self.reader, self.method.head, scale.n_levels)
            network.length.standardise_to(torch.from_numpy(self.essays.weighted_lengths))
            curve = train(network, student, self.inputs, self._lesson(pseudo, labels, student, seed), self.runtime)
        provenance = Provenance(self.method.name, self.sources, len(self.essays), len(labels.rows), seed)
        model = Model(scale, student, self.method.head, self.reader, network, self.runtime, provenance)
        return Fit(teacher_scores, model.score_inputs(self.inputs, len(self.essays)), model, curve)

    def _lesson(self, pseudo: PseudoLabels, labels: Labels, student: Student, seed: int) -> Lesson:
        chosen = np.random.default_rng(seed).permutation(self.method.selection.choose(pseudo, labels.rows))
        validation, training = np.split(chosen, [int(student.validation_share * len(chosen))])
        return Lesson(pseudo.levels, np.concatenate([labels.rows, training]), validation)


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Repeatable training that leaves the caller's random state as it was."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
