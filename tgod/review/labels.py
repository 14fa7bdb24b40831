"""Which of a prompt's human scores train the engine. The audit's never do."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tgod.engine.labels import AUDIT, Labels, check_labels, expected_shares
from tgod.errors import TgodError
from tgod.review.responses import Response
from tgod.review.results import Prediction, Record, Result
from tgod.text.essays import is_scorable
from tgod.text.task import Task

# Zeros are questioned if they are most of the scores, hardly anything is unscored, and they are not clearly shorter.
MOSTLY_ZEROS, HARDLY_ANY, SHORTER_BY_CHANCE = 0.5, 0.05, 0.05


def training_labels(
    responses: Sequence[Response], records: Sequence[Record], results: Mapping[int, Result], trait: str, task: Task
) -> Labels:
    texts, scale = [response.text for response in responses], task.scales[trait]
    scores, roles = [math.nan] * len(texts), [""] * len(texts)
    for row, result in results.items():
        record = records[row]
        if (score := result.traits[trait].human) is None or record.role(trait) == AUDIT:
            continue
        if scale and score not in scale:  # the mean of two ratings: each of them trains half of the time
            score += scale.step * (int(responses[row].key[1:9], 16) % 2 - 0.5)
        scores[row], roles[row] = score, record.role(trait) or record.predictions.get(trait, Prediction()).trained_as
    if task.zero_means is None:
        _question_zeros(texts, np.array(scores), np.array(roles), len(records) - len(results))
    labels = check_labels(texts, scores, scale, lambda row: responses[row].name, roles)
    if task.distribution is None:
        return labels
    return replace(labels, expected_shares=expected_shares(task.distribution, labels.scale))


def _question_zeros(texts: Sequence[str], scores: np.ndarray, roles: np.ndarray, unrated: int) -> None:
    """Gradebooks write 0 for "not marked". Where the only other score is 1, nothing could show that."""
    zeros, others = (scores == 0) & (roles == ""), (scores != 0) & ~np.isnan(scores)
    if zeros.mean() <= MOSTLY_ZEROS or len(set(scores[others])) < 2:
        return
    from scipy.stats import mannwhitneyu

    written, lengths = np.array(list(map(is_scorable, texts))), np.array(list(map(len, texts)))
    left = unrated - (~written & np.isnan(scores)).sum()
    shorter = mannwhitneyu(lengths[zeros & written], lengths[others], alternative="less").pvalue
    if left <= HARDLY_ANY * written.sum() and shorter > SHORTER_BY_CHANCE:
        raise TgodError(
            f"{zeros.sum()} of {len(texts)} responses have the score 0, which leaves nothing to score, and they are no "
            "shorter than the others. Does 0 mean that nobody has marked them? Say what it means.",
            "zero_means",
        )
