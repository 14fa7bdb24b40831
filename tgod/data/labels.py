"""Checking a cohort's human scores against its scale, and telling anchors from a blind sample."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from teachers.base import HumanLabels
from tgod.data.essays import is_scorable
from tgod.errors import TgodError
from tgod.scale import LABELS_THAT_SHOW_THE_SCALE, Scale

ANCHOR, SAMPLE, ROUTED, AUDIT = "anchor", "sample", "routed", "audit"
OTHER = "other"  # a score that came with new essays for a saved model, so that it trained nothing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """All that the pipeline ever learns of human scores."""

    rows: np.ndarray  # positions among the cohort's scorable essays
    levels: np.ndarray
    scale: Scale
    roles: tuple[str, ...] = ()  # ANCHOR, SAMPLE, ROUTED, or "" where it is not known; empty if none is
    expected_shares: np.ndarray | None = None

    @property
    def unstated(self) -> np.ndarray:
        return np.array([not role for role in self.roles or [""] * len(self.rows)])

    @property
    def assumed_role(self) -> str:
        """Anchors come in equal numbers for each score, as far as the cohort has them. A blind sample piles up.

        Taking a sample for anchors only wastes its histogram, and the reverse misleads, so doubt favours anchors.
        """
        counts = sorted(Counter(self.levels[self.unstated].tolist()).values()) or [1]
        capped = counts.count(counts[-1]) >= max(min(3, len(counts)), len(counts) / 4)
        level = len(counts) >= 0.8 * self.scale.n_levels and counts[-1] <= min(2 * counts[0] + 1, counts[0] + 3)
        return ANCHOR if capped or level else SAMPLE

    @property
    def settled_roles(self) -> np.ndarray:
        return np.where(self.unstated, self.assumed_role, self.roles or "")

    def for_teacher(self) -> HumanLabels:
        """A routed essay was chosen for its text and not for its score, so it counts as blind."""
        anchors = self.settled_roles == ANCHOR
        return HumanLabels(self.rows, self.levels, anchors, self.scale.n_levels, self.expected_shares)


def check_labels(
    texts: Sequence[str],
    scores: Sequence[float],
    scale: Scale | None,
    place: Callable[[int], str],
    roles: Sequence[str] | None = None,
) -> Labels:
    """Scores are NaN where there is none. `place` names a row in messages. Audit scores are checked and left out."""
    scorable = [row for row, text in enumerate(texts) if is_scorable(text)]
    rated = {
        row: check_role(roles[row], place(row)) if roles else "" for row in scorable if not math.isnan(scores[row])
    }
    labelled = {position: row for position, row in enumerate(scorable) if rated.get(row, AUDIT) != AUDIT}
    given = [scores[row] for row in labelled.values()]
    if len(set(given)) < 2:
        found = f"every scored essay has {given[0]:g}" if given else "no essay has a score"
        raise TgodError(
            f"At least two distinct scores are needed, but {found}. "
            "Score one essay for each point of the scale, or those that `tgod pick` chooses."
        )
    stated = tuple(rated[row] for row in labelled.values())
    scale = scale or _inferred_scale(given, stated)
    check_on_scale(scores, list(rated), scale, place)
    return Labels(np.array(list(labelled)), np.array([scale.level(score) for score in given]), scale, stated)


def check_on_scale(scores: Sequence[float], rows: Sequence[int], scale: Scale, place: Callable[[int], str]) -> None:
    for row in rows:
        if not math.isnan(scores[row]) and scores[row] not in scale:
            raise TgodError(
                f"{place(row)}: the score {scores[row]:g} is not on the scale {scale}. Correct one or the other."
            )


def check_role(cell: str, place: str) -> str:
    role = cell.strip().casefold()
    if role == OTHER:
        return ""
    if role not in ("", ANCHOR, SAMPLE, ROUTED, AUDIT):
        raise TgodError(
            f"{place}: the role {cell[:30]!r} is neither {ANCHOR} (chosen for its score) nor {SAMPLE} (chosen blind), "
            f"{ROUTED} or {AUDIT}. Correct it, or rename the column if it means something else."
        )
    return role


def settled_roles(scores: Sequence[float], stated: Sequence[str], assumed: str) -> np.ndarray:
    """Each row's role, or "" if it has no human score."""
    roles = [cell.strip().casefold().replace(OTHER, "") or assumed for cell in stated]
    return np.where(np.isnan(scores), "", np.array(roles, object))


def expected_shares(distribution: Sequence[float], scale: Scale) -> np.ndarray:
    counts = np.array(distribution, dtype=float)
    if counts.shape != (scale.n_levels,) or not (np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
        raise TgodError(
            f"The distribution needs {scale.n_levels} counts or shares, none negative: one for each score of "
            f"the scale {scale}, lowest first."
        )
    return counts / counts.sum()


def _inferred_scale(scores: list[float], roles: tuple[str, ...]) -> Scale:
    anchors = {score for score, role in zip(scores, roles, strict=True) if role == ANCHOR}
    unstated = [score for score, role in zip(scores, roles, strict=True) if not role]
    if unstated and Scale.infer(unstated):
        anchors.update(unstated)
    telling = scores if len(scores) >= LABELS_THAT_SHOW_THE_SCALE else anchors
    scale = Scale.infer(telling) if telling else None
    if scale is None:
        raise TgodError(
            f"The {len(scores)} human scores run from {min(scores):g} to {max(scores):g}, but they look like a "
            "sample, which may miss some of the rubric's scores. Give the scale with "
            "--scale MIN:MAX[:STEP] (in Python, scale=)."
        )
    log.info("Scale %s, inferred from the human scores. If the rubric differs, give --scale.", scale)
    return scale
