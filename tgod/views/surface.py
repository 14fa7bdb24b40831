"""BLRR's features (Phandi et al., 2015): length, grammar and overlap with the prompt, standardised."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.text.language import check_language, detect_language
from tgod.views.base import PortableView, State
from tgod.views.usage import Usage, count_usage

# A word that the cohort uses ten times more than the language does.
KEY_WORD = 1.0


@dataclass(frozen=True)
class SurfaceFeatures(PortableView):
    language: str
    reads_passage: ClassVar[bool] = True

    def source_used(self) -> str:
        check_language(self.language)
        return f"counts of the text (language {self.language})"

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        state = count_usage(essays, detect_language(essays) if self.language == "auto" else self.language)
        state["passage"] = Essays([essays.passage]).term_hashes if essays.passage else np.empty(0, "<u8")
        features = self._features(state, essays)
        return state | {"mean": features.mean(axis=0), "sd": features.std(axis=0)}

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        centred = self._features(state, essays) - state["mean"]
        return (centred / np.where(state["sd"] > 0, state["sd"], 1)).astype(np.float32)

    def _features(self, state: State, essays: Essays) -> np.ndarray:
        usage = Usage(state, essays)
        words = usage.total(usage.is_word)
        # The original counts unusual part-of-speech n-grams. Word pairs need no tagger.
        odd_pairs = usage.distinct_total(2, usage.shared_by[2] == 0)
        if len(state["passage"]):
            in_passage = np.isin(essays.term_hashes, state["passage"])[essays.tokens]
        else:
            in_passage = usage.keyness >= KEY_WORD
        overlap = usage.total(usage.is_word & in_passage)
        shared_pairs = usage.distinct_total(2, usage.shared_by[2] > 0)
        counts: list[ArrayLike] = [
            [len(text) for text in essays.texts],
            words,
            essays.split.sentence_counts,
            *([sum(map(text.count, marks)) for text in essays.texts] for marks in (",", "'’")),
            usage.distinct_total(1, usage.shared_by[1] > 0),
            shared_pairs,
            odd_pairs,
            overlap,
        ]
        rates = np.array([usage.total(usage.letters * usage.is_word), odd_pairs, overlap]) / np.maximum(words, 1)
        return np.column_stack([*counts, *rates])
