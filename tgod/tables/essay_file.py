"""A user's table of essays, or tgod's own output, as the makings of a project."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tgod.cells import plain_name
from tgod.engine.code_names import PROMPT_COPY, as_code, code_without_text
from tgod.engine.labels import AUDIT, ROUTED, check_on_scale, check_role
from tgod.errors import TgodError
from tgod.files import digest
from tgod.review.policy import RoutingPolicy
from tgod.review.project import Project
from tgod.review.ratings import Rating, timestamp
from tgod.review.responses import Keys, Response
from tgod.review.results import Record
from tgod.scale import Scale, parse_scale
from tgod.tables.layout import RECORD, Layout
from tgod.tables.responses import Columns, plain_cells, responses_of
from tgod.tables.score_cells import Scores, read_scores
from tgod.tables.stored_rows import StoredRow, stored_rows
from tgod.tables.student_rows import students_only
from tgod.tables.table import Table, is_folder, read_header, read_table
from tgod.tables.typed_scores import typed_ratings
from tgod.text.task import Task


@dataclass(frozen=True)
class EssayFile:
    table: Table  # the user's own columns
    columns: Columns
    options: Columns  # as they were given, for the command's other files
    responses: list[Response]  # one for each row
    tasks: dict[str, Task]
    time: str  # when it was last saved
    # Only tgod's own output has these.
    layout: Layout | None = None
    stored: list[StoredRow] = field(default_factory=list)
    typed: list[Rating] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, columns: Columns, scored: bool | None = False, limited: bool = False) -> EssayFile:
        """`scored` says whether it is tgod's own output, and None lets its columns say."""
        key_column = Columns.text if is_folder(path) else columns.text
        if scored and columns.text == Columns.text:  # our own output remembers a column that has another name
            with suppress(TgodError):
                read_header(path, RECORD)
                key_column = RECORD
        table = read_table(path, key_column, limited=limited)
        if scored or (scored is None and Layout.find(table, columns.predicted)):
            return cls.of_scored(table, columns)
        if not (file := cls.of(table, columns, Keys())).responses:
            raise TgodError(f"{path} has only headings and totals, and no student.")
        return file

    @classmethod
    def of(cls, table: Table, columns: Columns, keys: Keys) -> EssayFile:
        given, columns = columns, columns.in_table(table)
        table = table if is_folder(table.path) else students_only(table, columns.text, columns.id)
        prompts = list(map(str.strip, table.sound_column(columns.prompt))) if columns.prompt else [""] * len(table.rows)
        responses = responses_of(table, columns, prompts, keys, [""] * len(prompts))
        tasks = {prompt: Task(dict.fromkeys(columns.traits), signals=list(columns.signals)) for prompt in prompts}
        return cls(table, columns, given, responses, tasks, saved_at(table.path))

    @classmethod
    def of_scored(cls, whole: Table, columns: Columns) -> EssayFile:
        if not (layout := Layout.find(whole, columns.predicted)):
            problem = f"{whole.path} lacks the columns that scoring adds."
            raise TgodError(
                f"{problem} Give tgod's output, and name any other column of its scores.", "predicted_column"
            )
        table, stored = whole.without(layout.names), list(stored_rows(whole, layout))
        known: Any = {
            name: column for name, column in _with_settings(stored).columns.items() if table.has_column(column)
        }
        known |= {name: own for name, own in vars(columns).items() if own and (name, own) != ("text", Columns.text)}
        signals = columns.signals or _with_settings(stored).signals
        columns = replace(Columns(**known), traits=layout.traits, signals=signals).in_table(table)
        if any(row.prompt for row in stored):  # rows that were added name their prompt in the user's own column
            column = columns.prompt or _column_holding(table, [row.prompt for row in stored])
            cells, columns = table.optional_column(column or layout.name("cohort")), replace(columns, prompt=column)
            stored = [row if row.prompt else replace(row, prompt=cells[at].strip()) for at, row in enumerate(stored)]
        responses = responses_of(table, columns, [row.prompt for row in stored], None, [row.key for row in stored])
        tasks = {name: replace(t, signals=list(signals)) for name, t in remembered_tasks(whole, layout, stored).items()}
        scales = {name: task.scales for name, task in tasks.items()}
        time, typed = saved_at(table.path), typed_ratings(whole, layout, stored, scales)
        ratings = [replace(rating, response=responses[row].key, time=time) for row, rating in typed]
        return cls(table, columns, columns, responses, tasks, time, layout, stored, ratings)

    @property
    def remembered(self) -> StoredRow:
        return _with_settings(self.stored)

    @cached_property
    def checksums(self) -> list[str]:
        return [digest(plain_cells(self.table, row))[:8] for row in range(len(self.responses))]

    def project(self, tasks: Mapping[str, Task], review: Mapping[str, Any], required: bool = False) -> Project:
        """With every rating that the table holds. `review` changes its routing policy."""
        records: dict[str, Record] = {}
        for response, row in zip(self.responses, self.stored, strict=False):
            ratings = [replace(rating, response=response.key) for rating in row.record.ratings]
            code = code_without_text(response.text) or row.record.code
            record = records.setdefault(response.key, replace(row.record, ratings=(), code=code))
            # Each row of a response has its whole log, unless the rows come from two copies of the table.
            record.ratings += tuple((Counter(ratings) - Counter(record.ratings)).elements())
        policy = RoutingPolicy.of(self.remembered.review | dict(review))
        project = Project(self.responses, tasks, policy, records, self.remembered.options)
        for rating in self.typed:
            project.rate([rating])
        own = [r for trait in self.columns.traits for r in self.own_ratings(trait, tasks, required)[0]]
        if self.stored:
            own = [changed for rating in own if (changed := _if_changed(rating, project.records[rating.response]))]
        project.rate(own, may_be_means=True)
        return project

    def own_ratings(self, trait: str, tasks: Mapping[str, Task], required: bool) -> tuple[list[Rating], str]:
        """Those in the user's own columns, and why a column was left alone. One that is `required` never is."""
        table, column, problem = self.table, trait or self.columns.score or "score", ""
        scores: list[float | None] = [None] * len(table.rows)
        prompts, codes = [response.prompt for response in self.responses], [""] * len(table.rows)
        scales = [tasks[prompt].scales[trait] for prompt in prompts]
        try:
            cells = read_scores(table, column, scales, prompts) if table.has_column(column) else Scores([], codes)
            for row, (prompt, scale, cell) in enumerate(zip(prompts, scales, cells.scores, strict=False)):
                scores[row] = tasks[prompt].score_in(cell)
                if scale and scores[row] is not None and cell not in scale:
                    where = [self.place(row), prompt and f"prompt {prompt}", trait]
                    check_on_scale(cell, scale, ", ".join(filter(None, where)), may_be_mean=True)
            codes = cells.codes
        except TgodError as error:
            if required:
                raise
            scores, problem = [None] * len(scores), f"The column {column!r} is not used as human scores. {error}"
        ratings, others = [], map(table.optional_column, ("human_code", "role", "rater", "rated_at"))
        for row, (score, code, cell, role, rater, time) in enumerate(zip(scores, codes, *others, strict=True)):
            if score is not None or (code := as_code(cell) or code):
                checked = required or plain_name(role) in (ROUTED, AUDIT)
                ratings.append(
                    Rating(
                        response=self.responses[row].key,
                        trait=trait,
                        score=score,
                        code=code if score is None else "",
                        rater=rater.strip(),
                        time=time.strip() or self.time,
                        role=check_role(role, self.place(row)) if checked else "",
                        place=self.place(row),
                    )
                )
        return ratings, problem

    def place(self, row: int) -> str:
        name = self.responses[row].name
        return self.table.place(row, "" if name == f"row {self.table.row_numbers[row]}" else name)

    def row_named(self, name: str) -> int:
        """By id, or as "row 7"."""
        rows = {own.key: row for row, own in enumerate(self.responses) if own.name == name.strip()}.values()
        found = [*rows] or [row for row, at in enumerate(self.table.row_numbers) if plain_name(name) == f"row {at}"]
        if len(found) != 1:
            raise TgodError(f"{self.table.path} has {len(found)} essays with the id {name!r}. Give an id, or 'row N'.")
        return found[0]


def saved_at(path: Path) -> str:
    return timestamp(path.stat().st_mtime)


def remembered_tasks(table: Table, layout: Layout, stored: Sequence[StoredRow]) -> dict[str, Task]:
    cells, tasks = {t: table.optional_column(layout.name("scale", t)) for t in layout.traits}, {}
    rows_of: dict[str, list[int]] = {}
    for row, own in enumerate(stored):
        rows_of.setdefault(own.prompt, []).append(row)
    for prompt, rows in rows_of.items():
        scales = {t: one_scale([parse_scale(cells[t][row]) for row in rows], table.path) for t in layout.traits}
        known = _with_settings(mine := [stored[row] for row in rows])
        text = "".join(part for _, part in sorted({own.passage_part for own in mine if own.passage_part}))
        lost = known.passage != passage_digest(text) or (not text and any(o.record.code == PROMPT_COPY for o in mine))
        key = max(own.answer_key_text for own in mine)
        kept = key if known.answer_key == passage_digest(key) else None
        tasks[prompt] = Task(scales, None if lost else text, known.distribution, known.zero_means, kept)
    return tasks


def passage_digest(passage: str | None) -> str:
    return "" if passage == "" else digest(passage)[:8]


def one_scale(scales: Sequence[Scale | None], source: object) -> Scale | None:
    if len(found := set(scales) - {None}) > 1:
        raise TgodError(
            f"{source}: one prompt has the scales {' and '.join(sorted(map(str, found)))}. Give one.", "scale"
        )
    return found.pop() if found else None


def scale_in_place_of(stored: Scale | None, stated: Scale) -> Scale:
    """A table keeps a named level as its rank, which another list would give another name."""
    if stored and stored != stated and (stored.has_words or stated.has_words):
        raise TgodError(
            f"This table was scored on the scale {stored}, not on {stated}. To change that, score the original again."
        )
    return stated


def _with_settings(stored: Sequence[StoredRow]) -> StoredRow:
    return next((row for row in stored if row.key), StoredRow(1))


def _column_holding(table: Table, prompts: Sequence[str]) -> str | None:
    columns = zip(table.header, zip(*table.rows, strict=True), strict=True)
    return next(
        (n for n, cells in columns if all(p in ("", c.strip()) for c, p in zip(cells, prompts, strict=True))), None
    )


def _if_changed(rating: Rating, record: Record) -> Rating | None:
    """The user's own column came along into the scored table, so a score there is news only if the log lacks it."""
    known = [old for old in record.ratings if old.trait == rating.trait]
    if any(map(rating.agrees, known)):
        return None
    corrects = any(old.rater == rating.rater for old in known)
    return replace(rating, note="typed into the table", kind="override" if corrects else "rating", saw_engine=corrects)
