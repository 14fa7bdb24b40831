"""A column of scores as people fill it in: numbers, names of levels, "8 / 12", "not marked" and raters' codes."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tgod.cells import number_in, plain_word
from tgod.engine.code_names import NON_SPECIFIC, named_code
from tgod.scale import Scale
from tgod.tables.table import Table

_OUT_OF = re.compile(r"([-\d.,]+) ?(?:(?:/|out of|of) ?(\d[\d.,]*))? ?(?:%|pts?\.?|points?|marks?)?")
_ABBREVIATION = re.compile(r"[A-Z]{2,3}")


class Scores(NamedTuple):
    scores: list[float]  # NaN where there is none
    codes: list[str]


def read_scores(table: Table, column: str, scales: Sequence[Scale | None], prompts: Sequence[str] = ()) -> Scores:
    """`scales` and `prompts` are by row. A cell that says anything else is refused."""
    cells = list(zip(table.column(column), scales, prompts or [""] * len(scales), strict=True))
    read = {own: _score(*own[:2]) for own in dict.fromkeys(cells)}  # few of them differ
    has_numbers = any(score is not None and not math.isnan(score) for score, _ in read.values())
    found, totals = {}, dict[str, float]()
    for own, (score, total) in read.items():
        cell, scale, prompt = own
        # Each programme has abbreviations of its own. Among words, one is more likely a slip.
        is_code = has_numbers and _ABBREVIATION.fullmatch(cell.strip()) and not (scale and scale.has_words)
        code = (named_code(cell) or NON_SPECIFIC * bool(is_code)) if score is None else ""
        if score is None and not code:
            problem = f"is not on the scale {scale}{prompt and f' of prompt {prompt}'}. Correct it, or leave it blank."
            if not scale:
                problem = "is not a number. Correct it or, if it names a level, list the levels from the lowest."
            raise table.refusal(cells.index(own), column, problem, "" if scale else "levels")
        if total and totals.setdefault(prompt, total) != total:
            problem = f"is out of another total than {totals[prompt]:g}. Give one prompt's scores on one scale."
            raise table.refusal(cells.index(own), column, problem)
        found[own] = (math.nan if score is None else score, code)
    return Scores([found[own][0] for own in cells], [found[own][1] for own in cells])


def read_ranks(table: Table, column: str, scale: Scale | None) -> Scores:
    """For measuring agreement, on one scale."""
    scores, codes = read_scores(table, column, [scale] * len(table.rows))
    return Scores(scale.rank(np.array(scores)).tolist() if scale else scores, codes)


def score_cells(scores: Sequence[float | None], scales: Sequence[Scale | None]) -> np.ndarray | list[str | float]:
    """For `Table.with_columns`."""
    if not any(scale and scale.has_words for scale in set(scales)):
        return np.array(scores, float)
    return [
        "" if score is None else scale.name(score) if scale and scale.has_words else score
        for score, scale in zip(scores, scales, strict=True)
    ]


def _score(cell: str, scale: Scale | None) -> tuple[float | None, float | None]:
    """And what it is out of, if the cell says so."""
    score = scale.read(cell) if scale else number_in(cell)
    if score is None and not (scale and scale.has_words) and (found := _OUT_OF.fullmatch(plain_word(cell))):
        return number_in(found[1]), number_in(found[2]) if found[2] else None
    return score, None
