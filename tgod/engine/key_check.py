"""A response that contradicts the key cannot score in the upper half, however many of its words it has.

Cohorts hold too few such responses for their labels to teach this, so it is a rule. Without a key, typical sentences
from the best-scored answers serve as one.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from teachers.base import Diagnosis, HumanLabels
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.key import key_points
from tgod.text.tokens import sentence_texts
from tgod.views.answer_key import AnswerKey
from tgod.views.entailment import Entailment
from tgod.views.matching import Matcher, nearest_part

CONTRADICTS = "contradicts the key"
FACTS = "facts"  # the only kind of rubric under which answers must agree with each other
NEAREST_POINTS, PREMISE_WORDS, LEAST_SIMILARITY = 5, 60, 0.6
# The other points are read only if the nearest one's log odds of contradiction are above the first. The model
# often errs on one pair, so a response is spared if its log odds of entailing any of the points are above the second.
WORTH_READING, ENTAILS = -1.0, -1.0
# The candidates for a key: so many sentences, from so many of the answers that rank highest before any label.
SENTENCES, ANSWERS = 120, 150
# Where more of the human-scored, or of all, good answers contradict it, the question admits opposed answers.
MOST_LABELLED, MOST_UNLABELLED = 0.2, 0.4


@dataclass(frozen=True)
class CheckSettings:
    contradicted: float  # the mean probability of contradiction, over the nearest points
    most_words: float  # the median length past which a cohort is not checked
    most_words_with_key: float


@dataclass(frozen=True)
class KeyCheck:
    settings: CheckSettings
    matcher: Matcher
    points: list[str]

    def holds_down(self, essays: Essays, levels: np.ndarray, n_levels: int, runtime: Runtime) -> np.ndarray:
        """Which responses are in the upper half and contradict the key."""
        rows, held = np.flatnonzero(levels > top_of_lower_half(n_levels)), np.zeros(len(levels), bool)
        held[rows] = list(map(bool, self.contradicted([essays.texts[row] for row in rows], runtime)))
        return held

    def contradicted(self, texts: list[str], runtime: Runtime) -> list[list[str]]:
        """The points that each text contradicts, or none unless it does so on balance."""
        if not texts:
            return []
        sentences, cosines = self.matcher.cosines(texts, self.points, runtime)
        similarity = np.array([own.max(axis=0) for own in cosines])
        nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :NEAREST_POINTS]

        def odds(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
            pairs = [
                (nearest_part(sentences[row], cosines[row][:, point], PREMISE_WORDS), self.points[point])
                for row, own in zip(rows, points, strict=True)
                for point in own
            ]
            read = Entailment(str(self.matcher.entailment)).read(pairs, runtime)[:, :2] if pairs else np.empty(0)
            return read.reshape(*points.shape, 2)

        rows = np.flatnonzero(similarity.max(axis=1) > LEAST_SIMILARITY)
        rows = rows[odds(rows, nearest[rows, :1])[:, 0, 1] > WORTH_READING]
        near = np.take_along_axis(similarity[rows], nearest[rows], axis=1) > LEAST_SIMILARITY
        entailment, contradiction = np.moveaxis(odds(rows, nearest[rows]), 2, 0)
        balances = expit(contradiction) * near * (entailment < ENTAILS).all(axis=1, keepdims=True)
        found = [list[str]() for _ in texts]
        for row, balance, count in zip(rows, balances, near.sum(axis=1), strict=True):
            if balance.sum() / count > self.settings.contradicted:
                found[row] = [self.points[point] for point in nearest[row][balance > self.settings.contradicted]]
        return found


@dataclass(frozen=True)
class KeyChecker:
    """The part of the check that needs no labels."""

    check: KeyCheck  # with the user's key, or with no points yet
    essays: Essays
    candidates: dict[str, list[int]]
    runtime: Runtime

    @classmethod
    def of(
        cls, settings: CheckSettings, view: AnswerKey, key: str, essays: Essays, ranking: np.ndarray, runtime: Runtime
    ) -> "KeyChecker | None":
        if np.median(essays.word_counts) > (settings.most_words_with_key if key else settings.most_words):
            return None
        if not (matcher := view.for_essays(essays.core, runtime).matcher) or not matcher.entailment:
            return None
        matcher.source_used()
        candidates = {} if key else typical_sentences(essays, ranking, matcher, runtime)
        return cls(KeyCheck(settings, matcher, key_points(key)), essays, candidates, runtime)

    def fit(
        self, levels: np.ndarray, labels: HumanLabels, diagnosis: Diagnosis | None
    ) -> tuple[KeyCheck | None, np.ndarray]:
        """The check, unless the cohort does not bear it out, and which of the engine's `levels` it holds down."""
        check, final, middle = self.check, levels.copy(), top_of_lower_half(labels.n_levels)
        final[labels.rows] = labels.levels
        is_good = final > middle
        limits = {MOST_LABELLED: labels.rows[is_good[labels.rows]]}
        if not check.points and diagnosis and diagnosis.rubrics.get(FACTS, 0) > 0.5:
            check = replace(check, points=[point for point, rows in self.candidates.items() if is_good[rows].all()])
            limits[MOST_UNLABELLED] = np.flatnonzero(is_good)
        if check.points:
            found = check.holds_down(self.essays, np.maximum(levels, final), labels.n_levels, self.runtime)
            if all(found[rows].sum() <= max(1, most * len(rows)) for most, rows in limits.items()):
                return check, found & (levels > middle)
        return None, np.zeros(len(levels), bool)


def top_of_lower_half(n_levels: int) -> int:
    return (n_levels - 1) // 2


def typical_sentences(essays: Essays, ranking: np.ndarray, matcher: Matcher, runtime: Runtime) -> dict[str, list[int]]:
    """Each with the rows that say it. They need no labels, so that a refit has little that is new to read.

    A model keeps them, so each is made only of words that several responses use.
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances_argmin

    rows_of: dict[str, list[int]] = {}
    for row in np.argsort(-ranking, kind="stable")[:ANSWERS].tolist():
        for sentence in sentence_texts(essays.texts[row]):
            rows_of.setdefault(sentence, []).append(row)
    split = Essays(list(rows_of))
    is_rare = np.array([not essays.is_common(term) for term in split.terms])
    found = np.array(split.texts, object)[(split.term_counts @ is_rare == 0) & (split.word_counts >= 3)].tolist()
    if len(found) > SENTENCES:
        vectors = matcher.vectors(found, runtime)
        count = min(SENTENCES, len(np.unique(vectors, axis=0)))
        centres = KMeans(count, n_init=1, random_state=0).fit(vectors).cluster_centers_
        found = [found[at] for at in np.unique(pairwise_distances_argmin(centres, vectors))]
    return {sentence: rows_of[sentence] for sentence in found}
