"""Gradebooks write 0 for "not marked". Taken for scores, those zeros would be final."""

from collections.abc import Sequence

import numpy as np

from tgod.errors import TgodError
from tgod.review.results import Record
from tgod.text.essays import is_scorable

LEAST_ZEROS, MANY, MOST = 5, 0.2, 0.5


def question_zeros(texts: Sequence[str], records: Sequence[Record], trait: str) -> None:
    """Ask, if many zeros leave little to score and bear no relation to the writing.

    Real zeros go to shorter responses. Where the only other score is 1, nothing could show the difference.
    """
    given = {
        row: rating
        for row, record in enumerate(records)
        for rating in record.ratings
        if rating.trait == trait and rating.score is not None
    }
    zeros = [
        len(texts[row]) for row, own in given.items() if own.score == 0 and not own.role and is_scorable(texts[row])
    ]
    others = np.array([(len(texts[row]), own.score) for row, own in given.items() if own.score != 0])
    if len(zeros) < LEAST_ZEROS or len(zeros) <= MANY * len(texts) or len({score for _, score in others}) < 2:
        return
    if (
        sum(not record.ratings and is_scorable(text) for text, record in zip(texts, records, strict=True))
        > len(zeros) / 4
    ):
        return
    from scipy.stats import mannwhitneyu, spearmanr

    shorter = mannwhitneyu(zeros, others[:, 0], alternative="less").pvalue < 0.05
    if not shorter and (len(zeros) > MOST * len(texts) or spearmanr(others, alternative="greater").pvalue < 0.01):
        raise TgodError(
            f"{len(zeros)} of {len(texts)} responses have the score 0, and they are no shorter than the others. "
            "Does 0 mean that nobody has marked them? Say what it means.",
            "zero_means",
        )
