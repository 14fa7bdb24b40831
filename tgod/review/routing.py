"""Giving one prompt's responses their reasons for review. A model keeps the thresholds, and routes others alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from tgod.engine.code_names import NO_RESPONSE, UNREADABLE
from tgod.engine.labels import AUDIT, ROUTED
from tgod.engine.model import Model
from tgod.review.policy import FIRST, LOW_CONFIDENCE, RoutingPolicy
from tgod.review.results import Record
from tgod.views.base import State

# With fewer responses left to the engine, a model takes its threshold from the human-scored ones too.
LEAST_FOR_THRESHOLD = 5


def route_cohort(
    records: Sequence[Record], lots: np.ndarray, gains: Mapping[str, np.ndarray], policy: RoutingPolicy
) -> dict[str, State]:
    """After a fit. Returns each trait's thresholds."""
    exceptions = policy.audit_exceptions(lots[[record.code not in (NO_RESPONSE, UNREADABLE) for record in records]])
    candidates = _draw(records, policy.in_audit(lots, exceptions), policy.first)
    gain = np.mean(list(gains.values()), axis=0)
    # Ratings from earlier rounds have used up their part of the share, so that the loop comes to an end.
    reasons = np.array([record.reason or (LOW_CONFIDENCE if _was_routed(record) else "") for record in records])
    responses = int((candidates | np.isin(reasons, [AUDIT, FIRST, LOW_CONFIDENCE])).sum())
    cutoff = policy.cutoff(gain[candidates], responses, spent=int((reasons == LOW_CONFIDENCE).sum()))
    _route(records, candidates & (gain > cutoff), LOW_CONFIDENCE)

    # New responses have used up nothing, so their threshold is also taken from those that were rated.
    typical = (candidates | np.isin(reasons, [FIRST, LOW_CONFIDENCE])) & ~np.isnan(gain)
    if typical.sum() < LEAST_FOR_THRESHOLD:
        typical = ~np.isnan(gain)
        responses = int(typical.sum())
    shared = {"audit": exceptions, "responses": np.array([responses]), "mean_gains": np.sort(gain[typical])}
    return {trait: shared | {"gains": np.sort(own[typical])} for trait, own in gains.items()}


def route_new(
    records: Sequence[Record],
    lots: np.ndarray,
    gain: np.ndarray,
    policy: RoutingPolicy,
    models: Sequence[Model],
    earlier: int,
) -> None:
    """`gain` is the mean over the `models`' traits. `earlier` responses came before these in the same file."""
    thresholds, saved = models[0].thresholds, models[0].settings.get("review", {})
    same_audit = saved.get("audit_share") == policy.changes.get("audit_share")
    exceptions = thresholds["audit"] if same_audit else lots[:0]
    candidates = _draw(records, policy.in_audit(lots, exceptions), policy.first - earlier)
    typical = thresholds["mean_gains" if len(models) > 1 else "gains"]
    _route(records, candidates & (gain > policy.cutoff(typical, thresholds["responses"][0])), LOW_CONFIDENCE)


def _draw(records: Sequence[Record], in_audit: np.ndarray, first: int) -> np.ndarray:
    """Route the audit, the first responses and the flagged, and say which others could go for their expected gain.

    The first two stay chosen through a refit, since their sheets may be out with the raters.
    """
    untouched, candidates = np.zeros((2, len(records)), bool)
    for row, record in enumerate(records):
        if record.reason not in (AUDIT, FIRST) and not record.ratings:
            record.reason = ""
        if not (record.reason or record.code or _was_routed(record)):
            rated = {rating.trait for rating in record.ratings}
            waiting = [trait not in rated and not own.trained_as for trait, own in record.predictions.items()]
            untouched[row], candidates[row] = all(waiting), any(waiting)
    early = np.cumsum([record.code != NO_RESPONSE for record in records]) <= first
    _route(records, candidates & early, FIRST)
    _route(records, untouched & in_audit, AUDIT)
    candidates &= ~early & ~(untouched & in_audit)
    for row in np.flatnonzero(candidates).tolist():
        records[row].reason = max(own.flag for own in records[row].predictions.values())
    return candidates & np.array([not record.reason for record in records], bool)


def _was_routed(record: Record) -> bool:
    return any(rating.role == ROUTED for rating in record.ratings)


def _route(records: Sequence[Record], chosen: np.ndarray, reason: str) -> None:
    for row in np.flatnonzero(chosen).tolist():
        records[row].reason = reason
