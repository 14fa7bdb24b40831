"""A trained student, ready to score essays that it has not seen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tgod.data.codes import NO_RESPONSE, NON_SPECIFIC
from tgod.data.essays import Essays, is_scorable
from tgod.data.formats.base import plain_name
from tgod.data.labels import AUDIT, OTHER, ROUTED
from tgod.operations.codes import Coder
from tgod.operations.confidence import Assessor, intervals
from tgod.progress import progress
from tgod.runtime import explaining_full_gpu
from tgod.scale import Scale
from tgod.training.student import Predictor, Student

ESSAYS_PER_PASS = 1024
# A cohort is unlike the model's own if either of these is passed: the median novelty, or the share off the topic.
NOVEL_COHORT, NON_SPECIFIC_COHORT = 2.0, 0.4
LEAST_COHORT_TO_JUDGE = 10


@dataclass(frozen=True)
class Provenance:
    method: str
    sources: dict[str, str]
    essays: int
    human_scores: int
    seed: int


@dataclass(frozen=True)
class Assessment:
    """One entry for each response. A coded one has NaN for every number."""

    predicted: np.ndarray
    code: np.ndarray
    confidence: np.ndarray
    low: np.ndarray
    high: np.ndarray
    novelty: np.ndarray

    @classmethod
    def blank(cls, count: int) -> "Assessment":
        predicted, *others = np.full((5, count), np.nan)
        return cls(predicted, np.full(count, NO_RESPONSE, object), *others)

    def fill(
        self,
        rows: np.ndarray,
        levels: np.ndarray,
        scale: Scale,
        assessor: Assessor | None,
        views: Mapping[str, np.ndarray],
    ) -> None:
        points = np.array(scale.points)
        self.predicted[rows], self.code[rows] = points[levels], ""
        if assessor:
            chances, self.novelty[rows] = assessor.chances(views)
            self.confidence[rows] = chances[np.arange(len(rows)), levels].round(4)
            self.low[rows], self.high[rows] = points[np.array(intervals(chances, levels))]

    def abide_by(self, human_scored: np.ndarray, human_codes: np.ndarray) -> None:
        """A human's score lifts any code, and a human's code withdraws the engine's score."""
        coded = (human_codes != "") & ~human_scored
        self.code[human_scored], self.code[coded] = "", human_codes[coded]
        for column in (self.predicted, self.confidence, self.low, self.high):
            column[coded] = np.nan


@dataclass
class Drift:
    """Whether responses, taken together, are unlike those that the model was fitted to."""

    written: int = 0
    non_specific: int = 0
    scored: int = 0
    novel: int = 0

    def add(self, result: Assessment) -> Self:
        self.written += int(np.sum(result.code != NO_RESPONSE))
        self.non_specific += int(np.sum(result.code == NON_SPECIFIC))
        self.scored += int(np.sum(~np.isnan(result.novelty)))
        self.novel += int(np.sum(result.novelty > NOVEL_COHORT))
        return self

    @property
    def warning(self) -> str | None:
        if self.written >= LEAST_COHORT_TO_JUDGE and (share := self.non_specific / self.written) > NON_SPECIFIC_COHORT:
            sign = f"{share:.0%} are off its topic or not in its language"
        elif self.scored >= LEAST_COHORT_TO_JUDGE and self.novel > self.scored / 2:
            sign = "their length, vocabulary or accuracy is far from what it saw"
        else:
            return None
        return f"These responses are unlike the model's own cohort: {sign}. Is it the model for this prompt and grade?"


@dataclass(frozen=True)
class Model:
    scale: Scale
    student: Student
    predictor: Predictor
    provenance: Provenance
    coder: Coder | None = None
    assessor: Assessor | None = None
    trained_on: dict[str, tuple[float, str]] = field(default_factory=dict)  # score and role, by the essay's key

    def score(self, texts: Sequence[str]) -> np.ndarray:
        return self.assess(texts).predicted

    @explaining_full_gpu()
    def assess(self, texts: Sequence[str], human_scored: Sequence[int] = ()) -> Assessment:
        """Each entry depends on its own text alone. The rows that are `human_scored` are not coded."""
        result, freed = Assessment.blank(len(texts)), np.isin(np.arange(len(texts)), human_scored)
        scorable = np.flatnonzero([is_scorable(text) for text in texts])
        with progress("Scoring", "essays", total=len(scorable)) as bar:
            for start in range(0, len(scorable), ESSAYS_PER_PASS):
                rows = scorable[start : start + ESSAYS_PER_PASS]
                essays = Essays([texts[row] for row in rows])
                result.code[rows] = np.where(freed[rows], "", self.coder.codes(essays) if self.coder else "")
                if len(sound := np.flatnonzero(result.code[rows] == "")):
                    self._fill(result, rows[sound], essays.only(sound))
                bar.update(len(rows))
        return result

    def roles(self, keys: Sequence[str], scores: Sequence[float], stated: Sequence[str]) -> np.ndarray:
        """Each response's role. The model knows those that trained it, even where a file has lost their scores."""
        roles = []
        for key, score, role in zip(keys, scores, map(plain_name, stated), strict=True):
            new = "" if math.isnan(score) else role if role in (ROUTED, AUDIT) else OTHER
            roles.append(self.trained_on.get(key, (score, new))[1])
        return np.array(roles, object)

    def _fill(self, result: Assessment, rows: np.ndarray, essays: Essays) -> None:
        views = self.assessor.predictor.embed(essays) if self.assessor else {}
        if self.assessor and self.assessor.predictor is self.predictor:
            levels = self.assessor.predictor.levels_of(views)
        else:
            levels = self.predictor.levels(essays)
        result.fill(rows, levels, self.scale, self.assessor, views)
