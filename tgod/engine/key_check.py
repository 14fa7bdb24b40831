"""A response that contradicts the key cannot score in the upper half, however many of its words it has.

Cohorts hold too few such responses for their labels to teach this, so it is a rule. Without a key, typical sentences
from the best-scored answers serve as one.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from teachers.base import Diagnosis, HumanLabels
from teachers.ranked_cohort import RankedCohort
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.key import key_points
from tgod.text.tokens import sentence_texts
from tgod.views.answer_key import AnswerKey
from tgod.views.entailment import Entailment
from tgod.views.matching import Matcher, nearest_part

CONTRADICTS = "contradicts the key"
FACTS, KEY = "facts", "key"  # the kinds of rubric under which answers must agree with each other, or with the key
NEAREST_POINTS, PREMISE_WORDS, LEAST_SIMILARITY = 5, 60, 0.6
# The other points are read only if the nearest one's log odds of contradiction are above the first. The model
# errs often, so a response is spared if its log odds of entailing the nearest, or any two, are above the second.
WORTH_READING, ENTAILS = -1.0, -1.0
# The candidates for a key: so many sentences, from so many of the answers that rank highest before any label.
SENTENCES, ANSWERS = 120, 150
# Where more of the human-scored, or of all, good answers contradict it, the question admits opposed answers.
MOST_LABELLED, MOST_UNLABELLED = 0.2, 0.4


@dataclass(frozen=True)
class CheckSettings:
    contradicted: float  # the limit on the mean probability of contradiction, times that of such a rubric


@dataclass(frozen=True)
class Reading:
    """What N responses say of their nearest few sentences. It needs no labels, so a refit reads nothing."""

    nearest: np.ndarray  # (N, NEAREST_POINTS)
    is_near: np.ndarray
    entailment: np.ndarray  # log odds, and minus infinity where the pair was not worth reading
    contradiction: np.ndarray


@dataclass(frozen=True)
class KeyCheck:
    limit: float  # on the mean probability of contradiction, over the nearest points
    matcher: Matcher
    sentences: list[str]
    points: list[int]  # those of the sentences that are the key

    def holds_down(self, essays: Essays, levels: np.ndarray, n_levels: int, runtime: Runtime) -> np.ndarray:
        """Which responses are in the upper half and contradict the key."""
        rows, held = np.flatnonzero(levels > top_of_lower_half(n_levels)), np.zeros(len(levels), bool)
        if len(rows):
            held[rows] = self.contradictions(self.read([essays.texts[row] for row in rows], runtime)).any(axis=1)
        return held

    def contradicted(self, text: str, runtime: Runtime) -> list[str]:
        reading = self.read([text], runtime)
        return [self.sentences[at] for at in reading.nearest[self.contradictions(reading)]]

    def contradictions(self, reading: Reading) -> np.ndarray:
        """Which of its nearest points each response contradicts: none, unless it does so on balance."""
        probabilities, entails = expit(reading.contradiction) * reading.is_near, reading.entailment >= ENTAILS
        on_balance = probabilities.sum(axis=1) > self.limit * reading.is_near.sum(axis=1)
        on_balance &= ~entails[:, 0] & (entails.sum(axis=1) < 2)
        return on_balance[:, None] & (probabilities > 0.5) & np.isin(reading.nearest, self.points)

    def read(self, texts: list[str], runtime: Runtime) -> Reading:
        sentences, cosines = self.matcher.cosines(texts, self.sentences, runtime)
        similarity = np.array([own.max(axis=0) for own in cosines])
        nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :NEAREST_POINTS]
        is_near = np.take_along_axis(similarity, nearest, axis=1) > LEAST_SIMILARITY
        odds = np.full((*nearest.shape, 2), -np.inf)

        def read_pairs(wanted: np.ndarray) -> None:
            pairs = [
                (nearest_part(sentences[row], cosines[row][:, at], PREMISE_WORDS), self.sentences[at])
                for row, at in zip(wanted.nonzero()[0], nearest[wanted], strict=True)
            ]
            if pairs:
                odds[wanted] = Entailment(str(self.matcher.entailment)).read(pairs, runtime)[:, :2]

        is_first = np.arange(nearest.shape[1]) == 0
        read_pairs(is_near & is_first)
        read_pairs((odds[:, :1, 1] > WORTH_READING) & ~is_first)
        return Reading(nearest, is_near, odds[..., 0], odds[..., 1])


@dataclass(frozen=True)
class KeyChecker:
    """The part of the check that needs no labels."""

    check: KeyCheck  # as it would be under a rubric that is sure to call for it
    belief: float  # the prior probability of such a rubric, which falls gradually as responses get longer
    said_by: list[list[int]] | None  # the rows behind each sentence, if there is no key
    reading: Reading

    @classmethod
    def of(
        cls, settings: CheckSettings, view: AnswerKey, key: str, essays: Essays, core: RankedCohort, runtime: Runtime
    ) -> KeyChecker | None:
        """`core` ranks the essays with no code, which stay the same however many of the others get a human's score."""
        belief = core.genre.rubrics.get(KEY if key else FACTS, 0)
        if belief <= settings.contradicted:  # no probability could pass the limit
            return None
        if not (matcher := view.for_essays(essays.core, runtime).matcher) or not matcher.entailment:
            return None
        typical = {} if key else typical_sentences(essays.core, core.ranking, matcher, runtime)
        if not (sentences := key_points(key) or list(typical)):
            return None
        check = KeyCheck(settings.contradicted, matcher, sentences, list(range(len(sentences))))
        return cls(check, belief, None if key else list(typical.values()), check.read(essays.texts, runtime))

    def fit(
        self, levels: np.ndarray, labels: HumanLabels, diagnosis: Diagnosis | None
    ) -> tuple[KeyCheck | None, np.ndarray]:
        """The check, unless the cohort does not bear it out, and which of the engine's `levels` it holds down."""
        check, belief, final, middle = self.check, self.belief, levels.copy(), top_of_lower_half(labels.n_levels)
        final[labels.rows] = labels.levels
        is_good = final > middle
        limits = {MOST_LABELLED: labels.rows[is_good[labels.rows]]}
        if self.said_by:
            belief = min(belief, diagnosis.rubrics.get(FACTS, 0) if diagnosis else 0)
            check = replace(check, points=[at for at, rows in enumerate(self.said_by) if is_good[rows].all()])
            limits[MOST_UNLABELLED] = np.flatnonzero(is_good)
        if check.points and belief > check.limit:
            check = replace(check, limit=check.limit / belief)
            found = check.contradictions(self.reading).sum(axis=1) > 0
            if all(found[rows].sum() <= max(1, most * len(rows)) for most, rows in limits.items()):
                return check, found & (levels > middle)
        return None, np.zeros(len(levels), bool)


def top_of_lower_half(n_levels: int) -> int:
    return (n_levels - 1) // 2


def typical_sentences(essays: Essays, ranking: np.ndarray, matcher: Matcher, runtime: Runtime) -> dict[str, list[int]]:
    """Each with the rows that say it.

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
