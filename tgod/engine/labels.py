"""Checking a cohort's human scores against its scale, and telling anchors from a blind sample."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from teachers.base import HumanLabels, Precedent
from tgod.errors import CannotFit, TgodError
from tgod.scale import Scale, score_name
from tgod.text.essays import is_scorable

ANCHOR, SAMPLE, ROUTED, AUDIT = "anchor", "sample", "routed", "audit"
OTHER = "other"  # a rating that has not trained the engine, and that no queue asked for
# With this many scores, even a blind sample is likely to hold the ends that the cohort uses.
LABELS_THAT_SHOW_THE_SCALE = 200


@dataclass(frozen=True)
class Labels:
    """All that the pipeline ever learns of human scores."""

    rows: np.ndarray  # positions in the cohort
    levels: np.ndarray
    scale: Scale
    roles: tuple[str, ...] = ()  # ANCHOR, SAMPLE, ROUTED, or "" where it is not known; empty if none is
    expected_shares: np.ndarray | None = None
    trait: str = ""
    precedents: Sequence[Precedent] = ()  # the scores on other prompts

    @property
    def unstated(self) -> np.ndarray:
        return np.array([not role for role in self.roles or [""] * len(self.rows)], bool)

    @property
    def assumed_role(self) -> str:
        return ANCHOR if looks_like_anchors(self.levels[self.unstated].tolist(), self.scale.n_levels) else SAMPLE

    @property
    def settled_roles(self) -> np.ndarray:
        return np.where(self.unstated, self.assumed_role, self.roles or "")

    def for_teacher(self) -> HumanLabels:
        """A routed essay was chosen for its text and not for its score, so it counts as blind."""
        anchors = self.settled_roles == ANCHOR
        more = self.expected_shares, self.trait, self.precedents
        return HumanLabels(self.rows, self.levels, anchors, self.scale.n_levels, *more)


def looks_like_anchors(scores: Sequence[float], n_levels: int | None = None) -> bool:
    """Anchors come in equal numbers for each score, as far as the cohort has them. A blind sample piles up.

    On a known scale, doubt favours anchors: taking a sample for them only wastes its histogram, and the reverse
    misleads. Without `n_levels` the answer decides the scale, so it must be beyond doubt.
    """
    counts = sorted(Counter(scores).values()) or [1]
    fullest = counts.count(counts[-1])
    if n_levels is None:
        return fullest >= 0.8 * len(counts)
    even = len(counts) >= 0.8 * n_levels and counts[-1] <= min(2 * counts[0] + 1, counts[0] + 3)
    return even or fullest >= max(min(3, len(counts)), len(counts) / 4)


def check_labels(
    texts: Sequence[str],
    scores: Sequence[float],
    scale: Scale | None,
    place: Callable[[int], str],
    roles: Sequence[str] = (),
    has_key: bool = False,
) -> Labels:
    """Scores are NaN where there is none. `place` names a row in messages. With a key, none is needed."""
    rows = [row for row, score in enumerate(scores) if not math.isnan(score) and is_scorable(texts[row])]
    given, stated = [scores[row] for row in rows], tuple(roles[row] if roles else "" for row in rows)
    if len(set(given)) < 2 and has_key and not scale:
        raise CannotFit("With fewer than two different human scores, nothing shows the scale. Give it.", "scale")
    if len(set(given)) < 2 and not has_key:
        found = f"every scored essay has {score_name(given[0], scale)}" if given else "no essay has a score"
        raise CannotFit(
            f"At least two distinct scores are needed, but {found}. "
            "Score one essay for each point of the scale, or let tgod pick some to score."
        )
    scale = scale or infer_scale(given, stated)
    for row in rows:
        check_on_scale(scores[row], scale, place(row))
    return Labels(np.array(rows, int), np.array(list(map(scale.level, given)), int), scale, stated)


def training_score(score: float, scale: Scale | None, key: str) -> float:
    """A mean of raters trains as a level beside it, drawn from the response's key so as to be right on average."""
    if not (scale and scale.is_mean(score)):
        return score
    return scale.points[math.floor(scale.position(score) + int(key[1:9], 16) / 16**8)]


def check_on_scale(score: float, scale: Scale, place: str, may_be_mean: bool = False) -> None:
    if not (math.isnan(score) or score in scale or (may_be_mean and scale.is_mean(score))):
        raise TgodError(
            f"{place}: the score {scale.name(score)} is not on the scale {scale}. Correct one or the other."
        )


def check_role(cell: str, place: str) -> str:
    role = cell.strip().casefold()
    if role not in ("", ANCHOR, SAMPLE, ROUTED, AUDIT, OTHER):
        raise TgodError(
            f"{place}: the role {cell[:30]!r} is neither {ANCHOR} (chosen for its score) nor {SAMPLE} (chosen blind), "
            f"{ROUTED} or {AUDIT}. Correct it, or rename the column if it means something else."
        )
    return "" if role == OTHER else role


def expected_shares(distribution: Sequence[float], scale: Scale) -> np.ndarray:
    counts = np.array(distribution, dtype=float)
    if counts.shape != (scale.n_levels,) or not (np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
        raise TgodError(
            f"The distribution needs {scale.n_levels} counts or shares, none negative: one for each score of "
            f"the scale {scale}, lowest first."
        )
    return counts / counts.sum()


def infer_scale(scores: Sequence[float], roles: Sequence[str]) -> Scale:
    """Only anchors, or very many scores, show the ends of a scale."""
    unstated = [score for score, role in zip(scores, roles, strict=True) if not role]
    telling = (ANCHOR, "") if looks_like_anchors(unstated) else (ANCHOR,)
    anchors = {score for score, role in zip(scores, roles, strict=True) if role in telling}
    if len(scores) >= LABELS_THAT_SHOW_THE_SCALE:
        scale = Scale.infer(scores, wide_steps=True)
    else:  # two scores above 1 are far more often the middle of a rubric than the whole of one
        scale = None if len(anchors) == 2 and min(anchors) > 1 else Scale.infer(anchors)
    if scale is None:
        raise CannotFit(
            f"The {len(scores)} human scores run from {min(scores):g} to {max(scores):g}, but they look like a "
            "sample, which may miss some of the rubric's scores. Give the scale.",
            "scale",
        )
    return scale
