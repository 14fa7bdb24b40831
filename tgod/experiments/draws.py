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

from tgod.data.essays import Essays
from tgod.data.labels import Labels
from tgod.errors import TgodError
from tgod.experiments.corpus import Prompt
from tgod.experiments.designs import Design, draw_cohort, draw_labels, draw_seed
from tgod.experiments.identity import FOLDS
from tgod.experiments.records import Record
from tgod.method import Method
from tgod.pipeline import Cohort, Fit, ScoredPrompt
from tgod.runtime import Runtime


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
    method: Method
    runtime: Runtime
    prompt: Prompt
    history: Prompt | None
    passage: str
    preparation_seconds: float = 0

    def __post_init__(self) -> None:
        if self.protocol.unlabelled_share < 1 and (not self.method.student or self.protocol.design == "picked"):
            raise TgodError(
                "unlabelled_share needs a student to score the other essays, and a design that is not picked."
            )

    def run(self, numbers: Sequence[int]) -> Iterator[Record]:
        """Each draw's record, in order and as soon as it is done."""
        if self.protocol.unlabelled_share < 1:
            yield from map(self._on_a_share, numbers)
            return
        waiting = iter(numbers)
        while group := list(
            itertools.islice(waiting, self.protocol.draws_together if self.method.trains_together else 1)
        ):
            cohort, draws = self._whole_cohort, [(self._labels(n), draw_seed(self.protocol.seed, n)) for n in group]
            started = time.perf_counter()
            fits = cohort.fit_together(draws)
            seconds = (time.perf_counter() - started) / len(group)
            for number, (labels, _), fit in zip(group, draws, fits, strict=True):
                yield self._record(number, labels, fit.scores, _teacher_qwk(self.prompt, fit, labels), fit, seconds)

    def _on_a_share(self, number: int) -> Record:
        prompt, labels = self.prompt, self._labels(number)
        seen = draw_cohort(prompt, labels, self.protocol.unlabelled_share, self.protocol.seed, number)
        part, its_labels = prompt.only(seen), replace(labels, rows=np.searchsorted(seen, labels.rows))
        cohort, started = self._prepare(part.texts), time.perf_counter()
        fit = cohort.fit(its_labels, draw_seed(self.protocol.seed, number))
        assert fit.model
        scores, unseen = np.empty(len(prompt.ids)), np.delete(np.arange(len(prompt.ids)), seen)
        scores[seen], scores[unseen] = fit.scores, fit.model.score(prompt.only(unseen).texts)
        return self._record(
            number, labels, scores, _teacher_qwk(part, fit, its_labels), fit, time.perf_counter() - started
        )

    def _labels(self, number: int) -> Labels:
        picker = self._whole_cohort if self.protocol.design == "picked" else None
        return draw_labels(self.prompt, picker, self.protocol.design, self.protocol.size, self.protocol.seed, number)

    @cached_property
    def _whole_cohort(self) -> Cohort:
        return self._prepare(self.prompt.texts)

    def _prepare(self, texts: list[str]) -> Cohort:
        started = time.perf_counter()
        history = ScoredPrompt(self.history.texts, self.history.gold) if self.history else None
        cohort = Cohort(Essays(texts, self.passage), self.method, self.runtime, history)
        cohort.prepare()
        self.preparation_seconds += time.perf_counter() - started
        return cohort

    def _record(
        self, number: int, labels: Labels, scores: np.ndarray, teacher_qwk: float | None, fit: Fit, seconds: float
    ) -> Record:
        prompt = self.prompt
        if math.isnan(qwk := prompt.agreement(scores, labels)):
            raise TgodError(
                f"QWK is undefined on prompt {prompt.name}: too few essays are left unlabelled. Label fewer."
            )
        counted, tested = (
            np.nan_to_num(scores, nan=prompt.gold.scale.minimum),
            np.delete(np.arange(len(scores)), labels.rows),
        )
        return {
            "draw": number,
            "qwk": qwk,
            "teacher_qwk": teacher_qwk,
            "seconds": seconds,
            "hardware": self.runtime.describe()["hardware"],
            "labelled_ids": [prompt.ids[row] for row in labels.rows],
            "coded_ids": [prompt.ids[row] for row in np.flatnonzero(np.isnan(scores))],
            "curve": fit.curve,
            "predictions": {prompt.ids[row]: float(counted[row]) for row in tested},
        }


def _teacher_qwk(prompt: Prompt, fit: Fit, labels: Labels) -> float | None:
    qwk = math.nan if fit.teacher_scores is None else prompt.agreement(fit.teacher_scores, labels)
    return None if math.isnan(qwk) else qwk
