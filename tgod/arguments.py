"""Checking the lists and columns that Python callers pass."""

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tgod.cells import NUMBER
from tgod.engine.code_names import as_code
from tgod.engine.labels import check_role
from tgod.errors import TgodError
from tgod.limits import check_lengths
from tgod.review.policy import RoutingPolicy
from tgod.review.project import Project
from tgod.review.ratings import Rating, timestamp
from tgod.review.responses import Keys, Response
from tgod.scale import Scale
from tgod.tables.formats.base import whole_characters
from tgod.text.markup import visible_text
from tgod.text.task import Task

Texts = Iterable[str | None]
Scores = Iterable[float | str | None]
Signals = Mapping[str, Scores] | Scores | None
Scored = Sequence[Any] | None  # texts, their scores, and any prompts
ScaleLike = Scale | str | Sequence[float] | Sequence[str] | None


def as_scale(scale: ScaleLike) -> Scale | None:
    if scale is None or isinstance(scale, Scale):
        return scale
    if not isinstance(scale, str) and (
        len(scale) > 3 or any(isinstance(own, str) and not NUMBER.fullmatch(own) for own in scale)
    ):
        return Scale.listing(scale)
    return Scale.parse(scale if isinstance(scale, str) else ":".join(map(str, scale)))


def as_texts(texts: Texts) -> list[str]:
    texts = _only_column(texts)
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


def _only_column(cells: Any) -> Any:
    """Of a frame or an array that has just one."""
    if getattr(cells, "ndim", 1) == 2 and cells.shape[1] == 1:
        return np.asarray(cells, object)[:, 0]
    return cells


def as_essays(texts: Texts) -> list[str]:
    return list(map(visible_text, as_texts(texts)))


def _as_column(cells: Texts | None, count: int, name: str) -> list[str]:
    column = [""] * count if cells is None else as_texts(cells)
    if len(column) != count:
        raise TgodError(f"There are {count} texts but {len(column)} {name}. Use None where there is none.")
    return column


def as_scores(scores: Scores | None, count: int, scales: Iterable[Scale | None] = ()) -> list[float]:
    """`scales` are by row, or one for all. On a scale of words, the scores are those words."""
    given, each = [], itertools.cycle(list(scales) or [None])
    for row, (score, scale) in enumerate(
        zip([None] * count if scores is None else _only_column(scores), each, strict=False)
    ):
        if scale and scale.has_words and not _is_missing(score):
            if (rank := scale.read(str(score))) is None:
                raise TgodError(f"Essay {row}: the score {score!r} is not on the scale {scale}.")
            score = rank
        if not _is_missing(score) and not (isinstance(score, numbers.Real) and math.isfinite(score)):
            raise TgodError(f"Essay {row}: the score {score!r} is not a number. Use None where there is none.")
        given.append(math.nan if score is None or _is_missing(score) else float(score))
    if len(given) != count:
        raise TgodError(f"There are {count} texts but {len(given)} scores. Use None for unscored essays.")
    return given


def as_signals(signals: Signals, count: int, names: Sequence[str] | None = None) -> dict[str, list[float]]:
    """By name, or a single list. With the `names` that a model knows, one that is left out is blank."""
    columns: Any = {} if signals is None else signals
    if not hasattr(columns, "items") or getattr(columns, "ndim", 2) == 1:
        columns = {names[0] if names else "signal": columns}
    given = {str(name): as_scores(own, count) for name, own in columns.items()}
    if names is not None and (unknown := [name for name in given if name not in names]):
        raise TgodError(f"The model was fitted without a signal named {unknown[0]!r}. It has {list(names)}.")
    return given if names is None else {name: given.get(name, [math.nan] * count) for name in names}


def as_responses(
    texts: Sequence[str],
    scores: Sequence[Sequence[float]],
    signals: Mapping[str, Sequence[float]] | None = None,
    prompts: Sequence[str] = (),
) -> list[Response]:
    """They have no ids, so their columns of `scores` tell identical texts apart."""
    keys, responses = Keys(), []
    for row, (text, prompt, *own) in enumerate(zip(texts, prompts or [""] * len(texts), *scores, strict=True)):
        outside = tuple(column[row] for column in (signals or {}).values())
        key = keys.of(prompt, "", text, map(str, own), "")
        responses.append(Response(key, f"Essay {row}", prompt, visible_text(text), outside))
    return responses


def as_project(
    texts: Texts,
    scores: Mapping[str, Scores | None],
    task_of: Callable[[str], Task],
    review: Mapping[str, Any],
    *,
    roles: Texts | None = None,
    human_codes: Texts | None = None,
    signals: Signals = None,
    prompts: Iterable[object] | None = None,
) -> Project:
    """`scores` are by trait, and `task_of` takes a prompt's name."""
    if not (essays := as_texts(texts)):
        raise TgodError("There are no texts.")
    names = _as_column(
        None if prompts is None else ["" if _is_missing(p) else str(p) for p in prompts], len(essays), "prompts"
    )
    if prompts is not None and not all(names):
        raise TgodError(f"Essay {names.index('')} has no prompt. Name it.")
    outside = as_signals(signals, len(essays))
    tasks = {name: replace(task_of(name), signals=list(outside)) for name in dict.fromkeys(names)}
    given = {t: as_scores(own, len(essays), (tasks[name].scales[t] for name in names)) for t, own in scores.items()}
    project = Project(as_responses(essays, list(given.values()), outside, names), tasks, RoutingPolicy.of(review))
    codes, stated = (None if column is None else as_texts(column) for column in (human_codes, roles))
    for trait, column in given.items():
        project.rate(
            as_ratings(list(project.responses), trait, column, tasks[names[0]], codes, stated), may_be_means=True
        )
    return project


def as_scored(scored: Scored, traits: Mapping[str, Scale | None], name: str) -> Project | None:
    """`traits` have the current scales. A list of levels holds for these scores too."""
    if scored is None:
        return None
    if not isinstance(scored, Sequence) or len(scored) not in (2, 3) or isinstance(scored[0], str):
        raise TgodError(f"Give the {name} as (texts, scores), or as (texts, scores, prompts).")
    texts, scores, prompts, *_ = *scored, None
    if not isinstance(scores, Mapping) and len(traits) > 1:
        raise TgodError(f"With several traits, give the scores of the {name} by trait.")
    by_trait = {trait: scores.get(trait) if isinstance(scores, Mapping) else scores for trait in traits}
    return as_project(
        texts,
        by_trait,
        lambda _: Task({t: own if own and own.names else None for t, own in traits.items()}),
        {},
        prompts=prompts,
    )


def as_ratings(
    keys: Sequence[str],
    trait: str,
    scores: Sequence[float],
    task: Task,
    codes: Texts | None = None,
    roles: Texts | None = None,
    rater: str = "",
) -> list[Rating]:
    """A score counts for more than a code beside it."""
    count, time = len(keys), timestamp()
    given = map(task.score_in, scores)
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
