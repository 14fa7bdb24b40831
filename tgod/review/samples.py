"""Which of a project's ratings may test the engine: only those that are independent of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tgod.engine.labels import AUDIT, ROUTED
from tgod.evaluation.samples import AUDIT_ROWS, COPIED, NO_ENGINE_SCORE, NOT_AUDITED, ROUTED_ROWS, Sample
from tgod.review.results import Prediction, Record, Result

# A file counts as fully scored if raters missed no more than this share.
MISSED_SHARE = 0.02
# Scores are a copy of the engine's if it expects this many to differ, and under a tenth of that number do.
LEAST_EXPECTED_MISSES = 10


def independent(
    sample: Sample, records: Sequence[Record], results: Sequence[Result], trait: str, from_log: bool
) -> Sample:
    """`from_log` says that the sample's human scores are the project's own, and not a column from elsewhere."""
    own = [result.traits[trait] for result in results]
    predicted, confidence, low, high = np.array([result[:4] for result in own], float).T
    predicted, low, high = map(sample.scale.rank, (predicted, low, high))
    codes, review = (np.array([result[part] for result in results], object) for part in (0, 1))
    trained = [record.predictions.get(trait, Prediction()).trained_as for record in records]
    rated = np.array([bool(result.human_role) for result in own])
    routed = rated & [record.role(trait) == ROUTED for record in records]
    excluded = {
        "trained the engine": np.array(trained, bool) & ~routed,
        ROUTED_ROWS: routed,
        "condition code": codes != "",
        NO_ENGINE_SCORE: np.isnan(sample.machine),
    }
    eligible = ~np.any(list(excluded.values()), axis=0)
    tested = eligible & ~np.isnan(sample.human)
    expected, misses = np.nansum(1 - confidence[tested]), np.sum(tested & (sample.human != predicted))
    saw_engine = [any(rating.saw_engine and rating.trait == trait for rating in record.ratings) for record in records]
    dependent = {
        "given in place of the engine's score": np.array(saw_engine) & from_log,
        COPIED: tested & (expected >= LEAST_EXPECTED_MISSES and misses < expected / 10),
    }
    basis, counted = sample.basis, tested & ~np.any(list(dependent.values()), axis=0)
    if not counted.any() or counted.sum() < (1 - MISSED_SHARE) * eligible.sum():
        basis, dependent[NOT_AUDITED] = AUDIT_ROWS, np.array([record.reason != AUDIT for record in records])
    sample = replace(
        sample, excluded={**excluded, **sample.excluded, **dependent}, basis=basis, codes=codes, review=review
    )
    # The confidence is that of the predicted column, and says nothing of the scores from before a refit.
    if np.isnan(confidence).all() or not np.array_equal(sample.machine, predicted, equal_nan=True):
        return sample
    return replace(sample, confidence=confidence, covered=(low <= sample.human) & (sample.human <= high))
