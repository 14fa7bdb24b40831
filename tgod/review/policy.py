"""What a programme sends to its raters, and how it settles their disagreements."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from tgod.cells import plain_name
from tgod.config import build, shipped
from tgod.engine.code_names import CODES, NO_RESPONSE
from tgod.review.responses import text_part
from tgod.text.essays import hash_strings
from tgod.text.ngrams import MIXER

FIRST, LOW_CONFIDENCE, DISPUTED = "first responses", "low confidence", "raters disagree"
PARTLY_RATED, NOT_SCORED = "partly rated", "not scored"
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class RoutingPolicy:
    share: Share
    audit_share: Share
    first: NonNegativeInt
    final_codes: list[str]
    adjudication: Literal["exact", "mean", "higher"]

    def __post_init__(self) -> None:
        if not set(map(plain_name, self.final_codes)) <= set(map(plain_name, CODES)):
            raise ValueError(f"final_codes must come from: {', '.join(CODES)}")

    @classmethod
    def of(cls, changes: Mapping[str, Any]) -> RoutingPolicy:
        """The default policy, with these changes."""
        return build(cls, shipped("pipeline")["review"] | dict(changes), "review")

    @property
    def changes(self) -> dict[str, Any]:
        """What there is to remember. The first responses come only once."""
        defaults = shipped("pipeline")["review"] | {"first": self.first}
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def reviews(self, code: str) -> bool:
        return code not in ("", NO_RESPONSE) and plain_name(code) not in map(plain_name, self.final_codes)

    def cutoff(self, gains: np.ndarray, responses: int, spent: int = 0) -> float:
        """The gain above which lies the share of `responses`, less any part that is `spent`."""
        room = max(0, math.floor(round(self.share * responses, 9)) - spent)
        return float(np.sort(gains)[-1 - room]) if room < len(gains) else -math.inf

    def in_audit(self, lots: np.ndarray, exceptions: np.ndarray) -> np.ndarray:
        return (lots / 2.0**64 < self.audit_share) != np.isin(lots, exceptions)

    def audit_exceptions(self, lots: np.ndarray) -> np.ndarray:
        """The few lots whose luck is reversed, so that even a small cohort has exactly its share in the audit."""
        lots = np.unique(lots)
        drawn = np.arange(len(lots)) < math.ceil(round(self.audit_share * len(lots), 9))
        return lots[drawn != self.in_audit(lots, lots[:0])]


def audit_lots(keys: Iterable[str], seed: int) -> np.ndarray:
    """A random number for each text, which no sorting, batching or refit can change."""
    return (hash_strings(map(text_part, keys)) ^ hash_strings([str(seed)])) * MIXER
