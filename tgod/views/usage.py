"""Essays set against the cohort and the language: how usual each word, pair and triple is."""

from functools import cached_property

import numpy as np

from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays
from tgod.text.language import NO_LIST, zipf_frequencies
from tgod.text.ngrams import Ngrams, common_ngrams, look_up
from tgod.views.base import State

SIZES = (1, 2, 3)


def count_usage(essays: Essays, language: str, sizes: tuple[int, ...] = SIZES) -> State:
    """The cohort's statistics. They hold only n-grams that several essays share, and those as hashes."""
    state = {
        "language": np.frombuffer(language.encode(), np.uint8),
        "normalised": np.ones(1, bool),
        "size": np.array([len(essays), len(essays.tokens)]),
    }
    for n in sizes:
        state[f"{n}.hashes"], state[f"{n}.essays"] = common_ngrams(essays, n)
    order = np.argsort(essays.term_hashes)
    state["1.uses"] = look_up(
        essays.term_hashes[order], np.bincount(essays.tokens).astype(np.float32)[order], state["1.hashes"]
    )
    return state


def language_of(state: State) -> str:
    return state["language"].tobytes().decode()


def zipf_of(state: State, essays: Essays) -> np.ndarray:
    """By term."""
    return zipf_frequencies(essays, language_of(state), as_written="normalised" not in state)


class Usage:
    """Arrays are by token, unless they say otherwise.

    With `held_out`, these are the cohort's own essays, each seen as if the cohort did not contain it.
    """

    def __init__(self, state: State, essays: Essays, held_out: bool = False) -> None:
        self.state, self.essays, self.held_out = state, essays, held_out
        self.cohort_size, self.cohort_tokens = state["size"].tolist()
        self.ngrams = {n: Ngrams.of(essays, n) for n in SIZES if f"{n}.essays" in state}
        self.is_word = essays.is_word[essays.tokens]
        self.letters = essays.term_letters[essays.tokens]
        self.has_word_list = language_of(state) != NO_LIST
        self.sizes = essays.split.sizes  # by essay
        self.zipf = zipf_of(state, essays)[essays.tokens]
        self.uses = look_up(state["1.hashes"], state["1.uses"], essays.term_hashes)[essays.tokens].astype(float)
        self.shared_by = {n: self._shared_by(n) for n in self.ngrams}  # by n-gram: how many essays use it

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each essay's sum."""
        return np.bincount(self.essays.owners, values, len(self.essays))

    def distinct_total(self, n: int, values: np.ndarray | float) -> np.ndarray:
        """Each essay's sum over its distinct n-grams."""
        return np.bincount(self.ngrams[n].owners, self.ngrams[n].is_first * values, len(self.essays))

    @cached_property
    def topic_fit(self) -> np.ndarray:
        """The log odds that the word came from this cohort rather than from the language at large."""
        ratio = self.uses * (self.shared_by[1] > 0) / self.cohort_tokens / 10 ** (self.zipf - 9)
        return np.log(0.9 * ratio + 0.1).clip(max=3) * (self.is_word & (self.zipf > 2))

    @cached_property
    def keyness(self) -> np.ndarray:
        """log10 of how much more the cohort uses the word than the language does."""
        expected = self.cohort_tokens * 10 ** (np.maximum(self.zipf, 2) - 9)
        return np.log10((self.uses * (self.shared_by[1] > 0) + 1) / (expected + 1)) * self.is_word

    @cached_property
    def by_chance(self) -> np.ndarray:
        """By pair: how many essays would use it if words came in random order."""
        starts = self.ngrams[2].starts
        uses = self.uses[starts] * self.uses[starts + 1] / self.cohort_tokens
        return -self.cohort_size * np.expm1(-uses / self.cohort_size)

    @cached_property
    def association(self) -> np.ndarray:
        """By pair: the log of how many essays use it, over how many would by chance."""
        return np.log((self.shared_by[2] + 1) / (self.by_chance + 1))

    def _shared_by(self, n: int) -> np.ndarray:
        essays = self.ngrams[n].values_in(self.state[f"{n}.hashes"], self.state[f"{n}.essays"]) - self.held_out
        return np.where(essays >= MIN_ESSAYS_PER_TERM, essays, 0)
