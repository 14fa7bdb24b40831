"""The default teacher: rank the essays without labels, then spend the labels on the weights and the scale.

Every ranking is linear in the views, so the teacher works on weights, and a linear student can take them over.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from teachers.base import Device, Teacher
from teachers.features import KEY_VIEW, LENGTH_SIGNAL, SIGNALS_VIEW, Features
from teachers.genres import Genre, genre_of
from teachers.ranked_cohort import RankedCohort
from teachers.transfer import Transfer

# The prior probability of the kinds of rubric that the user states, and of those that a trait's name suggests.
STATED, HINTED = 0.97, 0.6
NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class WithKey:
    """What to expect where there is an answer key."""

    genre: Genre  # it takes the place of those that are no longer than it
    trust: float  # the least prior probability of its kinds of rubric, however long the responses are
    smoothing: float
    usual_coverage: float
    by_coverage: float  # how far the mean score rises with the cohort's mean coverage of the key


@dataclass(frozen=True)
class Ranking(Teacher):
    signals: list[str]  # the columns of the view named "signals"
    rubrics: dict[str, dict[str, float]]  # each kind's weights
    smoothing: float
    correct: bool
    genres: dict[str, Genre]
    with_key: WithKey
    transfer: Transfer
    leading_signals: dict[str, list[str]] = field(default_factory=dict)  # other views' first columns
    stand_ins: dict[str, list[str]] = field(default_factory=dict)  # those that share a missing signal's weight
    hints: dict[str, list[str]] = field(default_factory=dict)  # the words that suggest each kind of rubric
    rewards: list[str] = field(default_factory=list)  # what the user says of the rubric, in those words
    never_negative: list[str] = field(default_factory=list)
    check_direction: bool = True
    outside_alone: bool = False  # rank by the outside scores and nothing else, as a baseline
    uses_device: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if LENGTH_SIGNAL not in self.signals:
            raise ValueError(f"the signals must include {LENGTH_SIGNAL}")
        if not self.weights(self.signals).any(axis=0).all():
            raise ValueError("every rubric must weigh at least one of the signals in use")
        for genre in (*self.genres.values(), self.with_key.genre):
            if genre.words <= 0 or not genre.rubrics or not genre.rubrics.keys() <= self.rubrics.keys():
                raise ValueError(f"each genre needs a length, and rubrics from among {', '.join(self.rubrics)}")
        if unknown := [word for word in self.rewards if not self.suggested_by(word).any()]:
            raise ValueError(f"a rubric can reward {', '.join(self.rubrics)}, but {unknown[0]!r} is not known")

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> RankedCohort:
        genre, smoothing = self._genre(views), self.with_key.smoothing if KEY_VIEW in views else self.smoothing
        features = Features.of(views, self.signals, self.leading_signals, genre.content_weights)
        content = features.values.shape[1] - len(features.signals)
        weights = features.standardised(np.pad(self.weights(features.signals), ((0, content), (0, 0))))
        if content and smoothing:
            weights = (1 - smoothing) * weights + smoothing * features.from_neighbours(weights)
            weights[: len(features.signals)] = weights[: len(features.signals)].clip(min=0)
        key = views.get(KEY_VIEW, np.empty((len(features.values), 0)))[:, len(self.leading_signals.get(KEY_VIEW, [])) :]
        return RankedCohort(self, genre, features, features.standardised(weights), key)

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

    def rubric_prior(self, genre: Genre, trait: str) -> np.ndarray:
        prior = np.array([genre.rubrics.get(kind, 0) for kind in self.rubrics])
        prior /= prior.sum()
        for words, trust in ((trait, HINTED), (" ".join(self.rewards), STATED)):
            if (named := self.suggested_by(words) * (prior + 0.05)).any():
                prior = (1 - trust) * prior + trust * named / named.sum()
        return np.where(prior > NEGLIGIBLE, prior, 0)

    def _genre(self, views: Mapping[str, np.ndarray]) -> Genre:
        lengths, keyed = views[SIGNALS_VIEW][:, self.signals.index(LENGTH_SIGNAL)].astype(float), self.with_key
        if KEY_VIEW not in views:
            return genre_of(list(self.genres.values()), lengths)
        genre = genre_of([keyed.genre, *(g for g in self.genres.values() if g.words > keyed.genre.words)], lengths)
        rubrics = {
            k: (1 - keyed.trust) * p + keyed.trust * keyed.genre.rubrics.get(k, 0) for k, p in genre.rubrics.items()
        }
        shift = keyed.by_coverage * (float(views[KEY_VIEW][:, 0].mean(dtype=float)) - keyed.usual_coverage)
        return replace(genre, rubrics=rubrics, scores=replace(genre.scores, mean=genre.scores.mean + shift))
