"""Running a method's draws on one prompt."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from teachers.base import Precedent
from tgod.engine.cohort import Cohort, Fit, ScoredPrompt
from tgod.engine.labels import AUDIT, Labels
from tgod.errors import TgodError
from tgod.evaluation import reliability
from tgod.experiments.corpus import Prompt
from tgod.experiments.designs import Design, draw_cohort, draw_labels, draw_seed
from tgod.experiments.identity import FOLDS
from tgod.experiments.records import Record
from tgod.review.group import PromptGroup
from tgod.review.project import Project
from tgod.review.ratings import Rating
from tgod.review.responses import Response
from tgod.review.results import Result
from tgod.review.setup import Setup
from tgod.scale import Scale


@dataclass(frozen=True)
class Protocol:
    design: Design
    shots: PositiveInt
    labels: PositiveInt
    unlabelled_share: Annotated[float, Field(gt=0, le=1)]
    draws_together: PositiveInt
    seed: NonNegativeInt

    @property
    def size(self) -> int:
        return {"anchors": self.shots, "folds": FOLDS}.get(self.design, self.labels)


@dataclass
class Draws:
    protocol: Protocol
    setup: Setup
    prompt: Prompt
    history: Prompt | None  # for a method that learns from a paired prompt
    unrated: Project  # the prompt's essays, with their task and any anchors and history
    others: Sequence[Draws] = ()  # the other small questions, whose labels are drawn alike
    preparation_seconds: float = 0

    def __post_init__(self) -> None:
        if self.protocol.unlabelled_share < 1 and (not self.setup.method.student or self.protocol.design == "picked"):
            raise TgodError(
                "unlabelled_share needs a student to score the other essays, and a design that is not picked."
            )

    def run(self, numbers: Sequence[int]) -> Iterator[Record]:
        """Each draw's record, in order and as soon as it is done."""
        waiting, whole = iter(numbers), self.protocol.unlabelled_share == 1
        together = self.protocol.draws_together if whole and self.setup.method.trains_together else 1
        while group := list(itertools.islice(waiting, together)):
            drawn, seeds = list(map(self._labels, group)), [draw_seed(self.protocol.seed, n) for n in group]
            seen = np.arange(len(self.prompt.ids))
            if not whole:
                seen = draw_cohort(self.prompt, drawn[0], self.protocol.unlabelled_share, self.protocol.seed, group[0])
            cohort, started = self._whole_cohort if whole else self._prepare(seen), time.perf_counter()
            projects = [self._project(seen, labels) for labels in drawn]
            given = [
                replace(self._group(p).labels_of(""), precedents=self._precedents(n))
                for p, n in zip(projects, group, strict=True)
            ]
            fits = cohort.fit_together(list(zip(given, seeds, strict=True)))
            results = [self._results(*own) for own in zip(projects, fits, seeds, strict=True)]
            seconds = (time.perf_counter() - started) / len(group)
            for number, labels, fit, own in zip(group, drawn, fits, results, strict=True):
                yield self._record(number, labels, own, _teacher_qwk(self.prompt.only(seen), fit), fit, seconds)

    @cached_property
    def _responses(self) -> list[Response]:
        return self.unrated.groups[""].responses

    @cached_property
    def _from_history(self) -> list[Precedent]:
        return self.unrated.precedents(self.setup).get("", [])

    def _precedents(self, number: int) -> list[Precedent]:
        found = list(self._from_history)
        for other in self.others:
            project = other._project(np.arange(len(other.prompt.ids)), other._labels(number))
            found.append(other._whole_cohort.precedent(other._group(project).labels_of("")))
        return found

    def _group(self, project: Project) -> PromptGroup:
        return self.unrated.with_anchors(project.groups[""])

    def _project(self, rows: np.ndarray, labels: Labels | None = None) -> Project:
        """As a user's would be: it is given the drawn scores, and no others."""
        project = Project(
            [self._responses[row] for row in rows], {"": self.unrated.groups[""].task}, self.unrated.policy
        )
        if labels:
            points, roles = labels.scale.points, labels.roles or [""] * len(labels.rows)
            given = zip(labels.rows, labels.levels, roles, strict=True)
            project.rate(
                Rating(response=self._responses[row].key, score=points[k], role=role) for row, k, role in given
            )
        return project

    def _results(self, project: Project, fit: Fit, seed: int) -> list[Result]:
        models = {"": self._group(project).adopt({"": fit}, seed, {})}
        results = project.results()
        if unseen := [response for response in self._responses if response.key not in results]:
            (others := Project.for_models(unseen, models, {})).apply(models, {})
            results |= others.results()
        return [results[response.key] for response in self._responses]

    def _labels(self, number: int) -> Labels:
        picker = self._whole_cohort if self.protocol.design == "picked" else None
        return draw_labels(
            self.prompt,
            picker,
            self.protocol.design,
            self.protocol.size,
            self.protocol.seed,
            number,
            self._from_history,
        )

    @cached_property
    def _whole_cohort(self) -> Cohort:
        return self._prepare(np.arange(len(self.prompt.ids)))

    def _prepare(self, rows: np.ndarray) -> Cohort:
        started = time.perf_counter()
        history = ScoredPrompt(self.history.texts, self.history.gold) if self.history else None
        cohort = self._group(self._project(rows)).cohort(self.setup, history=history)
        cohort.prepare()
        self.preparation_seconds += time.perf_counter() - started
        return cohort

    def _record(
        self, number: int, labels: Labels, results: list[Result], teacher_qwk: float | None, fit: Fit, seconds: float
    ) -> Record:
        prompt = self.prompt
        scores, confidence, low, high = np.array([result.traits[""][:4] for result in results], float).T
        if math.isnan(qwk := prompt.agreement(scores, labels)):
            raise TgodError(
                f"QWK is undefined on prompt {prompt.name}: too few essays are left unlabelled. Label fewer."
            )
        scale, tested = prompt.gold.scale, np.delete(np.arange(len(scores)), labels.rows)
        counted, low, high = map(scale.rank, (np.nan_to_num(scores, nan=scale.points[0]), low, high))
        gold = prompt.ranks
        covered, routed = (low <= gold) & (gold <= high), np.array([r.review not in ("", AUDIT) for r in results])
        return {
            "draw": number,
            "qwk": qwk,
            "teacher_qwk": teacher_qwk,
            **_agreement_metrics(gold[tested], counted[tested], scale),
            "seconds": seconds,
            **_review_metrics(gold[tested], counted[tested], confidence[tested], covered[tested], routed[tested]),
            "hardware": self.setup.runtime.describe()["hardware"],
            "labelled_ids": [prompt.ids[row] for row in labels.rows],
            "coded_ids": [prompt.ids[row] for row in np.flatnonzero(np.isnan(scores))],
            "curve": fit.curve,
            "predictions": {prompt.ids[row]: float(scale.score(counted[row])) for row in tested},
        }


def _agreement_metrics(human: np.ndarray, machine: np.ndarray, scale: Scale) -> Record:
    """Both are ranks. Adjacent agreement includes exact."""
    steps = np.abs(human - machine) / scale.step
    pairs, counts = np.unique(np.column_stack([human, machine]), axis=0, return_counts=True)
    return {
        "rmse": float(np.sqrt(np.mean(np.square(human - machine)))),
        "exact": float(np.mean(steps < 1e-6)),
        "adjacent": float(np.mean(steps < 1 + 1e-6)),
        "confusion": [[*map(scale.name, scale.score(pair)), int(n)] for pair, n in zip(pairs, counts, strict=True)],
    }


def _review_metrics(
    human: np.ndarray, machine: np.ndarray, confidence: np.ndarray, covered: np.ndarray, routed: np.ndarray
) -> Record:
    """Confidence is judged on the essays that have one. The audit is random, so it is no part of the routing's gain."""
    scored = ~np.isnan(confidence)
    right = (human == machine)[scored]
    values = {
        "calibration_error": reliability.calibration_error(confidence[scored], right),
        "confidence_auc": reliability.separation(confidence[scored], right),
        "coverage": covered[scored].mean(),
        "review_share": routed.mean(),
        "qwk_after_review": reliability.qwk_after_review(human, machine, routed),
        "qwk_after_random_review": reliability.qwk_after_random_review(human, machine, routed.mean()),
    }
    return {name: None if math.isnan(value) else float(value) for name, value in values.items()}


def _teacher_qwk(prompt: Prompt, fit: Fit) -> float | None:
    size = len(prompt.ids)  # any anchors come after these
    labels = replace(fit.labels, rows=fit.labels.rows[fit.labels.rows < size])
    qwk = math.nan if fit.teacher_scores is None else prompt.agreement(fit.teacher_scores[:size], labels)
    return None if math.isnan(qwk) else qwk
