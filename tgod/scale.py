"""The score scale: its points, and when the human scores are enough to show it."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from tgod.errors import TgodError

MAX_POINTS = 1001
# With this many scores, even a blind sample is likely to hold the ends that the cohort uses.
LABELS_THAT_SHOW_THE_SCALE = 200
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
    def infer(cls, scores: Iterable[float], whole_cohort: bool = False) -> "Scale | None":
        """The scale, if the scores look like anchor papers or are many or the whole cohort's; otherwise None."""
        counts = Counter(Fraction(score).limit_denominator(1000) for score in scores)
        low, high = min(counts), max(counts)
        if low == high:
            return None
        denominator = math.lcm(*(score.denominator for score in counts))
        gaps = [int((score - low) * denominator) for score in counts]
        many = whole_cohort or counts.total() >= LABELS_THAT_SHOW_THE_SCALE
        # Anchors at 1, 3 and 5 do not show that 2 and 4 cannot be given; hundreds of scores do.
        step = Fraction(math.gcd(*gaps) if many else math.gcd(*gaps, denominator), denominator)
        coverage = len(counts) / ((high - low) / step + 1)
        if coverage >= 0.6 and (many or _evenly_chosen(counts)):
            return cls(float(low), float(high), float(step))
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


def _evenly_chosen(counts: Counter[Fraction]) -> bool:
    """Anchors come in equal numbers for each score, but for a few rare ones. A blind sample piles up."""
    if len(counts) == 2 and min(counts) > 1:
        return False  # far more often the middle of a rubric than the whole of one
    fullest = max(counts.values())
    return sum(count == fullest for count in counts.values()) >= 0.8 * len(counts)
