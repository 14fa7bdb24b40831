"""What the engine says of each response."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tgod.engine.code_names import NO_RESPONSE, NON_SPECIFIC, code_without_text
from tgod.engine.confidence import Uncertainty, intervals
from tgod.scale import Scale

# A cohort is unlike the model's own if either of these is passed: the median novelty, or the share off the topic.
NOVEL_COHORT, NON_SPECIFIC_COHORT = 2.0, 0.4
LEAST_COHORT_TO_JUDGE = 10


@dataclass(frozen=True)
class Predictions:
    """One entry for each response. A coded one has NaN for every number."""

    predicted: np.ndarray
    code: np.ndarray
    confidence: np.ndarray
    low: np.ndarray
    high: np.ndarray
    novelty: np.ndarray
    gain: np.ndarray  # what a human's score is expected to add to QWK, times the number of responses
    flag: np.ndarray  # a reason for review, whatever the gain
    unrounded: np.ndarray
    probabilities: np.ndarray  # (N, K) of a human's level, or (N, 0) to save the memory

    @classmethod
    def blank(cls, texts: Sequence[str], n_levels: int = 0) -> Predictions:
        predicted, confidence, low, high, novelty, gain, unrounded = np.full((7, len(texts)), np.nan)
        code, flag = np.array(list(map(code_without_text, texts)), object), np.full(len(texts), "", object)
        return cls(
            predicted,
            code,
            confidence,
            low,
            high,
            novelty,
            gain,
            flag,
            unrounded,
            np.full((len(texts), n_levels), np.nan),
        )

    def fill(self, rows: np.ndarray, scale: Scale, levels: np.ndarray, uncertainty: Uncertainty) -> None:
        points, (probabilities, self.novelty[rows], self.gain[rows]) = np.array(scale.points), uncertainty
        self.predicted[rows], self.code[rows] = points[levels], ""
        self.confidence[rows] = probabilities[np.arange(len(rows)), levels].round(4)
        self.low[rows], self.high[rows] = points[np.array(intervals(probabilities, levels))]
        self.probabilities[rows] = probabilities[:, : self.probabilities.shape[1]]


@dataclass
class Drift:
    """Whether responses, taken together, are unlike those that the model was fitted to."""

    written: int = 0
    non_specific: int = 0
    scored: int = 0
    novel: int = 0

    def add(self, result: Predictions) -> Self:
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
