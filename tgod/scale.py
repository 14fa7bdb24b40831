"""The score scale."""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from tgod.cells import NUMBER, number_in, plain_cell, plain_word
from tgod.errors import TgodError

MAX_POINTS = 1001
_TOLERANCE = 1e-6
# Scores show a step over 1 if the odds against all of them lying on it by chance are at least these.
WIDE_STEP_ODDS = 500
MEAN_OF, MEAN_TOLERANCE = (2, 3, 4), 0.011  # numbers of raters, and a distance in steps
_RANGE = re.compile(r"[\s\d.,+eE-]+( to [\s\d.,+eE-]+)( by [\s\d.,+eE-]+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Scale:
    """The scores from minimum to maximum in equal steps, or a list of `names`, lowest first.

    A level is a score's position, from zero. A list has the ranks 1, 2, 3 and so on from its minimum to its maximum.
    If its names are numbers, they are the scores. If they are words, a score is its rank.
    """

    minimum: float
    maximum: float
    step: float = 1
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))  # JSON gives a list
        if not (-math.inf < self.minimum < self.maximum < math.inf and 0 < self.step < math.inf):
            raise TgodError(f"The scale {self} needs a maximum above its minimum and a positive step.")
        steps = (self.maximum - self.minimum) / self.step
        if steps >= MAX_POINTS:
            raise TgodError(f"The scale {str(self)[:60]} has more than {MAX_POINTS} points. Use a larger step.")
        if round(steps) < 1 or abs(steps - round(steps)) > _TOLERANCE:
            raise TgodError(f"The steps of the scale {self} do not end on its maximum.")

    @classmethod
    def parse(cls, text: str) -> Scale:
        if ":" not in text and (separator := ";" if ";" in text else ",") in text:
            return cls.listing(text.split(separator))
        try:
            numbers = [float(part.replace(",", ".")) for part in text.split(":")]
        except ValueError:
            numbers = []
        if len(numbers) not in (2, 3):
            raise TgodError(
                f"{text!r} is not a scale. Write MIN:MAX or MIN:MAX:STEP, as in 1:6 or 1:5:0.5, "
                "or list the levels from the lowest, as in F,D,C,B,A."
            )
        return cls(numbers[0], numbers[1], *numbers[2:3])  # type: ignore[arg-type]

    @classmethod
    def listing(cls, levels: Iterable[object]) -> Scale:
        """From the lowest level to the highest."""
        names = [" ".join(str(level).split()) for level in levels]
        if len(names) < 2 or not all(names) or len(set(map(_spelling, names))) < len(names):
            raise TgodError(f"The scale {','.join(names)[:60]} needs two levels or more, each with a name of its own.")
        if all(map(NUMBER.fullmatch, names)):
            names = list(map(plain_cell, names))
            steps = {round(float(upper) - float(lower), 9) for lower, upper in itertools.pairwise(names)}
            if min(steps) < 0 < max(steps):
                raise TgodError(f"The points of the scale {','.join(names)[:60]} must rise or fall all the way.")
            if len(steps) == 1 and min(steps) > 0:
                return cls(float(names[0]), float(names[-1]), min(steps))
        if odd := [name for name in names if re.search("[,;:]", name)]:
            raise TgodError(f"The level {odd[0]!r} has a comma, colon or semicolon in its name. Leave that out.")
        return cls(1, len(names), 1, names)

    @classmethod
    def spanning(cls, scores: Iterable[float], wide_steps: bool = False) -> Scale:
        """From the lowest score to the highest, in the largest step that holds them all.

        Scores of 1, 3 and 5 do not show that 2 and 4 cannot be given. So a step over 1 needs `wide_steps`, or scores
        that leave no doubt.
        """
        points = {Fraction(score).limit_denominator(1000) for score in set(scores)}
        low, unit = min(points), math.lcm(*(point.denominator for point in points))
        gap = math.gcd(*(int((point - low) * unit) for point in points))
        is_shown = wide_steps or (unit == 1 and gap ** min(len(points) - 1, 10) >= WIDE_STEP_ODDS and len(points) > 2)
        step = Fraction(math.gcd(gap, 0 if is_shown else unit) or unit, unit)
        return cls(float(low), float(max(*points, low + step)), float(step))

    @classmethod
    def infer(cls, scores: Iterable[float], wide_steps: bool = False) -> Scale | None:
        """The scale that the scores span, if they use most of its points."""
        points = set(scores)
        with suppress(TgodError):  # too many points
            if len(points) > 1 and len(points) >= 0.6 * (scale := cls.spanning(points, wide_steps)).n_levels:
                return scale
        return None

    @property
    def n_levels(self) -> int:
        return round((self.maximum - self.minimum) / self.step) + 1

    @functools.cached_property
    def has_words(self) -> bool:
        return not all(map(NUMBER.fullmatch, self.names))

    @property
    def ranks(self) -> list[float]:
        """The levels in equal, rising steps, which is how agreement is measured."""
        return [round(float(self.minimum + level * self.step), 9) for level in range(self.n_levels)]

    @property
    def points(self) -> list[float]:
        """The scores, from the lowest level."""
        return list(map(float, self.names)) if self._is_uneven else self.ranks

    def rank(self, scores: Any) -> Any:
        """Where a score, or an array of them, lies between `minimum` and `maximum`."""
        return _interpolated(scores, self.points, self.ranks) if self._is_uneven else scores

    def score(self, ranks: Any) -> Any:
        """The reverse of `rank`."""
        return _interpolated(ranks, self.ranks, self.points) if self._is_uneven else ranks

    def position(self, score: float) -> float:
        """Its level, before rounding."""
        return (self.rank(score) - self.minimum) / self.step

    def __contains__(self, score: float) -> bool:
        position = self.position(score)
        return -0.5 < position < self.n_levels - 0.5 and abs(position - round(position)) <= _TOLERANCE

    def is_mean(self, score: float) -> bool:
        """Between two levels, where a few raters' mean could lie. Between whole numbers, any fraction could be one."""
        if score in self or not 0 < (position := self.position(score)) < self.n_levels - 1:
            return False
        nearest = (round(position * count) / count for count in MEAN_OF)
        return (self.step == 1 and not self._is_uneven) or any(
            own % 1 and abs(own - position) < MEAN_TOLERANCE for own in nearest
        )

    def level(self, score: float) -> int:
        if score not in self:
            raise TgodError(f"The score {score:g} is not on the scale {self}.")
        return round(self.position(score))

    def name(self, score: float) -> str:
        """As people write it. The mean of B and C is C/B."""
        if not (self.has_words and self.minimum <= score <= self.maximum):
            return f"{score:.10g}"
        return "/".join(self.names[math.floor(score) - 1 : math.ceil(score)])

    def read(self, cell: str) -> float | None:
        """The reverse of `name`, with NaN and None as for `number_in`."""
        if not self.has_words:
            return number_in(cell)
        if (rank := self._ranks_by_name.get(_spelling(cell))) is not None:
            return rank
        return math.nan if (number := number_in(cell)) is not None and math.isnan(number) else None

    @functools.cached_property
    def _ranks_by_name(self) -> dict[str, float]:
        ranks: dict[str, float] = {_spelling(name): float(rank) for rank, name in enumerate(self.names, 1)}
        pairs = (own for pair in itertools.pairwise(ranks) for own in (pair, pair[::-1]))
        return {f"{one}/{other}": (ranks[one] + ranks[other]) / 2 for one, other in pairs} | ranks

    @property
    def _is_uneven(self) -> bool:
        return bool(self.names) and not self.has_words

    def __str__(self) -> str:
        if self.names:
            return ",".join(self.names)
        return f"{self.minimum:.10g}:{self.maximum:.10g}" + ("" if self.step == 1 else f":{self.step:.10g}")


def score_name(score: float, scale: Scale | None) -> str:
    return scale.name(score) if scale else f"{score:.10g}"


def format_scale(scale: Scale | None) -> str:
    """For a cell: Excel would turn "1:6" into a time of day, and "2,1" into a number."""
    return str(scale or "").replace(":", " to ", 1).replace(":", " by ").replace(",", ", ")


@functools.lru_cache(64)
def parse_scale(cell: str) -> Scale | None:
    if _RANGE.fullmatch(cell):
        cell = cell.lower().replace(" to ", ":").replace(" by ", ":")
    return Scale.parse(cell) if cell.strip() else None


def _spelling(name: str) -> str:
    return plain_cell(plain_word(name)).replace(" ", "")


def _interpolated(values: Any, points: list[float], images: list[float]) -> Any:
    """Past the ends it goes on in a straight line, so that a score off the scale stays off it."""
    import numpy as np

    known, mapped = np.array(sorted(zip(points, images, strict=True))).T
    upper = np.searchsorted(known, values).clip(1, len(known) - 1)
    found = mapped[upper] + (values - known[upper]) * (np.diff(mapped) / np.diff(known))[upper - 1]
    return found if np.ndim(found) else float(found)
