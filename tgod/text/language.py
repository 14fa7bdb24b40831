"""How common each word is in the language at large."""

import functools
import gzip
from pathlib import Path

import numpy as np

from tgod.cache import Cache
from tgod.cells import LONGEST_WORD
from tgod.errors import TgodError
from tgod.source_code import modules_digest
from tgod.text.essays import Essays

NO_LIST = "none"
# The share of a cohort's words that its language's commonest ones cover, even in learners' writing.
LEAST_COVERAGE = 0.5
COMMON_FREQUENCY = 1e-5
TELLING_TERMS = 1000  # the commonest ones are enough to choose among languages


def check_language(language: str) -> None:
    import wordfreq

    if language not in ("auto", NO_LIST, *(codes := sorted(wordfreq.available_languages()))):
        raise TgodError(f"There is no word list for {language!r}. Use auto, {NO_LIST} or one of: {', '.join(codes)}.")


def settled_language(language: str, essays: Essays, cache: Cache) -> str:
    """The one that was stated, or else the cohort's."""
    check_language(language)
    if language != "auto":
        return language
    key = ["language", modules_digest([__name__]), essays.digest]
    return (
        cache.whole(key, lambda: np.frombuffer(detect_language(essays.sample()).encode(), np.uint8)).tobytes().decode()
    )


def detect_language(essays: Essays) -> str:
    """The language whose common words cover most of the cohort, or NO_LIST."""
    import wordfreq

    counts = essays.term_counts.sum(axis=0) * essays.is_word

    def coverage(language: str, most: int | None = None) -> float:
        rows = np.argsort(-counts, kind="stable")[:most]
        found = _listed([essays.terms[row] for row in rows], language, "small")
        return counts[rows] @ (found >= COMMON_FREQUENCY) / max(1, counts.sum())

    # Loading every list takes seconds, and most cohorts are plainly English.
    if coverage("en") > 0.75:
        return "en"
    best = max(sorted(wordfreq.available_languages()), key=lambda language: coverage(language, TELLING_TERMS))
    return best if coverage(best) >= LEAST_COVERAGE else NO_LIST


def zipf_frequencies(essays: Essays, language: str, as_written: bool = False) -> np.ndarray:
    """For each term, log10 of its uses in a billion words: 7 for "the", 3 for a rare word, 0 if unlisted.

    A model of format 2 was fitted to lookups of the words `as_written`.
    """
    if language == NO_LIST:
        return np.zeros(len(essays.terms))
    return np.log10(np.maximum(1e9 * essays.once(_frequencies, language, as_written), 1))


def _frequencies(essays: Essays, language: str, as_written: bool) -> np.ndarray:
    return _listed(essays.terms, language, "best", as_written)


def _listed(terms: list[str], language: str, size: str, as_written: bool = False) -> np.ndarray:
    import wordfreq
    from wordfreq.preprocess import preprocess_text

    listed = wordfreq.get_frequency_dict(language, size)
    # The lists keep "don't" whole, where we split it.
    terms = ["not" if term == "n't" else term.casefold().lstrip("'") for term in terms]
    if as_written or language == "en" or not terms:
        return np.array([listed.get(term, 0) for term in terms])
    joined = preprocess_text("\n".join(terms), language)  # type: ignore[arg-type]
    if language == "zh":
        joined = joined.translate(_simplified())
    if language == "tr":  # our terms are in lower case, which has made each dotted capital two characters
        joined = joined.replace("i\N{COMBINING DOT ABOVE}", "i")
    if language not in ("tr", "ko"):
        return np.array([listed.get(term, 0) for term in joined.split("\n")])
    return np.array([next(filter(None, map(listed.get, _spellings(term, language))), 0) for term in joined.split("\n")])


def _spellings(term: str, language: str) -> list[str]:
    """Those under which the list may have it, the likeliest first."""
    if language == "tr":  # a capital I was dotless
        return [term, *(term.replace("i", "\N{LATIN SMALL LETTER DOTLESS I}", count) for count in (1, -1))]
    if language == "ko" and not term.isascii():  # the list has stems without their endings
        return [term[:end] for end in range(min(len(term), LONGEST_WORD), (len(term) - 1) // 3, -1)]
    return [term]


@functools.cache
def _simplified() -> dict[int, str]:
    """wordfreq's own table. The module that loads it needs a word splitter, which we do not."""
    import msgpack
    from wordfreq.util import data_path

    return msgpack.loads(
        gzip.decompress(Path(data_path("_chinese_mapping.msgpack.gz")).read_bytes()), strict_map_key=False
    )
