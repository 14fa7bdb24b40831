"""The view from an answer key: how far a response makes its points, and then the entailment model's state."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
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
        is_word = np.array([any(map(str.isalnum, term)) for term in points.terms])
        stems, first = np.unique(_stems(points)[is_word], return_index=True)
        weights = (COMMONEST - zipf_frequencies(points, self.language)[is_word][first]).clip(0.05, MOST_WEIGHT)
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
        by_point = _present(points, stems).toarray() * weights
        return {"stems": stems, "shares": by_point / by_point.sum(axis=1, keepdims=True), "weights": weights}

    def overlap(self, state: State, essays: Essays) -> np.ndarray:
        """(N, P): the share of each point's words that each response has."""
        return _present(essays, state["stems"]) @ state["shares"].T

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        overlap = _present(essays, state["stems"]) @ (state["weights"] / state["weights"].sum())
        coverage = (overlap + self.overlap(state, essays).max(axis=1)) / 2
        if not self.matcher:
            return np.pad(np.column_stack([coverage, overlap]), ((0, 0), (0, len(SIGNALS) - 2))).astype(np.float32)
        points = key_points(self.key)
        found, vectors = (
            self.matcher.match(essays.texts, points, runtime),
            self.matcher.vectors([" ".join(points), *essays.texts], runtime),
        )
        nearness = softmax(NEARNESS * found.similarity, axis=1)
        if self.matcher.entailment:
            coverage = (2 * coverage + (nearness * expit(found.entailment / 2 + 1)).sum(axis=1)) / 3
        signals = {
            "coverage": coverage,  # from 0 to 1 for any question, so its mean hints at how well the cohort did
            "overlap": overlap,
            "similar": found.similarity.mean(axis=1) + (vectors[1:] * vectors[0]).sum(axis=1),
            "entailed": found.entailment.mean(axis=1),
            "best_entailed": found.entailment.max(axis=1),
            "consistent": -(nearness * found.contradiction).sum(axis=1).round(9),
        }
        return np.column_stack([*(signals[name] for name in SIGNALS), found.states]).astype(np.float32)

    def verdicts(self, state: State, essay: Essays, runtime: Runtime) -> dict[str, str]:
        """What one response does with each point."""
        points, (overlap,) = key_points(self.key), self.overlap(state, essay)
        met, contradicted = overlap > MET_OVERLAP, np.zeros(len(points), bool)
        if self.matcher:
            found = self.matcher.match(essay.texts, points, runtime)
            met |= (found.entailment[0] > MET_LOG_ODDS) | ((found.similarity[0] + overlap) / 2 > MET_OVERLAP)
            contradicted = (found.contradiction[0] > CONTRADICTED_LOG_ODDS) & (found.similarity[0] > SAME_MATTER)
        return dict(zip(points, np.select([contradicted, met], [CONTRADICTED, MET], MISSED).tolist(), strict=True))


def _stems(essays: Essays) -> np.ndarray:
    return hash_strings(term[:STEM_LETTERS] for term in essays.terms)


def _present(essays: Essays, stems: np.ndarray) -> sparse.csr_array:
    """(essays, stems): 1 where one occurs, however often."""
    columns = positions_in(stems, _stems(essays))
    terms = np.flatnonzero(columns >= 0)
    spread = sparse.csr_array((np.ones(len(terms)), (terms, columns[terms])), (len(columns), len(stems)))
    return (essays.term_counts @ spread > 0).astype(float)
