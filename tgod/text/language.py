"""How common each word is in the language at large."""

import numpy as np

from tgod.cache import Cache
from tgod.errors import TgodError
from tgod.text.essays import Essays

NO_LIST = "none"
# The share of a cohort's words that its language's commonest ones cover, even in learners' writing.
LEAST_COVERAGE = 0.5
COMMON_FREQUENCY = 1e-5


def check_language(language: str) -> None:
    import wordfreq

    if language not in ("auto", NO_LIST, *(codes := sorted(wordfreq.available_languages()))):
        raise TgodError(f"There is no word list for {language!r}. Use auto, {NO_LIST} or one of: {', '.join(codes)}.")


def settled_language(language: str, essays: Essays, cache: Cache) -> str:
    """The one that was stated, or else the cohort's."""
    check_language(language)
    if language != "auto":
        return language
    key = ["language", essays.digest]
    return (
        cache.whole(key, lambda: np.frombuffer(detect_language(essays.sample()).encode(), np.uint8)).tobytes().decode()
    )


def detect_language(essays: Essays) -> str:
    """The language whose common words cover most of the cohort, or NO_LIST."""
    import wordfreq

    counts = essays.term_counts.sum(axis=0) * essays.is_word

    def coverage(language: str) -> float:
        return counts @ (_frequencies(essays, language, "small") >= COMMON_FREQUENCY) / max(1, counts.sum())

    # Loading every list takes seconds, and most cohorts are plainly English.
    if coverage("en") > 0.75:
        return "en"
    best = max(sorted(wordfreq.available_languages()), key=coverage)
    return best if coverage(best) >= LEAST_COVERAGE else NO_LIST


def zipf_frequencies(essays: Essays, language: str) -> np.ndarray:
    """For each term, log10 of its uses in a billion words: 7 for "the", 3 for a rare word, 0 if unlisted."""
    if language == NO_LIST:
        return np.zeros(len(essays.terms))
    return np.log10(np.maximum(1e9 * essays.once(_frequencies, language, "best"), 1))


def _frequencies(essays: Essays, language: str, size: str) -> np.ndarray:
    import wordfreq

    listed = wordfreq.get_frequency_dict(language, size)
    # The lists keep "don't" whole, where we split it.
    return np.array([listed.get("not" if term == "n't" else term.casefold().lstrip("'"), 0) for term in essays.terms])
