"""Short answers in the same words get the same score, and a human's if one of them has it.

A low score for an answer in quite other words than the cohort's is the first to be reviewed.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from teachers.base import HumanLabels
from teachers.features import SIGNALS_VIEW
from tgod.text.essays import Essays, wording_hashes
from tgod.training.linear_student import LinearPredictor
from tgod.training.student import Predictor
from tgod.views.signals import WritingSignals
from tgod.views.usage import Usage

# In a longer response, or one that is not about facts, capitals and punctuation are part of what is scored.
MOST_WORDS = 64
UNFAMILIAR = 0.05  # the share of a cohort whose wording counts as such, under a rubric that is about facts


@dataclass(frozen=True)
class Wordings:
    """Levels by `wording_hashes`."""

    rated: dict[int, int] = field(default_factory=dict)
    recurring: dict[int, int] = field(default_factory=dict)  # the engine's, for those that no human has rated

    @classmethod
    def of(cls, texts: list[str], levels: np.ndarray, labels: HumanLabels, eligible: np.ndarray) -> Wordings:
        """Where raters differ over one wording it gets their mean, and where the engine does, its median."""
        hashes, human, engine = np.zeros(len(texts), "<u8"), defaultdict(list), defaultdict(list)
        hashes[eligible] = wording_hashes(texts[row] for row in np.flatnonzero(eligible))
        for row, level in zip(labels.rows, labels.levels, strict=True):
            if eligible[row]:
                human[int(hashes[row])].append(level)
        for wording, level in zip(hashes[eligible].tolist(), levels[eligible], strict=True):
            engine[wording].append(level)
        return cls(
            {wording: round(float(np.mean(own))) for wording, own in human.items()},
            {w: int(np.median(own)) for w, own in engine.items() if len(own) > 1 and w not in human},
        )

    def applied(self, texts: list[str], levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The levels, and which are a human's."""
        if not (self.rated or self.recurring):
            return levels, np.zeros(len(levels), bool)
        hashes = wording_hashes(texts).tolist()
        settled = map(self.rated.get, hashes, map(self.recurring.get, hashes, levels, strict=True), strict=True)
        return np.array(list(settled)), np.array([wording in self.rated for wording in hashes])


def unfamiliarity(predictor: Predictor, essays: Essays) -> np.ndarray:
    """The share of each response's word pairs that the cohort does not use. Zero if the student cannot tell."""
    fitted = predictor.views.get(SIGNALS_VIEW) if isinstance(predictor, LinearPredictor) else None
    if not (fitted and isinstance(fitted.view, WritingSignals)):
        return np.zeros(len(essays))
    usages = (Usage(fitted.state, batch) for batch in essays.batches())
    return np.concatenate([u.distinct_total(2, u.shared_by[2] == 0) / (u.distinct_total(2, 1) + 3) for u in usages])


def unfamiliar_from(predictor: Predictor, cohort: Essays, about_facts: float) -> float | None:
    """The limit on `unfamiliarity`, where `about_facts` runs from 0 to 1."""
    share = UNFAMILIAR * about_facts
    return float(np.quantile(unfamiliarity(predictor, cohort.sample()), 1 - share)) if share else None
