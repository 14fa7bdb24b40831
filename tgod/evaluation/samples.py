"""The scores that a verdict rests on, for one prompt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tgod.errors import TgodError
from tgod.scale import MAX_POINTS, Scale

ALL_ROWS, AUDIT_ROWS = "all", "audit"
ROUTED_ROWS, NOT_AUDITED, UNRATED = "routed to a rater", "not in the audit sample", "no human score"
NO_ENGINE_SCORE, COPIED = "no engine score", "the human scores look like a copy of the engine's"
CODED_BY_RATER = "a rater's code"
LEAST_FOR_OUTLIERS = 10
STEPS: tuple[float, ...] = (1, 0.5, 0.25)


@dataclass(frozen=True)
class Sample:
    """All the responses to one prompt. Scores are given as their ranks, and are NaN where there is none."""

    name: str
    scale: Scale
    ratings: np.ndarray  # (N, raters); the first is the human score
    machine: np.ndarray
    excluded: Mapping[str, np.ndarray] = field(default_factory=dict)  # by reason; the first that fits is counted
    groups: dict[str, np.ndarray] = field(default_factory=dict)
    texts: list[str] | None = None
    basis: str = ALL_ROWS
    scale_is_inferred: bool = False
    pooled_by: str = ""  # a column that seems to split it into prompts
    # Only tgod's own output has these.
    confidence: np.ndarray | None = None
    covered: np.ndarray | None = None  # whether the interval holds the human score
    codes: np.ndarray | None = None
    review: np.ndarray | None = None

    @property
    def human(self) -> np.ndarray:
        return self.ratings[:, 0]

    @property
    def used(self) -> np.ndarray:
        return self._reasons == ""

    @property
    def left_out(self) -> dict[str, int]:
        return {reason: count for reason in self._excluded if (count := int(np.sum(self._reasons == reason)))}

    @property
    def _excluded(self) -> dict[str, np.ndarray]:
        return {**self.excluded, NO_ENGINE_SCORE: np.isnan(self.machine), UNRATED: np.isnan(self.human)}

    @cached_property
    def _reasons(self) -> np.ndarray:
        return np.select(list(self._excluded.values()), list(self._excluded), "")


def evaluation_scale(ratings: np.ndarray, machine: np.ndarray) -> Scale:
    """Wide enough for both sides, so that no score is clipped, in the steps that the humans use."""
    given = np.unique(ratings[~np.isnan(ratings)])
    if not len(given):
        raise TgodError("There are no human scores to compare with.")
    if len(ratings) >= LEAST_FOR_OUTLIERS and len(given) > 2 and given[-1] - given[-2] > 2 * (given[-2] - given[0]):
        raise TgodError(
            f"The human score {given[-1]:g} is far above all the others. Remove any row of totals or code for a "
            "missing score, or give the scale.",
            "scale",
        )
    # Fractions that no rubric has are the means of several raters.
    step = next((step for step in STEPS if np.allclose(given / step, np.rint(given / step))), None)
    if step is None and np.ptp(given) <= 1:
        raise TgodError("The human scores do not show their scale. Give it.", "scale")
    if step == 1 and (wide := int(np.gcd.reduce(np.rint(given).astype(int)))) > 1:
        step = Scale.spanning(given).step if np.ptp(given) < MAX_POINTS else wide
    step = step or 1
    steps = np.rint(np.append(given, machine[~np.isnan(machine)]) / step)
    return Scale(float(steps.min() * step), float(max(steps.max(), steps.min() + 1) * step), step)
