"""Whether a response is writing on the cohort's topic, in its language."""

import numpy as np

from tgod.text.essays import MIN_ESSAYS_PER_TERM, Essays, hash_strings
from tgod.text.language import NO_LIST, zipf_frequencies
from tgod.text.ngrams import look_up
from tgod.views.base import State
from tgod.views.usage import Usage, count_usage, language_of, zipf_of

# Fewer responses than this do not show what the topic is.
LEAST_COHORT = 20
# In log10 of how much more the cohort uses a word than the language does.
KEYNESS_FROM, KEYNESS_SPAN = 0.6, 1.5
LISTED_ZIPF, EVERYDAY_ZIPF = 3, 3.8
# Below these shares of the cohort, a word may be common only to a few responses that are themselves out of place.
KEY_WORD_SHARE, WIDE_SHARE = 0.01, 0.1
OUTLINED_LETTERS = 6


def fit_topic(essays: Essays, language: str) -> State:
    """It holds only words and pairs that several essays share, and those as hashes."""
    from scipy.stats import median_abs_deviation

    state = count_usage(essays, language, sizes=(1, 2))
    terms = np.argsort(essays.term_hashes)
    terms = terms[np.isin(essays.term_hashes[terms], state["1.hashes"])]
    share = state["1.essays"] / len(essays)
    zipf = np.maximum(zipf_frequencies(essays, language)[terms], 2.5)
    keyness = np.log10(state["1.uses"] / len(essays.tokens)) + 9 - zipf
    weights = (keyness - KEYNESS_FROM).clip(0, KEYNESS_SPAN) * share**0.25 * essays.is_word[terms]
    weights *= share >= KEY_WORD_SHARE
    heaviest = np.argsort(-weights, kind="stable")
    chosen: np.ndarray = terms[heaviest]
    outlines, first = np.unique(essays.once(_outlines)[chosen], return_index=True)
    state |= {
        "widely_used": state["1.hashes"][share >= WIDE_SHARE],
        "weights": weights,
        "outlines": outlines,
        "outline_weights": weights[heaviest[first]],
    }
    fits = _mean_fit(Usage(state, essays, held_out=True))
    state |= {"fit": np.array([np.median(fits), fits.std()])} if fits.std() else {}
    mass, words = _key_word_mass(state, essays), np.log(essays.word_counts.clip(min=1))
    if len(essays) < LEAST_COHORT or np.mean(mass > 0) < 0.5:
        return state | {"line": np.array([0, 0, np.inf])}
    mass, words = np.log(mass[mass > 0]), words[mass > 0]
    # Key words grow more slowly than length does. The bounds keep a cohort of even lengths from giving any slope.
    slope = np.clip(np.cov(words, mass)[0, 1] / (words.var(ddof=1) or 1), 0.5, 0.9)
    residuals = mass - slope * words
    spread = median_abs_deviation(residuals, scale="normal")
    return state | {"line": np.array([slope, np.median(residuals), spread])}


def topicality(state: State, essays: Essays) -> tuple[np.ndarray, float]:
    """Each response's key words, as a share of what is usual for its length; and the spread of the logarithm."""
    slope, intercept, spread = state["line"]
    if np.isinf(spread):
        return np.ones(len(essays)), np.inf
    return _key_word_mass(state, essays) / np.exp(intercept) / essays.word_counts.clip(min=1) ** slope, spread


def misfit(state: State, essays: Essays) -> np.ndarray:
    """How much less than usual all of each response's words suit the cohort, in standard deviations."""
    return (state["fit"][0] - _mean_fit(Usage(state, essays))) / state["fit"][1]


def known_share(state: State, essays: Essays) -> np.ndarray:
    """The share of each response's words that the language or the cohort has in common use."""
    language = language_of(state)
    if language == NO_LIST:
        return np.ones(len(essays))
    known = (zipf_of(state, essays) >= EVERYDAY_ZIPF) | np.isin(essays.term_hashes, state["widely_used"])
    words = essays.term_counts @ essays.is_word
    return np.where(words > 0, essays.term_counts @ (known & essays.is_word) / words.clip(min=1), 1)


def word_order(state: State, essays: Essays) -> np.ndarray:
    """Above zero where neighbouring words go together as they do in the cohort, and below it in random order."""
    usage = Usage(state, essays)
    # A pair that fewer essays use is not on record, so expecting fewer says nothing.
    telling = np.maximum(usage.shared_by[2], usage.by_chance) >= MIN_ESSAYS_PER_TERM
    association = np.log((np.maximum(usage.shared_by[2], 1) + 1) / (usage.by_chance + 1))
    total, count = usage.distinct_total(2, association * telling), usage.distinct_total(2, telling)
    return (total + 8) / (count + 1)


def _mean_fit(usage: Usage) -> np.ndarray:
    return usage.total(usage.topic_fit) / usage.sizes


def _key_word_mass(state: State, essays: Essays) -> np.ndarray:
    """A poor speller is on the topic too, so an unknown word counts as the key word with the same outline."""
    misspelt = zipf_of(state, essays) < LISTED_ZIPF
    by_outline = misspelt * look_up(state["outlines"], state["outline_weights"], essays.once(_outlines))
    exact = look_up(state["1.hashes"], state["weights"], essays.term_hashes)
    return essays.term_counts.sqrt() @ np.maximum(exact, by_outline)


def _outlines(essays: Essays) -> np.ndarray:
    """Long words by their first and last two letters, which misspellings mostly keep."""
    return hash_strings(f"{term[:2]} {term[-2:]}" if len(term) >= OUTLINED_LETTERS else term for term in essays.terms)
