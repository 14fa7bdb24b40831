"""Checking a cohort's human scores against its scale."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tgod.data.essays import is_scorable
from tgod.errors import TgodError
from tgod.scale import Scale

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """All that the pipeline ever learns of human scores."""

    rows: np.ndarray  # positions among the cohort's scorable essays
    levels: np.ndarray
    scale: Scale


def check_labels(
    texts: Sequence[str], scores: Sequence[float], scale: Scale | None, place: Callable[[int], str]
) -> Labels:
    """Scores are NaN where there is none. `place` names a row in messages."""
    scorable = [row for row, text in enumerate(texts) if is_scorable(text)]
    labelled = {position: row for position, row in enumerate(scorable) if not math.isnan(scores[row])}
    given = [scores[row] for row in labelled.values()]
    if len(set(given)) < 2:
        found = f"every scored essay has {given[0]:g}" if given else "no essay has a score"
        raise TgodError(
            f"At least two distinct scores are needed, but {found}. Score one essay for each point of the scale."
        )
    if scale is None:
        scale = Scale.infer(given)
        if scale is None:
            raise TgodError(
                f"The {len(given)} human scores run from {min(given):g} to {max(given):g}, but they look like a "
                "sample, which may miss some of the rubric's scores. Give the scale with "
                "--scale MIN:MAX[:STEP] (in Python, scale=)."
            )
        log.info("Scale %s, inferred from the human scores. If the rubric differs, give --scale.", scale)
    for row in labelled.values():
        if scores[row] not in scale:
            raise TgodError(
                f"{place(row)}: the score {scores[row]:g} is not on the scale {scale}. Correct one or the other."
            )
    if unused := sum(not math.isnan(score) for score in scores) - len(given):
        log.info("Human scores left unused because their row has no text: %d", unused)
    return Labels(np.array(list(labelled)), np.array([scale.level(score) for score in given]), scale)
