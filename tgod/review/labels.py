"""Which of a prompt's human scores train the engine. The audit's never do."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tgod.engine.labels import AUDIT, Labels, check_labels, expected_shares, training_score
from tgod.review.responses import Response
from tgod.review.results import Prediction, Record, Result
from tgod.text.task import Task


def training_labels(
    responses: Sequence[Response], records: Sequence[Record], results: Mapping[int, Result], trait: str, task: Task
) -> Labels:
    texts, scale = [response.text for response in responses], task.scales[trait]
    scores, roles = [math.nan] * len(texts), [""] * len(texts)
    for row, result in results.items():
        record = records[row]
        if (score := result.traits[trait].human) is None or record.role(trait) == AUDIT:
            continue
        scores[row] = training_score(score, scale, responses[row].key)
        roles[row] = record.role(trait) or record.predictions.get(trait, Prediction()).trained_as
    labels = replace(
        check_labels(texts, scores, scale, lambda row: responses[row].name, roles, bool(task.key)), trait=trait
    )
    if task.distribution is None:
        return labels
    return replace(labels, expected_shares=expected_shares(task.distribution, labels.scale))
