"""A trained student, ready to score essays that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tgod.data.essays import Essays
from tgod.progress import progress
from tgod.scale import Scale
from tgod.training.student import Predictor, Student

ESSAYS_PER_PASS = 1024


@dataclass(frozen=True)
class Provenance:
    method: str
    sources: dict[str, str]
    essays: int
    human_scores: int
    seed: int


@dataclass(frozen=True)
class Model:
    scale: Scale
    student: Student
    predictor: Predictor
    provenance: Provenance

    def score(self, texts: Sequence[str]) -> np.ndarray:
        """Scores for texts that are all scorable."""
        levels = np.empty(len(texts), int)
        with progress("Scoring", "essays", total=len(texts)) as bar:
            for start in range(0, len(texts), ESSAYS_PER_PASS):
                essays = Essays(texts[start : start + ESSAYS_PER_PASS])
                levels[start : start + len(essays)] = self.predictor.levels(essays)
                bar.update(len(essays))
        return np.array(self.scale.points)[levels]
