"""What the writers of one prompt were asked, and how their responses are scored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tgod.scale import Scale

ZeroMeans = Literal["score", "unscored"]


@dataclass(frozen=True)
class Task:
    scales: Mapping[str, Scale | None] = field(default_factory=dict)  # by trait, which is "" for a single score
    passage: str | None = ""  # the task and its reading; None if there was one, and it is no longer at hand
    distribution: Sequence[float] | None = None  # last year's count or share of each score
    zero_means: ZeroMeans | None = None  # None asks, where zeros look like placeholders
    key: str | None = ""  # a point or a reference answer on each line; None as for the passage
    rubric: str = ""  # in words, for a judge
    signals: list[str] = field(default_factory=list)  # the names of each response's outside scores

    def score_in(self, cell: float) -> float | None:
        """The score in a cell of a gradebook, which is NaN if it is blank."""
        return None if math.isnan(cell) or (cell == 0 and self.zero_means == "unscored") else cell
