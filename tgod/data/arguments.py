"""Checking the lists and columns that Python callers pass."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tgod.data.formats.base import whole_characters
from tgod.errors import TgodError
from tgod.limits import check_lengths
from tgod.scale import Scale

Texts = Iterable[str | None]
Scores = Iterable[float | None]
ScaleLike = Scale | str | Sequence[float] | None


def as_scale(scale: ScaleLike) -> Scale | None:
    if scale is None or isinstance(scale, Scale):
        return scale
    return Scale.parse(scale if isinstance(scale, str) else ":".join(map(str, scale)))


def as_texts(texts: Texts) -> list[str]:
    # Each of these can be iterated, but gives characters or column names.
    if isinstance(texts, str | Mapping) or getattr(texts, "ndim", 1) != 1:
        raise TgodError("Give the texts as a list or a single column, with one string for each essay.")
    essays = []
    for row, text in enumerate(texts):
        if not isinstance(text, str) and not _is_missing(text):
            raise TgodError(f"Essay {row} is of type {type(text).__name__}, not a string.")
        essays.append(text if isinstance(text, str) else "")
    check_lengths(essays, lambda row: f"Essay {row}")
    return list(map(whole_characters, essays))


def as_column(cells: Texts | None, count: int, name: str) -> list[str]:
    column = [""] * count if cells is None else as_texts(cells)
    if len(column) != count:
        raise TgodError(f"There are {count} texts but {len(column)} {name}. Use None where there is none.")
    return column


def as_scores(scores: Scores | None, count: int) -> list[float]:
    given = []
    for row, score in enumerate([None] * count if scores is None else scores):
        if not _is_missing(score) and not (isinstance(score, numbers.Real) and math.isfinite(score)):
            raise TgodError(f"Essay {row}: the score {score!r} is not a number. Use None where there is none.")
        given.append(math.nan if score is None or _is_missing(score) else float(score))
    if len(given) != count:
        raise TgodError(f"There are {count} texts but {len(given)} scores. Use None for unscored essays.")
    return given


def _is_missing(value: Any) -> bool:
    """None, NaN or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, numbers.Real) and math.isnan(value))
