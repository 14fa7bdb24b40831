"""The default teacher: rank the essays without labels, then spend the labels on the weights and the scale.

Every ranking is linear in the views, so the teacher works on weights, and a linear student can take them over.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp, softmax

from teachers.base import Device, Diagnosis, HumanLabels, PseudoLabels, Teacher
from teachers.calibration import Calibration, calibrate
from teachers.expected_agreement import expected_agreement
from teachers.features import Features
from teachers.genres import Genre, genre_of
from teachers.picking import MAX_CANDIDATES, most_informative, without_outliers

LENGTH_SIGNAL = "words"
# The prior probability of the kinds of rubric that the user states, and of those that a trait's name suggests.
STATED, HINTED = 0.97, 0.6
NEGLIGIBLE = 0.005
DOUBTED = 0.3  # the probability of a slip at which a label is named
# The labels run against the writing if reversing them makes them this much likelier, and they correlate below this.
REVERSED_LOG_ODDS, REVERSED_CORRELATION, SUSPECT_LOG_ODDS = 5.0, -0.4, 0.7
# In answers of fewer words than this, the right ones may well be the shorter, so it takes more to show.
BRIEF_WORDS = 35


@dataclass(frozen=True)
class Ranking(Teacher):
    signals: list[str]  # the columns of the view named "signals"
    rubrics: dict[str, dict[str, float]]  # each kind's weights
    smoothing: float
    correct: bool
    genres: dict[str, Genre]
    leading_signals: dict[str, list[str]] = field(default_factory=dict)  # other views' first columns
    content_weights: dict[str, float] = field(default_factory=dict)  # of the views' other columns; 1 if not given
    stand_ins: dict[str, list[str]] = field(default_factory=dict)  # those that share a missing signal's weight
    hints: dict[str, list[str]] = field(default_factory=dict)  # the words that suggest each kind of rubric
    rewards: list[str] = field(default_factory=list)  # what the user says of the rubric, in those words
    never_negative: list[str] = field(default_factory=list)
    check_direction: bool = True
    uses_device: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if LENGTH_SIGNAL not in self.signals:
            raise ValueError(f"the signals must include {LENGTH_SIGNAL}")
        if not self.weights(self.signals).any(axis=0).all():
            raise ValueError("every rubric must weigh at least one of the signals in use")
        for genre in self.genres.values():
            if genre.words <= 0 or not genre.rubrics or not genre.rubrics.keys() <= self.rubrics.keys():
                raise ValueError(f"each genre needs a length, and rubrics from among {', '.join(self.rubrics)}")
        if unknown := [word for word in self.rewards if not self.suggested_by(word).any()]:
            raise ValueError(f"a rubric can reward {', '.join(self.rubrics)}, but {unknown[0]!r} is not known")

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> "RankedCohort":
        features = Features.of(views, self.signals, self.leading_signals, self.content_weights)
        genre = genre_of(list(self.genres.values()), features.raw_signal(views, LENGTH_SIGNAL))
        content = features.values.shape[1] - len(features.signals)
        weights = features.standardised(np.pad(self.weights(features.signals), ((0, content), (0, 0))))
        if content and self.smoothing:
            weights = (1 - self.smoothing) * weights + self.smoothing * features.from_neighbours(weights)
            weights[: len(features.signals)] = weights[: len(features.signals)].clip(min=0)
        return RankedCohort(self, genre, features, features.standardised(weights))

    def weights(self, signals: list[str]) -> np.ndarray:
        """(signals, rubrics)"""
        weights = np.zeros((len(signals), len(self.rubrics)))
        for column, rubric in enumerate(self.rubrics.values()):
            for name, weight in rubric.items():
                sharers = [name] if name in signals else self.stand_ins.get(name, [])
                weights[np.isin(signals, sharers), column] += weight / max(1, len(sharers))
        return weights

    def suggested_by(self, name: str) -> np.ndarray:
        """Which kinds of rubric a name such as "Grammar_score" suggests."""
        words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
        return np.array([bool(words & {kind, *self.hints.get(kind, [])}) for kind in self.rubrics])


@dataclass(frozen=True)
class RankedCohort:
    teacher: Ranking
    genre: Genre
    features: Features
    weights: np.ndarray  # (D, rubrics)

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        prior, values = self._prior(labels.trait), self.features.values
        rankings = values @ self.weights
        fits, log_posterior = self._fit_rubrics(rankings, prior, labels)
        belief, kinds = softmax(log_posterior), np.flatnonzero(prior)
        weights = self.features.standardised(self.weights[:, kinds] @ belief)
        merit = leave_one_out = values @ weights
        if self.teacher.correct:
            # One wrong anchor among five would bend every weight.
            sound = ~labels.anchors | (belief @ [fit.slips for fit in fits] < DOUBTED)
            sound |= len(np.unique(labels.levels[sound])) < 2
            likeliest, rows = fits[int(belief.argmax())], labels.rows[sound]
            weights, held_out = self.genre.correction.apply(
                values[rows],
                np.isin(self.features.signals, self.teacher.never_negative),
                weights,
                likeliest.rho,
                labels.levels[sound] / likeliest.spread,
            )
            leave_one_out = values @ weights
            leave_one_out[rows] = held_out
            mean, sd = leave_one_out.mean(), leave_one_out.std() if leave_one_out.std() > 1e-9 else np.inf
            weights, leave_one_out = weights / sd, (leave_one_out - mean) / sd
            merit = values @ weights - mean / sd

        calibration = calibrate(leave_one_out, labels, self.genre.scores_after(len(labels.rows) * self.teacher.correct))
        distribution, cuts, probabilities = calibration.decide(leave_one_out, labels)
        levels = np.searchsorted(cuts, merit)
        levels[labels.rows] = labels.levels
        backwards = self._log_odds_of_reversal(rankings, prior, labels, logsumexp(log_posterior))
        diagnosis = Diagnosis(
            expected_agreement(calibration, leave_one_out, cuts, len(labels.rows), self.genre.learning),
            dict(zip(np.array(list(self.teacher.rubrics))[kinds].tolist(), belief.tolist(), strict=True)),
            labels.rows[calibration.slips > DOUBTED],
            backwards > REVERSED_LOG_ODDS * max(1, BRIEF_WORDS / self.genre.words),
            backwards > SUSPECT_LOG_ODDS,
        )
        return PseudoLabels(levels, distribution, merit, cuts, probabilities, self.features.by_view(weights), diagnosis)

    def pick(self, count: int, labelled: np.ndarray, candidates: np.ndarray, seed: int) -> np.ndarray:
        """The `count` candidates most worth a human's time, given the rows already labelled."""
        values = self.features.values
        ranking = values @ self.features.standardised(self.weights @ self._prior(""))
        variances = self.genre.correction.variances(len(self.features.signals), values.shape[1])
        features = np.column_stack([ranking, values, np.ones(len(values))]) * np.sqrt(variances)
        candidates = without_outliers(values[:, : len(self.features.signals)], candidates, count)
        # Each seed chooses from its own half of a large cohort, so that a second opinion is a different one.
        size = max(4 * count, min(len(candidates) // 2, MAX_CANDIDATES))
        pool = np.random.default_rng(seed).permutation(candidates)[:size]
        return most_informative(features, labelled, pool[np.argsort(ranking[pool], kind="stable")], count)

    def _prior(self, trait: str) -> np.ndarray:
        prior = np.array([self.genre.rubrics.get(kind, 0) for kind in self.teacher.rubrics])
        prior /= prior.sum()
        for words, trust in ((trait, HINTED), (" ".join(self.teacher.rewards), STATED)):
            if (named := self.teacher.suggested_by(words) * (prior + 0.05)).any():
                prior = (1 - trust) * prior + trust * named / named.sum()
        return np.where(prior > NEGLIGIBLE, prior, 0)

    def _fit_rubrics(
        self, rankings: np.ndarray, prior: np.ndarray, labels: HumanLabels
    ) -> tuple[list[Calibration], np.ndarray]:
        fits = [calibrate(ranking, labels, self.genre.scores) for ranking in rankings.T[prior > 0]]
        return fits, np.log(prior[prior > 0]) + [fit.log_evidence for fit in fits]

    def _log_odds_of_reversal(
        self, rankings: np.ndarray, prior: np.ndarray, labels: HumanLabels, evidence: float
    ) -> float:
        merit, levels = rankings[labels.rows] @ prior, labels.levels
        covariance = np.mean(merit * (levels - levels.mean()))
        if not self.teacher.check_direction or covariance >= REVERSED_CORRELATION * merit.std() * levels.std():
            return -np.inf
        shares = None if labels.expected_shares is None else labels.expected_shares[::-1]
        backwards = replace(labels, levels=labels.n_levels - 1 - levels, expected_shares=shares)
        return float(logsumexp(self._fit_rubrics(rankings, prior, backwards)[1]) - evidence)
