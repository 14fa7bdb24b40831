"""The signals view: qualities of the writing that can be measured without labels. Higher is better in each."""

from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse

from tgod.runtime import Runtime
from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays
from tgod.text.language import check_language, detect_language
from tgod.views.base import PortableView, State
from tgod.views.screening import Screened, fit_screening, screen
from tgod.views.usage import Usage, count_usage

QUALITIES = {
    "How much is said": ("words", "amount", "sentences", "commas"),
    "Vocabulary": ("vocabulary", "long_words", "rare_words"),
    "Spelling, capitals and sentence control": ("spelling", "capitals", "sentence_control", "fluency"),
    "Key words and phrases of the topic": ("key_words", "key_phrases", "focus"),
}
SIGNALS = tuple(signal for signals in QUALITIES.values() for signal in signals)
# Zipf frequencies. Lists drawn from the web hold common misspellings, but below LISTED.
LISTED, RARE = 2.5, 4.5
LONG_WORD, LONG_SENTENCE = 7, 35
OUTLIER_SDS = 4

_COMMAS = {",", "\N{FULLWIDTH COMMA}", "\N{IDEOGRAPHIC COMMA}", "\N{ARABIC COMMA}"}
_SENTENCE_START = regex.compile(r"(?:^|\p{Sentence_Terminal}\s+)\W*(\p{L})")


@dataclass(frozen=True)
class WritingSignals(PortableView):
    signals: list[str]
    language: str
    screening: bool

    def __post_init__(self) -> None:
        if not self.signals or not set(self.signals) <= set(SIGNALS):
            raise ValueError(f"signals must come from: {', '.join(SIGNALS)}")

    def source_used(self) -> str:
        check_language(self.language)
        return f"writing signals, with wordfreq's word list (language {self.language})"

    def fit(self, essays: Essays, runtime: Runtime) -> State:
        # Every essay's words are counted, so that none is favoured. A sample is enough to say what is usual.
        sample = essays.sample()
        state = count_usage(essays, detect_language(sample) if self.language == "auto" else self.language)
        state |= fit_screening(Usage(state, sample, held_out=True))
        values, _ = self._measure(state, sample)
        return state | {"mean": values.mean(axis=0), "sd": values.std(axis=0)}

    def transform(self, state: State, essays: Essays, runtime: Runtime) -> np.ndarray:
        (values, screened), mean, sd = self._measure(state, essays), state["mean"], state["sd"]
        values = values.clip(mean - OUTLIER_SDS * sd, mean + OUTLIER_SDS * sd)
        return (values - screened.deduction[:, None] * sd).astype(np.float32)

    def deductions(self, state: State, essays: Essays) -> np.ndarray:
        """What repeated, foreign or jumbled text takes from each entry of `transform`."""
        _, screened = self._measure(state, essays)
        return (screened.deduction - screened.for_rare_words)[:, None] * state["sd"]

    def _measure(self, state: State, essays: Essays) -> tuple[np.ndarray, Screened]:
        usage = Usage(state, essays)
        screened = (
            screen(state, usage) if self.screening else Screened(np.ones(len(essays.tokens)), np.zeros(len(essays)))
        )
        signals = _signals(usage, screened.credit)
        return np.column_stack([signals[name] for name in self.signals]), screened


def _signals(usage: Usage, credit: np.ndarray) -> dict[str, np.ndarray]:
    """Counts are roots, and rates are drawn towards a usual value so that short answers stay steady."""

    def total(values: np.ndarray) -> np.ndarray:
        return usage.total(values * credit)

    def distinct(n: int, values: np.ndarray | float) -> np.ndarray:
        least = np.min([credit[usage.ngrams[n].starts + offset] for offset in range(n)], axis=0)
        return usage.distinct_total(n, values * least)

    essays, tokens = usage.essays, usage.essays.tokens
    widely = max(MIN_ESSAYS_PER_TERM, 0.01 * usage.cohort_size)
    is_correct = usage.is_word & ((usage.zipf >= LISTED) | (usage.shared_by[1] >= 2 * widely))
    misspelt = usage.distinct_total(1, usage.is_word & ~is_correct)
    uses = sparse.csr_array((credit, (essays.owners, tokens)), (len(essays), len(essays.terms)))
    sizes = essays.split.sentence_sizes
    place_in_sentence = np.arange(len(tokens)) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_comma = np.array([term in _COMMAS for term in essays.terms])[tokens]
    openings = [_SENTENCE_START.findall(text) for text in essays.texts]
    return {
        "words": np.sqrt(total(usage.is_word)),
        "amount": np.cbrt(uses.sqrt() @ essays.term_letters),
        "vocabulary": np.cbrt(distinct(1, is_correct * (7 - usage.zipf).clip(0, 3.5))),
        "long_words": np.sqrt(distinct(1, is_correct & (usage.letters >= LONG_WORD))),
        "rare_words": np.sqrt(distinct(1, is_correct & (usage.zipf < RARE))),
        "sentences": np.log1p(total(place_in_sentence == 0)),
        "commas": np.sqrt(total(is_comma)),
        "spelling": -np.sqrt((misspelt + 0.3) / (misspelt + distinct(1, is_correct) + 10)),
        "capitals": np.array([1 - (sum(map(str.islower, found)) + 0.4) / (len(found) + 2) for found in openings]),
        "sentence_control": -np.sqrt(total(place_in_sentence >= LONG_SENTENCE) / (usage.total(credit) + 1)),
        "fluency": (distinct(2, usage.association.clip(max=0)) - 0.5) / (distinct(2, 1) + 5),
        "key_words": np.sqrt(distinct(1, (usage.shared_by[1] >= 2 * widely) * (usage.keyness - 0.5).clip(0, 1.5))),
        "key_phrases": np.sqrt(distinct(2, usage.shared_by[2] >= widely)),
        "focus": (distinct(3, usage.shared_by[3] > 0) + 2) / (distinct(3, 1) + 5),
    }
