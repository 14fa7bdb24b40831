"""Taking raters' sheets into a scored table. A human's score is never overwritten."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tgod.data.labels import AUDIT, ROUTED, check_on_scale
from tgod.data.scored_table import UNRESOLVED, ScoredTable, Scores
from tgod.data.sheets import RESOLUTION, Sheet
from tgod.errors import TgodError
from tgod.operations.routing import DISPUTED


@dataclass(frozen=True)
class Rating:
    score: float  # NaN for a code
    code: str
    role: str
    resolves: bool
    place: str

    def agrees(self, score: float) -> bool:
        """Two codes agree, since both say that there is no score."""
        return self.score == score or (math.isnan(self.score) and math.isnan(score))


def take_ratings(scored: ScoredTable, sheet_rows: Sequence[tuple[Sheet, int, int]]) -> None:
    """One rating stands, and so do two that agree. Two that differ wait for a third, which settles them."""
    human_coded, codes, touched = scored.human_coded.copy(), defaultdict(set), set()
    for trait, scores in scored.traits.items():
        ratings = defaultdict(list)
        for sheet, row, essay in sheet_rows:
            score, place = sheet.scores[trait][row], sheet.place(row)
            if sheet.codes[row] and not math.isnan(score):
                raise TgodError(f"{place} has both a score and a code. Keep one of them.")
            scale = scores.scale[essay]
            if scale and (sheet.codes[row] or not math.isnan(score)):
                check_on_scale([score], [0], scale, lambda _, place=place: place)  # type: ignore[misc]
                ratings[essay].append(Rating(score, sheet.codes[row], sheet.roles[row], sheet.resolves[row], place))
        for essay, given in ratings.items():
            if human_coded[essay] or not math.isnan(scores.human[essay]):
                _check_unchanged(scores, essay, given)
                continue
            if not scores.role[essay]:
                # The queue's own record comes first, in case a rater has edited the sheet's.
                reason = scored.review[essay]
                scores.role[essay] = AUDIT if reason == AUDIT else ROUTED if reason else given[0].role or ROUTED
                scores.before_review[essay] = scores.predicted[essay]
            if settled := _settle(scores, essay, given):
                scores.human[essay] = settled.score
                codes[essay].add(settled.code)
            touched.add(essay)

    for essay in touched:
        disputed = any(scores.outcome[essay] == UNRESOLVED for scores in scored.traits.values())
        scored.review[essay] = DISPUTED if disputed else ""
        if not np.isnan([scores.human[essay] for scores in scored.traits.values()]).all():
            scored.code[essay] = ""
        elif codes[essay] and not disputed:
            scored.code[essay], scored.human_coded[essay] = min(codes[essay]), True
            for scores in scored.traits.values():
                scores.predicted[essay] = scores.confidence[essay] = scores.low[essay] = scores.high[essay] = math.nan


def _settle(scores: Scores, essay: int, given: list[Rating]) -> Rating | None:
    firsts, thirds = [r for r in given if not r.resolves], [r for r in given if r.resolves]
    if scores.outcome[essay] != UNRESOLVED:
        if len(firsts) < 2:
            if thirds:
                raise TgodError(
                    f"{thirds[0].place} settles two ratings that are not here. Give both raters' sheets too."
                )
            return firsts[0]
        scores.first_rating[essay], scores.second_rating[essay] = firsts[0].score, firsts[1].score
        if firsts[0].agrees(firsts[1].score):
            return firsts[0]
        scores.outcome[essay], thirds = UNRESOLVED, thirds + firsts[2:]
    elif len(firsts) == 1 and not thirds:
        raise TgodError(
            f"{firsts[0].place}: this response waits for a third rating, on the sheet that --disagreements writes."
        )
    if not thirds:
        return None
    if other := next((rating for rating in thirds if not rating.agrees(thirds[0].score)), None):
        raise TgodError(f"{thirds[0].place} and {other.place} settle the same response differently. Keep one of them.")
    scores.outcome[essay] = RESOLUTION
    return thirds[0]


def _check_unchanged(scores: Scores, essay: int, given: list[Rating]) -> None:
    """A sheet that is given again repeats what is on record."""
    known = [scores.human[essay]]
    known += [scores.first_rating[essay], scores.second_rating[essay]] if scores.outcome[essay] == RESOLUTION else []
    for rating in given:
        if not any(map(rating.agrees, known[:1] if rating.resolves else known)):
            raise TgodError(
                f"{rating.place}: this response already has another human rating, which is never overwritten. "
                "To compare two raters, give both sheets with the scored file from before either."
            )
