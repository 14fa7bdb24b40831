"""Which essays get a human score in each draw of an experiment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from teachers.base import Precedent
from tgod.engine.cohort import Cohort
from tgod.engine.labels import SAMPLE, Labels
from tgod.experiments.corpus import Prompt
from tgod.files import digest

Design = Literal["anchors", "random", "picked", "folds"]


def draw_seed(seed: int, number: int) -> int:
    return int(digest([seed, number])[:8], 16)


def draw_labels(
    prompt: Prompt,
    cohort: Cohort | None,
    design: Design,
    size: int,
    seed: int,
    number: int,
    precedents: Sequence[Precedent] = (),
) -> Labels:
    """`size` counts essays for each score (anchors), essays in all (random, picked) or folds.

    Only `picked` looks at the cohort, so in the other designs every method sees the same labelled essays.
    """

    def blind(rows: np.ndarray) -> Labels:
        return replace(prompt.reveal(rows), roles=(SAMPLE,) * len(rows))  # as a user would know them to be

    if design == "picked":
        assert cohort is not None
        return blind(cohort.pick(size, draw_seed(seed, number), precedents=precedents))
    if design == "folds":
        order = prompt.shuffled(seed, prompt.name, design, number // size)
        return blind(np.delete(order, slice(number % size, None, size)))
    order, levels = prompt.shuffled(seed, prompt.name, size, number), prompt.gold.levels
    if design == "random":
        return blind(order[:size])
    shuffled: np.ndarray = levels[order]
    by_level: list[np.ndarray] = [order[shuffled == level] for level in np.unique(levels)]
    return prompt.reveal(np.concatenate([rows[:size] for rows in by_level]))


def draw_cohort(prompt: Prompt, labels: Labels, share: float, seed: int, number: int) -> np.ndarray:
    """The rows of the labelled essays and of a share of the others. A smaller share is part of a larger one."""
    order = prompt.shuffled(seed, prompt.name, "cohort", number)
    others = order[~np.isin(order, labels.rows)]
    return np.union1d(labels.rows, others[: round(share * len(others))])
