"""A trained student, ready to score essays that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tgod.engine.codes import Coder
from tgod.engine.confidence import ConfidenceModel
from tgod.engine.predictions import Predictions
from tgod.progress import progress
from tgod.runtime import explaining_full_gpu
from tgod.scale import Scale
from tgod.text.essays import Essays, is_scorable, wording_hashes
from tgod.training.linear_student import LinearPredictor
from tgod.training.student import Outputs, Predictor, Student, outputs_of
from tgod.views.base import State

ESSAYS_PER_PASS = 1024


@dataclass(frozen=True)
class Provenance:
    method: str
    sources: dict[str, str]
    essays: int
    human_scores: int
    seed: int
    expected_qwk: Sequence[float] | None = None  # and the ends of its 90% interval


@dataclass(frozen=True)
class Model:
    scale: Scale
    student: Student
    predictor: Predictor
    provenance: Provenance
    coder: Coder | None
    confidence: ConfidenceModel
    # By `wording_hashes`: the human's level for responses that would have had a code, such as a one-word answer.
    rated_wordings: dict[int, int] = field(default_factory=dict)
    second_opinion: LinearPredictor | None = None  # what `confidence` reads in format 2, if not the student
    # A project sets the rest.
    id: str = ""
    trained_on: dict[str, tuple[float, str]] = field(default_factory=dict)  # score and role, by the response's key
    thresholds: State = field(default_factory=dict)  # for routing
    settings: dict[str, Any] = field(default_factory=dict)  # the task, the routing policy and the options

    def score(self, texts: Sequence[str]) -> np.ndarray:
        return self.predict(texts).predicted

    @explaining_full_gpu()
    def predict(self, texts: Sequence[str], exempt_from_codes: Sequence[int] = ()) -> Predictions:
        """Each entry depends on its own text alone."""
        result, exempt = Predictions.blank(len(texts)), np.isin(np.arange(len(texts)), exempt_from_codes)
        scorable = np.flatnonzero([is_scorable(text) for text in texts])
        with progress("Scoring", "essays", total=len(scorable)) as bar:
            for start in range(0, len(scorable), ESSAYS_PER_PASS):
                rows = scorable[start : start + ESSAYS_PER_PASS]
                essays = Essays([texts[row] for row in rows])
                result.code[rows] = np.where(exempt[rows], "", self.coder.codes(essays) if self.coder else "")
                if len(sound := np.flatnonzero(result.code[rows] == "")):
                    self.fill(result, rows[sound], essays.only(sound))
                bar.update(len(rows))
        return result

    def fill(self, result: Predictions, rows: np.ndarray, essays: Essays, outputs: Outputs | None = None) -> None:
        outputs = outputs or outputs_of(self.predictor, essays)
        levels = outputs.levels
        if self.rated_wordings:
            levels = np.array(list(map(self.rated_wordings.get, wording_hashes(essays.texts).tolist(), levels)))
        judged = self.second_opinion.outputs(essays) if self.second_opinion else outputs
        result.fill(rows, self.scale, levels, self.confidence.assess(judged, essays, levels))

    def training_label(self, key: str) -> tuple[float, str] | None:
        """A text that was alone in its cohort is known by that part of the key, and so under any id."""
        return self.trained_on.get(key) or self.trained_on.get(key.partition("-")[0])
