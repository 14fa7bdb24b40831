"""Finding prompts that were pooled. Their different scales alone would make a random engine agree with humans."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import regex

from tgod.cells import plain_name

LEAST_IN_PROMPT, MOST_PROMPTS = 5, 2000
# A prompt has its own scale if it never reaches scores that this share of the others get, and chance is no excuse.
BEYOND_ITS_RANGE, BY_CHANCE = 0.1, 1e-4
_NAMES_PROMPTS = regex.compile(r"(prompt|question|item|task|topic|set|form|assignment)( ?(id|name|number|no))?$")


def column_of_prompts(columns: Mapping[str, Sequence[str]], human: np.ndarray) -> str:
    """The name of one that splits these scores into groups with ranges of their own, or ""."""
    for name, cells in columns.items():
        values, groups = np.unique(np.array([plain_name(cell) for cell in cells], object), return_inverse=True)
        if len(values) > MOST_PROMPTS:
            continue
        parts = [(g, human[groups == g]) for g in np.flatnonzero(np.bincount(groups) >= LEAST_IN_PROMPT) if values[g]]
        parts = [(g, own) for g, own in parts if np.ptp(own)]
        if len(parts) < 2 or not (_NAMES_PROMPTS.search(plain_name(name)) or _could_be_prompts(values, parts)):
            continue
        for group, own in parts:
            others = human[groups != group]
            beyond = np.mean((others < own.min()) | (others > own.max()))
            if beyond >= BEYOND_ITS_RANGE and (1 - beyond) ** len(own) < BY_CHANCE / len(parts):
                return name
    return ""


def _could_be_prompts(values: np.ndarray, parts: list[tuple[np.intp, np.ndarray]]) -> bool:
    """Another rater's or trait's scores split the rows too, into ranges that rise with them and overlap."""
    try:
        numbers = [float(values[group].replace(",", ".")) for group, _ in parts]
    except ValueError:
        return True
    ranked = [own for _, (_, own) in sorted(zip(numbers, parts, strict=True), key=lambda pair: pair[0])]
    overlap = any(lower.max() >= higher.min() for lower, higher in itertools.pairwise(ranked))
    rising = np.corrcoef(np.repeat(sorted(numbers), list(map(len, ranked))), np.concatenate(ranked))[0, 1] > 0.5
    return len(parts) < 3 or not (overlap and rising)
