"""The default teacher: rank the essays without labels, then spend the labels on the weights and the scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from teachers.base import Device, HumanLabels, PseudoLabels, Teacher, joined
from teachers.calibration import ScorePrior, calibrate
from teachers.correction import Correction
from teachers.picking import MAX_CANDIDATES, most_informative

SIGNALS_VIEW = "signals"
LENGTH_SIGNAL = "words"
SMOOTHING_RIDGE = 0.02


@dataclass(frozen=True)
class Genre:
    from_words: float  # the cohort's median length at which it starts
    rubrics: dict[str, float]  # the prior probability of each kind of rubric
    scores: ScorePrior
    correction: Correction


@dataclass(frozen=True)
class Ranking(Teacher):
    signals: list[str]  # the columns of the view named "signals"; all other views are content
    rubrics: dict[str, dict[str, float]]  # each kind's weights; those of signals not in use are dropped
    smoothing: float
    correct: bool
    genres: dict[str, Genre]
    uses_device: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if LENGTH_SIGNAL not in self.signals:
            raise ValueError(f"the signals must include {LENGTH_SIGNAL}")
        if not all(any(weights.get(name) for name in self.signals) for weights in self.rubrics.values()):
            raise ValueError("every rubric must weigh at least one of the signals in use")
        if not any(genre.from_words <= 0 for genre in self.genres.values()):
            raise ValueError("one genre must start from 0 words")
        for genre in self.genres.values():
            if not genre.rubrics or not genre.rubrics.keys() <= self.rubrics.keys():
                raise ValueError(f"each genre needs rubrics from among {', '.join(self.rubrics)}")

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> "RankedCohort":
        raw = views[SIGNALS_VIEW].astype(float)
        words = np.median(raw[:, self.signals.index(LENGTH_SIGNAL)]) ** 2
        genre = max((g for g in self.genres.values() if g.from_words <= words), key=lambda g: g.from_words)
        signals = _standardised(raw)
        others = {name: view for name, view in views.items() if name != SIGNALS_VIEW}
        content = joined(others) if others else signals[:, :0]

        weights = np.array([[self.rubrics[kind].get(name, 0) for kind in genre.rubrics] for name in self.signals])
        rankings = _standardised(signals @ weights)
        if others and self.smoothing:
            # Essays that say what the better essays say move up.
            ridge = content.T @ content + SMOOTHING_RIDGE * len(content) * np.eye(content.shape[1])
            echo = _standardised(content @ np.linalg.solve(ridge, content.T @ rankings))
            rankings = _standardised((1 - self.smoothing) * rankings + self.smoothing * echo)
        return RankedCohort(genre, self.correct, rankings, signals, content)


@dataclass(frozen=True)
class RankedCohort:
    genre: Genre
    correct: bool
    rankings: np.ndarray  # (N, rubrics)
    signals: np.ndarray  # (N, signals)
    content: np.ndarray  # (N, dimensions)

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        fits = [calibrate(ranking, labels, self.genre.scores) for ranking in self.rankings.T]
        belief = softmax(np.log(list(self.genre.rubrics.values())) + [fit.log_evidence for fit in fits])
        merit = leave_one_out = _standardised(self.rankings @ belief)
        if self.correct:
            likeliest = fits[int(belief.argmax())]
            merit, held_out = self.genre.correction.apply(
                self._columns(merit),
                self.signals.shape[1],
                likeliest.rho,
                labels.rows,
                labels.levels / likeliest.spread,
            )
            leave_one_out = merit.copy()
            leave_one_out[labels.rows] = held_out
            merit, leave_one_out = _standardised(merit, like=leave_one_out), _standardised(leave_one_out)

        distribution, cuts, probabilities = calibrate(leave_one_out, labels, self.genre.scores).decide(leave_one_out)
        levels = np.searchsorted(cuts, merit)
        levels[labels.rows] = labels.levels
        return PseudoLabels(levels, distribution, merit, cuts, probabilities)

    def pick(self, count: int, labelled: np.ndarray, candidates: np.ndarray, seed: int) -> np.ndarray:
        """The `count` candidates most worth a human's time, given the rows already labelled."""
        columns = self._columns(_standardised(self.rankings @ list(self.genre.rubrics.values())))
        features = columns * np.sqrt(self.genre.correction.variances(self.signals.shape[1], self.content.shape[1]))
        # Each seed chooses from its own half of a large cohort, so that a second opinion is a different one.
        size = max(4 * count, min(len(candidates) // 2, MAX_CANDIDATES))
        pool = np.random.default_rng(seed).permutation(candidates)[:size]
        return most_informative(features, labelled, pool[np.argsort(columns[pool, 0], kind="stable")], count)

    def _columns(self, ranking: np.ndarray) -> np.ndarray:
        return np.column_stack([ranking, self.signals, self.content, np.ones(len(ranking))])


def _standardised(values: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    like = values if like is None else like
    spread = like.std(axis=0)
    return (values - like.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
