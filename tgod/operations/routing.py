"""Which responses go to a human, and why."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from tgod.data.codes import NO_RESPONSE, NON_SPECIFIC
from tgod.data.essays import hash_strings, key_hashes
from tgod.data.labels import AUDIT, ROUTED
from tgod.data.ngrams import MIXER

FIRST, UNSURE, DISPUTED = "first responses", "low confidence", "raters disagree"
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Review:
    share: Share
    audit_share: Share
    first: NonNegativeInt

    def in_audit(self, keys: np.ndarray, seed: int) -> np.ndarray:
        """Drawn from all responses, the hard ones too, and by their `key_hashes`, so that a refit keeps the draw."""
        written = np.flatnonzero(keys != key_hashes([""]))  # so that blank rows change nothing
        order = written[np.argsort(keys[written], kind="stable")]
        # Copies of one text draw lots of their own.
        copy = (np.arange(len(order)) - np.searchsorted(keys[order], keys[order])).astype(np.uint64)
        lots = (keys[order] ^ hash_strings([str(seed)])) * MIXER * (2 * copy * MIXER + 1)
        chosen = order[np.argsort(lots)[: math.ceil(round(self.audit_share * len(order), 9))]]
        return np.isin(np.arange(len(keys)), chosen)

    def reasons(self, in_audit: np.ndarray, codes: np.ndarray, confidence: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """A reason or "" for each response to one prompt. A role marks those that a human has already rated."""
        waiting, early = roles == "", np.cumsum(codes != NO_RESPONSE) <= self.first
        scored = waiting & (codes == "")
        reasons = np.select(
            [waiting & (codes == NON_SPECIFIC), scored & in_audit, scored & early], [NON_SPECIFIC, AUDIT, FIRST], ""
        ).astype(object)
        # Ratings from earlier rounds have used up their part of the share, so that the loop comes to an end.
        counted = (scored | (reasons != "") | np.isin(roles, [ROUTED, AUDIT])).sum()
        spent = (reasons == NON_SPECIFIC).sum() + ((roles == ROUTED) & ~early).sum()
        candidates = np.flatnonzero(scored & (reasons == "") & ~np.isnan(confidence))
        room = max(0, math.floor(round(self.share * counted, 9)) - spent)
        reasons[candidates[np.argsort(confidence[candidates], kind="stable")[:room]]] = UNSURE
        return reasons
