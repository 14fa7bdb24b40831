"""A trained student, ready to score essays that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tgod.engine.code_names import NO_RESPONSE
from tgod.engine.codes import Coder
from tgod.engine.confidence import ConfidenceModel
from tgod.engine.key_check import CONTRADICTS, KeyCheck, top_of_lower_half
from tgod.engine.predictions import Predictions
from tgod.engine.template import Template
from tgod.engine.wordings import Wordings, unfamiliarity
from tgod.progress import progress
from tgod.runtime import Runtime, explaining_full_gpu
from tgod.scale import Scale
from tgod.text.essays import Essays
from tgod.training.linear_student import LinearPredictor
from tgod.training.student import Outputs, Predictor, Student, outputs_of, positions_of
from tgod.views.base import State

ESSAYS_PER_PASS = 1024
# Below any other gain, so that nobody is asked to rate the same words again; and above any other.
SETTLED_GAIN, DOUBTED_GAIN = -100.0, 100.0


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
    runtime: Runtime
    wordings: Wordings = field(default_factory=Wordings)
    key_check: KeyCheck | None = None
    unfamiliar: float | None = None  # the `unfamiliarity` past which a low score is doubted
    template: Template = field(default_factory=Template)
    second_opinion: LinearPredictor | None = None  # what `confidence` reads in format 2, if not the student
    # A project sets the rest.
    id: str = ""
    trained_on: dict[str, tuple[float, str]] = field(default_factory=dict)  # score and role, by the response's key
    thresholds: State = field(default_factory=dict)  # for routing
    settings: dict[str, Any] = field(default_factory=dict)  # the task, the routing policy and the options

    def score(self, texts: Sequence[str]) -> np.ndarray:
        return self.predict(texts).predicted

    @explaining_full_gpu()
    def predict(
        self,
        texts: Sequence[str],
        exempt_from_codes: Sequence[int] = (),
        outside: np.ndarray | None = None,
        with_probabilities: bool = False,
    ) -> Predictions:
        """Each entry depends on its own text and outside scores alone."""
        result, exempt = (
            Predictions.blank(texts, self.scale.n_levels * with_probabilities),
            np.isin(np.arange(len(texts)), exempt_from_codes),
        )
        texts, untouched = self.template.remove(texts)
        result.code[untouched & ~exempt] = NO_RESPONSE
        scorable = np.flatnonzero(result.code == "")
        with progress("Scoring", "essays", total=len(scorable)) as bar:
            for start in range(0, len(scorable), ESSAYS_PER_PASS):
                rows = scorable[start : start + ESSAYS_PER_PASS]
                essays = Essays([texts[row] for row in rows], outside=None if outside is None else outside[rows])
                result.code[rows] = np.where(exempt[rows], "", self.coder.codes(essays) if self.coder else "")
                if len(sound := np.flatnonzero(result.code[rows] == "")):
                    self.fill(result, rows[sound], essays.only(sound))
                bar.update(len(rows))
        return result

    def fill(
        self, result: Predictions, rows: np.ndarray, essays: Essays, known: tuple[Outputs, np.ndarray] | None = None
    ) -> None:
        """A fit has the outputs already, and knows which of them the key holds down."""
        outputs, held = known or (outputs_of(self.predictor, essays), np.zeros(len(rows), bool))
        if self.key_check and not known:
            held = self.key_check.holds_down(essays, outputs.levels, self.scale.n_levels, self.runtime)
        levels = np.where(held, top_of_lower_half(self.scale.n_levels), outputs.levels)
        levels, from_human = self.wordings.applied(essays.texts, levels)
        judged = self.second_opinion.outputs(essays) if self.second_opinion else outputs
        result.fill(rows, self.scale, levels, self.confidence.assess(judged, essays, levels))
        # The key, or a human's score for the same words, may have moved the level.
        positions = positions_of(self.predictor, outputs.merits).clip(levels - 0.5, levels + 0.5)
        ranks = self.scale.minimum + self.scale.step * positions.clip(0, self.scale.n_levels - 1)
        result.unrounded[rows] = self.scale.score(ranks)
        result.flag[rows[held & ~from_human]] = CONTRADICTS
        if self.unfamiliar is not None:
            is_unfamiliar = unfamiliarity(self.predictor, essays) > self.unfamiliar
            doubted: np.ndarray = is_unfamiliar & (levels <= top_of_lower_half(self.scale.n_levels))
            result.gain[rows[doubted]] += DOUBTED_GAIN
        result.gain[rows[from_human]] = SETTLED_GAIN

    def training_label(self, key: str) -> tuple[float, str] | None:
        """A text that was alone in its cohort is known by that part of the key, and so under any id."""
        return self.trained_on.get(key) or self.trained_on.get(key.partition("-")[0])
