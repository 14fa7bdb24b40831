"""What to expect of a cohort before any label. It changes smoothly with the length of the responses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from teachers.calibration import ScorePrior
from teachers.correction import Correction
from teachers.expected_agreement import LearningCurve

# A few very long essays can give any skewness, and a small cohort's is partly chance.
LARGEST_SKEWNESS, SKEWNESS_VARIANCE = 0.8, 0.2


@dataclass(frozen=True)
class Genre:
    words: float  # the median length at which it holds alone
    rubrics: dict[str, float]  # the prior probability of each kind of rubric
    scores: ScorePrior
    content_weights: dict[str, float]  # of each view's other columns than its signals; 1 if not given
    outside: float  # the usual share of the ranking that comes from an outside score
    skew: float  # how far the mean score falls with the skewness of the lengths
    correction: Correction
    learning: LearningCurve

    def scores_after(self, ratings: int) -> ScorePrior:
        """The prior for a ranking that this many labels have corrected."""
        left = self.learning.shortfall(ratings) / self.learning.shortfall(0)
        return replace(self.scores, rho=1 - (1 - self.scores.rho) * left)


def genre_of(genres: Sequence[Genre], lengths: np.ndarray) -> Genre:
    """`lengths` (N,) are square roots of word counts. Its `words` are their median."""
    ordered = sorted(genres, key=lambda genre: genre.words)
    genre = _mixed(ordered, genre_shares([genre.words for genre in ordered], lengths))
    # The ends of a scale go to the ends of the cohort. So where a few write far more than the rest, most score low.
    scores = replace(genre.scores, mean=genre.scores.mean - genre.skew * skewness(lengths))
    return replace(genre, words=max(1.0, float(np.median(lengths))) ** 2, scores=scores)


def genre_shares(words: Sequence[float], lengths: np.ndarray) -> np.ndarray:
    position = 2 * np.log(max(1.0, float(np.median(lengths))))
    return np.array([np.interp(position, np.log(words), own) for own in np.eye(len(words))])


def skewness(lengths: np.ndarray) -> float:
    centred = lengths - lengths.mean()
    raw = np.mean(centred**3) / (centred.var() + 1e-9) ** 1.5
    reliability = SKEWNESS_VARIANCE / (SKEWNESS_VARIANCE + 6 / len(lengths))
    return float(np.clip(reliability * raw, -LARGEST_SKEWNESS, LARGEST_SKEWNESS))


def _mixed(values: Sequence[Any], shares: np.ndarray) -> Any:
    first: Any = values[0]
    if is_dataclass(first):
        mixed = {own.name: _mixed([getattr(value, own.name) for value in values], shares) for own in fields(first)}
        return replace(values[0], **mixed)
    if isinstance(first, dict):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: _mixed([value.get(key, 0) for value in values], shares) for key in keys}
    return float(shares @ values)
