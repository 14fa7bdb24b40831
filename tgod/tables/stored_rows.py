"""Each row of a scored table carries its own record, so that no sorting or filtering can part them."""

import functools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError

from tgod.engine.code_names import NON_SPECIFIC, as_code
from tgod.engine.labels import ANCHOR, AUDIT, ROUTED, SAMPLE
from tgod.errors import TgodError
from tgod.review.policy import DISPUTED, RoutingPolicy
from tgod.review.ratings import Rating
from tgod.review.results import (
    ENGINE,
    ENGINE_CODE,
    HUMAN,
    HUMAN_CODE,
    RESOLUTION,
    UNRESOLVED,
    Prediction,
    Record,
    TraitResult,
)
from tgod.scale import parse_scale
from tgod.tables.layout import RECORD, Layout
from tgod.tables.score_cells import read_scores
from tgod.tables.table import Table
from tgod.text.task import ZeroMeans

NUMBER_FIELDS = tuple(name for name in TraitResult._fields if name not in ("source", "human_role"))


@dataclass(frozen=True)
class StoredRow:
    layout: Literal[1, 2]  # the first had no record, and is read from its other columns
    key: str = ""
    checksum: str = ""  # of the user's own cells, as they were first written
    prompt: str = ""
    record: Record = field(default_factory=Record)
    # What the project remembers. Only what differs from the default is written.
    review: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    columns: dict[Literal["text", "score", "id", "prompt"], str] = field(default_factory=dict)
    distribution: Sequence[float] | None = None
    zero_means: ZeroMeans | None = None
    passage: str = ""  # its digest
    passage_part: tuple[int, str] | None = None  # the first rows of each prompt hold its text
    answer_key: str = ""  # its digest
    answer_key_text: str = ""  # in the first row of each prompt
    signals: tuple[str, ...] = ()

    @property
    def policy(self) -> RoutingPolicy:
        return _policy(json.dumps(self.review))

    def as_cell(self) -> str:
        implied: Any = {"record": {"ratings": {"__all__": {"response", "place"}}}}
        return _JSON.dump_json(self, exclude_defaults=True, exclude=implied).decode()


_JSON = TypeAdapter(StoredRow)


@functools.lru_cache(16)
def _policy(changes: str) -> RoutingPolicy:
    return RoutingPolicy.of(json.loads(changes))


def shown_results(table: Table, layout: Layout, trait: str) -> list[TraitResult]:
    """What the cells say, which a person may have typed over."""
    columns: list[Any] = []
    scales = list(map(parse_scale, table.optional_column(layout.name("scale", trait))))
    if len(known := set(scales) - {None}) == 1:  # a row that was added has none
        scales = [*known] * len(scales)
    for name in TraitResult._fields:
        column = layout.name(name, trait)
        if name in NUMBER_FIELDS and table.has_column(column):
            found = read_scores(table, column, [None] * len(scales) if name == "confidence" else scales)
            for row in (row for row, code in enumerate(found.codes) if code):
                raise table.refusal(row, column, f"is not a score. A code goes into {layout.name('code')!r}.")
            numbers = np.array(found.scores)
            columns.append(np.where(np.isnan(numbers), np.array(None), numbers).tolist())
        else:
            columns.append(
                [cell.strip().lower() or TraitResult._field_defaults[name] for cell in table.optional_column(column)]
            )
    return list(map(TraitResult._make, zip(*columns, strict=True)))


def stored_rows(table: Table, layout: Layout) -> Iterator[StoredRow]:
    cells = table.optional_column(layout.name(RECORD))
    shown = {} if all(map(str.strip, cells)) else {t: shown_results(table, layout, t) for t in layout.traits}
    words = zip(*(table.optional_column(layout.name(name)) for name in ("code", "review", "cohort")), strict=True)
    for row, (cell, (code, review, prompt)) in enumerate(zip(cells, words, strict=True)):
        if not cell.strip():
            record = _from_first_layout(
                {t: own[row] for t, own in shown.items()}, as_code(code), review.strip(), table.place(row)
            )
            yield StoredRow(1, prompt=prompt.strip(), record=record)
            continue
        try:
            yield _JSON.validate_json(cell)
        except ValidationError as error:
            raise TgodError(
                f"{table.place(row)}: the column {layout.name(RECORD)!r} was edited, or is from a newer tgod. "
                "It holds the row's ratings. Undo the edit, or upgrade tgod."
            ) from error


def _from_first_layout(shown: dict[str, TraitResult], code: str, review: str, place: str) -> Record:
    """The record as it was written. What was typed in afterwards then differs from it, as in any other row."""
    record = Record(code=code if any(own.source == ENGINE_CODE for own in shown.values()) else "")
    roles = [own.human_role for own in shown.values()]
    record.reason = AUDIT if AUDIT in roles else "" if review == DISPUTED else review
    for trait, own in shown.items():
        trained_as = own.human_role if own.human_role in (ANCHOR, SAMPLE) else ""
        score, (confidence, low, high) = own.predicted, own[1:4]
        if score is not None and low is not None and high is not None and not low <= score <= high:
            # A score outside its own interval was typed over, or else the interval was.
            score, low, high = (
                (own.final, low, high) if own.source == ENGINE and own.final != score else (score, None, None)
            )
        record.predictions[trait] = Prediction(score, confidence and min(confidence, 0.9999), low, high, "", trained_as)
        if own.source not in (HUMAN, HUMAN_CODE, RESOLUTION, UNRESOLVED):
            continue
        if own.source in (HUMAN, RESOLUTION) and None not in (own.human, own.final) and own.human != own.final:
            raise TgodError(f"{place}: the human score and the final one differ. Make both the score that you mean.")
        settled = own.human if own.human is not None else own.final
        settled = settled if own.source in (HUMAN, RESOLUTION) else None
        if own.source == HUMAN and settled is None:
            continue
        pair = [own.first_rating, own.second_rating]
        twice = pair[0] != pair[1] if own.source != HUMAN else pair == [settled, settled]
        rating = Rating(trait=trait, role=own.human_role if own.human_role in (ROUTED, AUDIT) else "")
        given = [replace(rating, score=score) for score in (pair if twice else [settled])]
        if twice and own.source in (RESOLUTION, HUMAN_CODE):
            given.append(replace(rating, score=settled, kind="resolution"))
        record.ratings += tuple(replace(r, code=code or NON_SPECIFIC) if r.score is None else r for r in given)
        if rating.role or own.before_review is not None:
            record.before_review[trait] = own.before_review
    return record
