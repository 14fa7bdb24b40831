"""Any engine's scores beside human ones, from a table, prompt by prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from tgod.cells import plain_name
from tgod.engine.labels import check_on_scale
from tgod.errors import TgodError
from tgod.evaluation.pooling import column_of_prompts
from tgod.evaluation.samples import CODED_BY_RATER, Sample, evaluation_scale
from tgod.review.results import ENGINE, PROVISIONAL, Record, Result, derive
from tgod.review.samples import independent
from tgod.scale import Scale
from tgod.tables.essay_file import remembered_tasks, scale_in_place_of
from tgod.tables.layout import PREDICTED, Layout
from tgod.tables.score_cells import read_scores
from tgod.tables.stored_rows import stored_rows
from tgod.tables.student_rows import students_only
from tgod.tables.table import Table, read_table
from tgod.text.markup import visible_text

MAX_GROUPS = 100
_HUMAN_FIELDS = ("human", "final", "first_rating", "second_rating")


@dataclass(frozen=True)
class Request:
    human: str
    predicted: str
    seconds: Sequence[str] = ()
    groups: Sequence[str] = ()
    scale: str | None = None
    prompt: str | None = None
    text: str | None = None  # None takes `text`, if there is one
    one_prompt: bool = False  # whatever any column suggests


class _Scored:
    """tgod's own columns, for one trait. They are read without the text, which a table that is shared may lack."""

    def __init__(self, table: Table, layout: Layout, trait: str, field: str) -> None:
        self.layout, self.trait, self.field, stored = layout, trait, field, list(stored_rows(table, layout))
        self.tasks = remembered_tasks(table, layout, stored)
        self.prompts, self.records = [row.prompt for row in stored], list[Record](row.record for row in stored)
        self.results: list[Result] = [derive(row.record, self.tasks[row.prompt].scales, row.policy) for row in stored]

    def column(self, field: str) -> list[object]:
        return [getattr(result.traits[self.trait], field) for result in self.results]


def read_samples(path: Path, request: Request) -> list[Sample]:
    table = read_table(path, request.predicted).without_blank_rows()
    human, predicted, *seconds = names = list(map(table.name_of, [request.human, request.predicted, *request.seconds]))
    if len(set(map(table.index, names))) < len(names):
        raise TgodError("The human's, the engine's and any second human's scores must be different columns.")
    request = replace(request, human=human, predicted=predicted, seconds=seconds)
    samples = _samples(students_only(table, request.predicted, None, has_text=False), request)
    if not samples:
        raise TgodError(f"The column {request.predicted!r} of {path} has no scores.")
    return samples


def own_samples(table: Table, predicted: str, text: str, groups: Sequence[str]) -> list[Sample]:
    """Each prompt and trait of a table that was just scored, against the human scores that it has."""
    layout, samples = Layout.find(table, predicted), []
    assert layout
    for trait in layout.traits:
        request = Request(layout.name("human", trait), layout.name(PREDICTED, trait), groups=groups, text=text)
        samples += [replace(s, name=", ".join(filter(None, [s.name, trait]))) for s in _samples(table, request)]
    return samples


def _samples(table: Table, request: Request) -> list[Sample]:
    names = [request.human, *request.seconds]
    ours = {name: found for name in (*names, request.predicted) if (found := Layout.holding(table, name))}
    scored = _Scored(table, *ours[request.predicted]) if request.predicted in ours else None
    if scored and scored.field not in (PREDICTED, "before_review"):
        own = scored.layout.name(PREDICTED, scored.trait)
        raise TgodError(f"{request.predicted!r} is not the engine's own score. Evaluate {own!r}.")
    prompts = list(map(str.strip, table.sound_column(request.prompt))) if request.prompt else scored and scored.prompts
    scales: list[Scale | None] = [None] * len(table.rows)
    if scored:
        scales = [scored.tasks[own].scales[scored.trait] for own in scored.prompts]
    if request.scale:
        scales = [scale_in_place_of(own, Scale.parse(request.scale)) for own in scales]
    read = [read_scores(table, name, scales, prompts or ()) for name in names]
    ratings = np.array(
        [_human_scores(table, n, own, ours.get(n), request.predicted) for n, (own, _) in zip(names, read, strict=True)]
    ).T
    machine = np.array(read_scores(table, request.predicted, scales, prompts or ()).scores)
    machine = np.array(scored.column(scored.field), float) if scored else machine  # as on record, whatever was typed
    texts = table.column(request.text or "text") if request.text or table.has_column("text") else None
    groups = {name: _groups(table, name) for name in request.groups}
    by_prompt = np.array(prompts or [""] * len(machine), object)
    used = [*names, request.predicted, request.text or "text", *(scored.layout.names if scored else [])]
    others, samples = table.without(used), []
    for prompt in dict.fromkeys(by_prompt[~np.isnan(machine)]):
        rows = np.flatnonzero(by_prompt == prompt)
        scale = (stated := scales[rows[0]]) or evaluation_scale(ratings[rows], machine[rows])
        for column in ratings.T:
            for row in rows.tolist() if stated else []:
                where = table.place(row) + (prompt and f", prompt {prompt}")
                check_on_scale(column[row], scale, where, may_be_mean=True)
        own_groups = {name: column[rows] for name, column in groups.items()}
        own_texts, coded = texts and [visible_text(texts[row]) for row in rows], np.array(read[0].codes)[rows] != ""
        ranks = scale.rank(ratings[rows]), scale.rank(machine[rows])
        sample = Sample(prompt and f"Prompt {prompt}", scale, *ranks, {CODED_BY_RATER: coded}, own_groups, own_texts)
        if scored:
            records, results = ([own[row] for row in rows] for own in (scored.records, scored.results))
            sample = independent(sample, records, results, scored.trait, request.human in ours)  # type: ignore[arg-type]
        cells = dict(zip(others.header, zip(*others.only(rows[sample.used].tolist()).rows, strict=True), strict=False))
        pooled_by = "" if request.one_prompt else column_of_prompts(cells, sample.human[sample.used])
        samples.append(replace(sample, scale_is_inferred=not stated, pooled_by=pooled_by))
    return samples


def _human_scores(
    table: Table, name: str, given: list[float], ours: tuple[Layout, str, str] | None, predicted: str
) -> np.ndarray:
    """NaN where the score is the engine's own."""
    scores = np.array(given)
    if ours and ours[2] not in _HUMAN_FIELDS:
        raise TgodError(f"{name!r} is the engine's own column, so it cannot stand for a human's scores.")
    if ours and ours[2] == "final":
        return np.where(
            np.isin(np.array(_Scored(table, *ours).column("source")), [ENGINE, PROVISIONAL]), np.nan, scores
        )
    if not ours and plain_name(name) == plain_name(predicted).replace(PREDICTED, "final"):
        raise TgodError(
            f"Where no human gave a score, {name!r} repeats {predicted!r}, and this table no longer says where. "
            "Evaluate tgod's whole output or, if humans gave every one of these scores, rename the column."
        )
    return scores


def _groups(table: Table, name: str) -> np.ndarray:
    """Spellings that differ only in case or spacing are one group. A blank is in none."""
    cells = [
        "".join(filter(str.isprintable, " ".join(normalize("NFC", cell[:200]).split())))
        for cell in table.sound_column(name)
    ]
    spelling = {cell.casefold(): cell for cell in reversed(cells)}
    if len(spelling) > MAX_GROUPS:
        raise TgodError(
            f"The column {name!r} has {len(spelling)} different values. A group column has at most {MAX_GROUPS}."
        )
    return np.array([spelling[cell.casefold()] for cell in cells], object)
