"""Checking the lists and columns that Python callers pass."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tgod.engine.code_names import as_code
from tgod.engine.labels import check_role
from tgod.errors import TgodError
from tgod.limits import check_lengths
from tgod.review.ratings import Rating, timestamp
from tgod.review.responses import Keys, Response
from tgod.scale import Scale
from tgod.tables.formats.base import whole_characters
from tgod.text.task import Task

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


def _as_column(cells: Texts | None, count: int, name: str) -> list[str]:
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


def as_responses(texts: Sequence[str], scores: Sequence[Sequence[float]]) -> list[Response]:
    """They have no ids, so their columns of `scores` tell identical texts apart."""
    keys, rows = Keys(), enumerate(zip(texts, *scores, strict=True))
    return [Response(keys.of("", "", text, map(str, own), ""), f"Essay {row}", "", text) for row, (text, *own) in rows]


def as_ratings(
    keys: Sequence[str],
    trait: str,
    scores: Scores,
    task: Task,
    codes: Texts | None = None,
    roles: Texts | None = None,
    rater: str = "",
) -> list[Rating]:
    """A score counts for more than a code beside it."""
    count, time = len(keys), timestamp()
    given = map(task.score_in, as_scores(scores, count))
    words = map(as_code, _as_column(codes, count, "human codes")), _as_column(roles, count, "roles")
    return [
        Rating(
            response=key,
            trait=trait,
            score=score,
            code=code if score is None else "",
            rater=rater,
            time=time,
            role=check_role(role, f"Essay {row}"),
        )
        for row, (key, score, code, role) in enumerate(zip(keys, given, *words, strict=True))
        if score is not None or code
    ]


def _is_missing(value: Any) -> bool:
    """None, NaN or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, numbers.Real) and math.isnan(value))
