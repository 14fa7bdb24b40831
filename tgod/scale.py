"""The score scale."""

import functools
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from tgod.errors import TgodError

MAX_POINTS = 1001
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Scale:
    """The scores from minimum to maximum in equal steps. A level is a score's position, from zero."""

    minimum: float
    maximum: float
    step: float = 1

    def __post_init__(self) -> None:
        if not (-math.inf < self.minimum < self.maximum < math.inf and 0 < self.step < math.inf):
            raise TgodError(f"The scale {self} needs a maximum above its minimum and a positive step.")
        steps = (self.maximum - self.minimum) / self.step
        if steps >= MAX_POINTS:
            raise TgodError(f"The scale {self} has more than {MAX_POINTS} points. Use a larger step.")
        if round(steps) < 1 or abs(steps - round(steps)) > _TOLERANCE:
            raise TgodError(f"The steps of the scale {self} do not end on its maximum.")

    @classmethod
    def parse(cls, text: str) -> "Scale":
        try:
            numbers = [float(part.replace(",", ".")) for part in text.split(":")]
        except ValueError:
            numbers = []
        if len(numbers) not in (2, 3):
            raise TgodError(f"{text!r} is not a scale. Write MIN:MAX or MIN:MAX:STEP, as in 1:6 or 1:5:0.5.")
        return cls(*numbers)

    @classmethod
    def spanning(cls, scores: Iterable[float], wide_steps: bool = False) -> "Scale":
        """From the lowest score to the highest, in the largest step that holds them all.

        Scores of 1, 3 and 5 do not show that 2 and 4 cannot be given, so steps over 1 need `wide_steps`.
        """
        points = {Fraction(score).limit_denominator(1000) for score in set(scores)}
        low, unit = min(points), math.lcm(*(point.denominator for point in points))
        gap = math.gcd(*(int((point - low) * unit) for point in points), 0 if wide_steps else unit)
        step = Fraction(gap or unit, unit)
        return cls(float(low), float(max(*points, low + step)), float(step))

    @classmethod
    def infer(cls, scores: Iterable[float], wide_steps: bool = False) -> "Scale | None":
        """The scale that the scores span, if they use most of its points."""
        points = set(scores)
        with suppress(TgodError):  # too many points
            if len(points) > 1 and len(points) >= 0.6 * (scale := cls.spanning(points, wide_steps)).n_levels:
                return scale
        return None

    @property
    def n_levels(self) -> int:
        return round((self.maximum - self.minimum) / self.step) + 1

    def __contains__(self, score: float) -> bool:
        position = (score - self.minimum) / self.step
        return -0.5 < position < self.n_levels - 0.5 and abs(position - round(position)) <= _TOLERANCE

    def level(self, score: float) -> int:
        if score not in self:
            raise TgodError(f"The score {score:g} is not on the scale {self}.")
        return round((score - self.minimum) / self.step)

    @property
    def points(self) -> list[float]:
        return [round(float(self.minimum + level * self.step), 9) for level in range(self.n_levels)]

    def __str__(self) -> str:
        return f"{self.minimum:.10g}:{self.maximum:.10g}" + ("" if self.step == 1 else f":{self.step:.10g}")


def format_scale(scale: Scale | None) -> str:
    """For a cell: Excel would turn "1:6" into a time of day."""
    return str(scale or "").replace(":", " to ", 1).replace(":", " by ")


@functools.lru_cache(64)
def parse_scale(cell: str) -> Scale | None:
    return Scale.parse(cell.lower().replace(" to ", ":").replace(" by ", ":")) if cell.strip() else None
