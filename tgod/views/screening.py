"""Text that only looks like more writing earns nothing: repeats, foreign passages, stray rare words and jumble."""

from dataclasses import dataclass

import numpy as np

from tgod.text.essays import Essays
from tgod.text.ngrams import Ngrams
from tgod.views.base import State
from tgod.views.topic_change import fit_topic_change, topic_change
from tgod.views.usage import Usage

REPEATED_RUN = 6
# The Zipf frequency below which a word counts only if the cohort also found a use for it.
UNEARNED = 3.7
# Oddness begins to count past this share of the cohort, and grows gradually from there.
USUAL = 0.985
# A change of topic finds most padding, so a foreign passage elsewhere has to be this many ramps odder still.
PASSAGE_RAMPS = 1.5
PASSAGE_MARGIN = 0.25
SHOWY_LETTERS = 8
# For a repeated, foreign, stuffed or jumbled essay, in standard deviations of each signal. The first three are
# small because such text earns no credit anyway: they only keep chance from lifting the essay.
DEDUCTIONS = np.array([0.4, 0.4, 0.15, 1.0])


@dataclass(frozen=True)
class Screened:
    credit: np.ndarray  # (tokens,) from 0 to 1
    deduction: np.ndarray  # (essays,)
    for_rare_words: np.ndarray | float = 0  # the part of it


def fit_screening(usage: Usage) -> State:
    """`usage` is the cohort's, held out: essays look more usual to statistics that include them."""
    state = {"topic_fit": np.array([usage.topic_fit.mean(), usage.topic_fit.std()])}
    typical, limit = np.quantile(_oddness(state, usage)[0], [0.5, USUAL], axis=0)
    # Words in random order have a jumble above zero, and real writing hardly ever has.
    limits, ramps = np.maximum(limit, 0), np.maximum((limit - typical) / 3, 0.05)
    limits[0] += PASSAGE_RAMPS * ramps[0]
    return state | {"limits": limits, "ramps": ramps} | fit_topic_change(usage)


def screen(state: State, usage: Usage) -> Screened:
    oddness, in_passage = _oddness(state, usage)
    foreign, jumbled, stuffed = ((oddness - state["limits"]) / state["ramps"]).clip(0, 1).T
    repeated = repeated_tokens(usage.essays)
    mostly_repeated = (10 * (usage.total(repeated) / usage.sizes - 0.35)).clip(0, 1)
    credit = ~(repeated | _stray(usage)) * (1 - in_passage * foreign[usage.essays.owners])
    deduction = np.column_stack([mostly_repeated, foreign, stuffed, jumbled]) @ DEDUCTIONS
    if "change" in state:  # a model of format 2 has none
        left, taken = topic_change(state, usage)
        credit, deduction = np.minimum(credit, left), np.maximum(deduction, taken)
    return Screened(credit, deduction, stuffed * DEDUCTIONS[2])


def _oddness(state: State, usage: Usage) -> tuple[np.ndarray, np.ndarray]:
    """How foreign, jumbled and stuffed each essay is (essays, 3), and which tokens are in its most foreign passage."""
    foreign, in_passage = _least_fitting_passages(state, usage)
    jumbled = -usage.distinct_total(2, usage.association) / (usage.distinct_total(2, 1) + 5)
    showy = _stray(usage) & (usage.zipf > 0) & (usage.letters >= SHOWY_LETTERS)
    return np.column_stack([foreign, jumbled, usage.distinct_total(1, showy) / np.sqrt(usage.sizes + 20)]), in_passage


def _stray(usage: Usage) -> np.ndarray:
    return usage.is_word & (usage.zipf < UNEARNED) & (usage.shared_by[1] == 0) & usage.has_word_list


def repeated_tokens(essays: Essays, run: int = REPEATED_RUN) -> np.ndarray:
    """True inside a passage that the essay has already said."""
    runs = Ngrams.of(essays, run)
    repeated = np.zeros(len(essays.tokens), bool)
    repeated[runs.starts[~runs.is_first, None] + np.arange(run)] = True
    return repeated


def _least_fitting_passages(state: State, usage: Usage) -> tuple[np.ndarray, np.ndarray]:
    """How badly each essay's worst passage fits the topic, and which tokens are in that passage.

    The bar lies between the cohort's fit and the essay's own, since a story can be original throughout.
    """
    mean, sd = state["topic_fit"]
    bars = (mean + usage.total(usage.topic_fit) / usage.sizes) / 2 - PASSAGE_MARGIN * sd
    misfit, in_passage = np.zeros(len(bars)), np.zeros(len(usage.topic_fit), bool)
    for essay, (start, size) in enumerate(zip(usage.essays.starts, usage.sizes, strict=True)):
        running = np.append(0, (bars[essay] - usage.topic_fit[start : start + size]).cumsum())
        end = (running - np.minimum.accumulate(running)).argmax()
        begin = running[: end + 1].argmin()
        misfit[essay], in_passage[start + begin : start + end] = running[end] - running[begin], True
    return misfit / np.sqrt(usage.sizes + 20), in_passage
