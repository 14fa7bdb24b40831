"""Which responses go to a human, and why."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from tgod.data.codes import NON_SPECIFIC
from tgod.data.essays import hash_strings, row_keys
from tgod.data.labels import AUDIT, ROUTED

FIRST, UNSURE, DISPUTED = "first responses", "low confidence", "raters disagree"
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Review:
    share: Share
    audit_share: Share
    first: NonNegativeInt

    def in_audit(self, texts: Sequence[str], seed: int) -> np.ndarray:
        """Drawn from all the responses, the hard ones too, and by their text alone, so that a refit keeps the draw."""
        lots = hash_strings(f"{seed} {key}" for key in row_keys(texts))
        return np.argsort(np.argsort(lots)) < math.ceil(round(self.audit_share * len(texts), 9))

    def reasons(self, in_audit: np.ndarray, codes: np.ndarray, confidence: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """A reason or "" for each response to one prompt. A role marks those that a human has already rated."""
        waiting, early = roles == "", np.arange(len(codes)) < self.first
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
