"""The view from an answer key: how far a response makes its points, and then the entailment model's state."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, softmax

from tgod.runtime import Runtime
from tgod.text.essays import Essays, hash_strings
from tgod.text.key import key_points
from tgod.text.language import settled_language, zipf_frequencies
from tgod.text.ngrams import positions_in
from tgod.views.base import PortableView, State
from tgod.views.matching import NEARNESS, Matcher

SIGNALS = ("coverage", "overlap", "similar", "entailed", "best_entailed", "consistent")
STEM_LETTERS = 5
# A word counts for its Zipf frequency's distance below the first, and at most for the second.
COMMONEST, MOST_WEIGHT = 6.8, 2.5
IN_QUESTION = 0.25  # what a word still counts for if the question gave it away
LEAST_VARIANCE = 0.02
ALIKE = (0.4, 0.9)  # another word counts for a key word from nothing to fully between these cosines
RULED_OUT = 0.2  # what coverage loses where the key contradicts the response
MET, MISSED, CONTRADICTED = "met", "missed", "contradicted"
# For explanations only. The entailment model is strict about detail, and calls unrelated statements contradictions.
MET_OVERLAP, MET_LOG_ODDS, CONTRADICTED_LOG_ODDS, SAME_MATTER = 0.6, -1.0, 1.0, 0.6


@dataclass(frozen=True)
class AnswerKey(PortableView):
    matcher: Matcher | None  # None compares words alone
    language: str
    key: str = ""
    reads_passage: ClassVar[bool] = True

    def for_essays(self, essays: Essays, runtime: Runtime) -> Self:
        language = settled_language(self.language, essays, runtime.cache)
        return replace(self, matcher=self.matcher and self.matcher.for_language(language), language=language)

    def source_used(self) -> str:
        return self.matcher.source_used() if self.matcher else "the key's words"

    def depends_on(self, runtime: Runtime) -> object:
        return self.matcher and [part.depends_on(runtime) for part in self.matcher.parts.values()]

    def save(self, folder: Path) -> None:
        if self.matcher:
            self.matcher.save(folder)

    def load(self, folder: Path) -> Self:
        return replace(self, matcher=self.matcher and self.matcher.load(folder))

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        """Each of the key's words gets a weight, and each point its share of them."""
        points, essays = Essays(key_points(self.key)), essays.sample()
        stems, terms = _key_words(points)
        weights = (COMMONEST - zipf_frequencies(points, self.language)[terms]).clip(0.05, MOST_WEIGHT)
        # Writers restate the question first and answer it last, which shows the question's words without it.
        places = (np.arange(len(essays.tokens)) - essays.starts[essays.owners] + 0.5) / essays.split.sizes[
            essays.owners
        ]
        used = positions_in(stems, _stems(essays))[essays.tokens]
        sums, counts = (np.bincount(used[used >= 0], own, len(stems)) for own in (places[used >= 0], None))
        lateness = (sums + 0.5) / (counts + 1)
        if essays.passage.strip():
            weights *= lateness * np.where(np.isin(stems, _stems(Essays([essays.passage]))), IN_QUESTION, 1)
        else:
            weights *= lateness**2
        by_point = self._present(points, None) * weights
        # Standardised, so that a word which few responses have, or few lack, tells as much as any other.
        share = (self._present(essays, None).sum(axis=0) + 0.5) / (len(essays) + 1)
        weights /= np.sqrt(share * (1 - share) + LEAST_VARIANCE)
        return {"shares": by_point / by_point.sum(axis=1, keepdims=True), "weights": weights / weights.sum()}

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        present = self._present(essays, runtime)
        overlap = present @ state["weights"]
        coverage = (overlap + (present @ state["shares"].T).max(axis=1)) / 2
        if not self.matcher:
            return np.pad(np.column_stack([coverage, overlap]), ((0, 0), (0, len(SIGNALS) - 2))).astype(np.float32)
        points = key_points(self.key)
        found, vectors = (
            self.matcher.match(essays.texts, points, runtime),
            self.matcher.vectors([" ".join(points), *essays.texts], runtime),
        )
        nearness = softmax(NEARNESS * found.similarity, axis=1)
        if self.matcher.entailment:
            entailed = (nearness * expit(found.entailment / 2 + 1)).sum(axis=1)
            coverage = (2 * coverage + entailed) / 3 - RULED_OUT * (expit(found.ruled_out / 2) - 0.5)
        signals = {
            "coverage": coverage,  # on one scale for any question, so its mean hints at how well the cohort did
            "overlap": overlap,
            "similar": found.similarity.mean(axis=1) + (vectors[1:] * vectors[0]).sum(axis=1),
            "entailed": found.entailment.mean(axis=1) + found.implied,
            "best_entailed": found.entailment.max(axis=1),
            "consistent": -(nearness * found.contradiction).sum(axis=1).round(9) - found.ruled_out,
        }
        return np.column_stack([*(signals[name] for name in SIGNALS), found.states]).astype(np.float32)

    def verdicts(self, state: State, essay: Essays, runtime: Runtime) -> dict[str, str]:
        """What one response does with each point."""
        points, (overlap,) = key_points(self.key), self._present(essay, None) @ state["shares"].T
        met, contradicted = overlap > MET_OVERLAP, np.zeros(len(points), bool)
        if self.matcher:
            found = self.matcher.match(essay.texts, points, runtime)
            met |= (found.entailment[0] > MET_LOG_ODDS) | ((found.similarity[0] + overlap) / 2 > MET_OVERLAP)
            contradicted = (found.contradiction[0] > CONTRADICTED_LOG_ODDS) & (found.similarity[0] > SAME_MATTER)
        return dict(zip(points, np.select([contradicted, met], [CONTRADICTED, MET], MISSED).tolist(), strict=True))

    def _present(self, essays: Essays, runtime: Runtime | None) -> np.ndarray:
        """(essays, key words): 1 where one occurs. With a runtime, a synonym or a misspelling counts in part."""
        stems, terms = _key_words(points := Essays(key_points(self.key)))
        counts_as = 1.0 * (_stems(essays) == stems[:, None])
        if runtime and self.matcher:
            vectors = self.matcher.vectors([*(points.terms[at] for at in terms), *essays.terms], runtime)
            cosines = vectors[: len(terms)] @ vectors[len(terms) :].T
            counts_as = np.maximum(counts_as, np.interp(cosines, ALIKE, [0, 1]))
        counts = essays.term_counts
        return np.column_stack([np.maximum.reduceat(own[counts.indices], counts.indptr[:-1]) for own in counts_as])


@dataclass(frozen=True)
class KeyWords(AnswerKey):
    """Which of the key's words a response has, so that the labels can tell which of them matter."""

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        return (self._present(essays, None) * np.sqrt(state["weights"])).astype(np.float32)


def _stems(essays: Essays) -> np.ndarray:
    return hash_strings(term[:STEM_LETTERS] for term in essays.terms)


def _key_words(points: Essays) -> tuple[np.ndarray, np.ndarray]:
    """The distinct stems, sorted, and a term that has each."""
    words = np.flatnonzero([any(map(str.isalnum, term)) for term in points.terms])
    stems, first = np.unique(_stems(points)[words], return_index=True)
    return stems, words[first]
