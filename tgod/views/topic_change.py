"""Finding an essay whose opening or ending is on another topic, as when it is padded with borrowed text."""

import numpy as np

from tgod.views.base import State
from tgod.views.usage import Usage

# An essay is cut into equal parts, and each side of a change holds a quarter of them or more.
PARTS = 20
CUTS = np.arange(PARTS // 4, PARTS - PARTS // 4 + 1)
# A word's weight is a half at this Zipf frequency.
HALF_WEIGHT_ZIPF = 6
# Short essays repeat few words, so this weight of pairs is added to both what is expected and what is found.
PRIOR_PAIRS = 3
# For one side's misfit to the cohort, the other side's, and the lack of words in common. Set on development prompts.
WEIGHTS = np.array([2.3, -0.7, 1.3])
# The limit is in gaps between the cohort's median and its 90th percentile, for essays of this many tokens. Padding
# stands out more in longer ones, so there the limit can be higher, and spare more honest essays.
LIMIT, TOKENS, GROWTH, RAMP = 1.55, 130, 0.36, 0.2
# A small cohort's gap is partly chance, so this many essays with the usual gap are added. A mix of topics
# widens the gap, and must not hide padding.
USUAL_GAP, LARGEST_GAP, PRIOR_ESSAYS = 3.3, 3.45, 50
# A language model still reads the foreign side, so some standard deviations of each signal are also taken away. That
# is the first number for short essays, and grows with length to the second, as false alarms get rarer.
DEDUCTIONS = (0.25, 1.7)


def fit_topic_change(usage: Usage) -> State:
    evidence = _evidence(usage, mean := usage.topic_fit.mean())
    weights = WEIGHTS / evidence.std(axis=(0, 1)).clip(min=0.05)
    median, high = np.quantile((evidence * weights).sum(axis=2).max(axis=1), [0.5, 0.9])
    gap = min(LARGEST_GAP, np.average([high - median, USUAL_GAP], weights=[len(evidence), PRIOR_ESSAYS]))
    length = max(1, np.median(usage.sizes) / TOKENS)
    limit, deduction = median + gap * LIMIT * length**GROWTH, np.interp(length, [1.2, 3.3], DEDUCTIONS)
    return {"change": np.array([mean, limit, RAMP * gap, deduction, *weights])}


def topic_change(state: State, usage: Usage) -> tuple[np.ndarray, np.ndarray]:
    """Each token's credit from 0 to 1, and each essay's deduction."""
    mean, limit, ramp, deduction, *weights = state["change"]
    scores = (_evidence(usage, mean) * weights).sum(axis=2)
    at_start, cut = np.divmod(scores.argmax(axis=1)[usage.essays.owners], len(CUTS))
    changes = ((scores.max(axis=1) - limit) / ramp).clip(0, 1)
    return 1 - ((_parts(usage) < CUTS[cut]) == at_start) * changes[usage.essays.owners], deduction * changes


def _evidence(usage: Usage, mean_fit: float) -> np.ndarray:
    """(essays, 2 * cuts, 3): that the ending is foreign from each cut on, and then that the opening is."""
    cells = usage.essays.owners.astype(np.int64) * PARTS + _parts(usage)

    def sides(values: np.ndarray) -> np.ndarray:
        running = np.bincount(cells, values, len(usage.sizes) * PARTS).reshape(-1, PARTS).cumsum(axis=1)
        return np.stack([running[:, -1:] - running[:, CUTS - 1], running[:, CUTS - 1]])

    sizes = sides(np.ones(len(cells)))
    misfit = sides(mean_fit - usage.topic_fit) / sizes.clip(min=1) ** 0.75

    # An essay on one topic repeats its words across any cut. This needs no cohort, so it works where topics vary.
    earlier, later = _other_uses(usage)
    weights = usage.is_word * (usage.zipf > 2) / (1 + 10 ** (usage.zipf - HALF_WEIGHT_ZIPF))
    pair = weights**2 / (earlier + later + 1)
    chance = 2 * sizes.prod(axis=0) / (usage.sizes * (usage.sizes - 1.0)).clip(min=1)[:, None]
    expected, across = usage.total(pair * later)[:, None] * chance, sides(pair * (later - earlier))[1]
    shortfall = np.log((expected + PRIOR_PAIRS) / (across + PRIOR_PAIRS))
    return np.stack([np.hstack(own) for own in (misfit, misfit[::-1], [shortfall, shortfall])], axis=2)


def _parts(usage: Usage) -> np.ndarray:
    owners = usage.essays.owners
    return (np.arange(len(owners)) - usage.essays.starts[owners]) * PARTS // usage.sizes[owners]


def _other_uses(usage: Usage) -> tuple[np.ndarray, np.ndarray]:
    """How often its essay uses each token before this place, and after it."""
    words = usage.essays.owners.astype(np.int64) * len(usage.essays.terms) + usage.essays.tokens
    order = np.argsort(words, kind="stable")
    starts = np.flatnonzero(np.diff(words[order], prepend=-1))
    counts = np.diff(starts, append=len(words))
    earlier, later = np.empty((2, len(words)))
    earlier[order] = np.arange(len(words)) - np.repeat(starts, counts)
    later[order] = np.repeat(counts - 1, counts) - earlier[order]
    return earlier, later
