"""Rating sheets: essays sent out for a human score, and the ratings that come back.

Raters sort these and Excel rewrites ids, so rows are matched by a key made from the essay's text. Where a text occurs
more than once, the key also says which response it is.
"""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tgod.cells import UNSCORED, plain_cell, plain_name, plain_word
from tgod.engine.code_names import as_code
from tgod.engine.labels import check_role
from tgod.errors import TgodError
from tgod.review.project import Project
from tgod.review.queue import Request
from tgod.review.ratings import Rating
from tgod.review.responses import Response, text_part
from tgod.review.results import RESOLUTION
from tgod.scale import Scale, format_scale, parse_scale
from tgod.tables.essay_file import EssayFile, saved_at
from tgod.tables.roster import ID_COLUMNS, Roster, column_for, exactly, in_prompt, shape
from tgod.tables.score_cells import read_scores
from tgod.tables.student_rows import students_only
from tgod.tables.table import Table, read_table
from tgod.text.essays import text_key
from tgod.text.task import Task

OUR_COLUMNS = ("id", "prompt", "text", "role", "round", "key", "rater", "traits to rate", "disputed traits")
_KEY = re.compile(r"\s*k[\da-f]{13}", re.IGNORECASE)

log = logging.getLogger(__name__)


def sheet_table(
    file: EssayFile, target: Path, requests: Sequence[Request], rater: str = "", resolving: bool = False
) -> Table:
    """Prompt by prompt, in the order of the keys, which tells a rater nothing about the essays."""
    requests = sorted(requests, key=lambda request: (request.response.prompt, request.response.key))
    responses, traits, count = [request.response for request in requests], file.columns.traits, len(requests)
    columns = {"id": [response.name for response in responses]}
    if any(response.prompt for response in responses):
        columns["prompt"] = [response.prompt for response in responses]
    columns["text"] = [response.text for response in responses]
    wanted = [[trait for trait in traits if trait in request.scales] for request in requests]
    if len(traits) > 1 and (resolving or any(len(own) < len(traits) for own in wanted)):
        columns["disputed_traits" if resolving else "traits_to_rate"] = list(map(", ".join, wanted))
    for trait in traits:
        columns[trait or "score"] = [""] * count
        columns[_scale_column(trait)] = [format_scale(request.scales.get(trait)) for request in requests]
    columns |= {"human_code": [""] * count, "role": [request.role for request in requests]}
    columns |= {"round": [RESOLUTION] * count} if resolving else {}
    columns |= {"rater": [rater] * count} if rater else {}
    copies = Counter(map(text_part, {response.key for response in file.responses}))
    columns["key"] = [r.key if copies[text_part(r.key)] > 1 else text_part(r.key) for r in responses]
    return replace(file.table.bound_for(target), header=[], rows=[[] for _ in requests]).with_columns(columns)


class Sheet:
    """One of our sheets, or a plain list of ids and scores."""

    def __init__(self, path: Path, file: EssayFile, rater: str) -> None:
        self.file, self.rater, self.table = file, rater, _read(path, file)
        table, columns = self.table, file.columns
        # A gradebook can have a column of that name too, such as an answer key.
        self.has_keys = any(map(_KEY.match, table.optional_column("key"))) or all(
            map(table.has_column, ("key", "role"))
        )
        score = "score" if self.has_keys else column_for(table, file, "score", "score")
        self.columns = {t: t or score for t in columns.traits if self.has_keys or not t or table.has_column(t)}
        ids = "id" if self.has_keys and table.has_column("id") else column_for(table, file, "id", *ID_COLUMNS)
        if not self.has_keys:
            roster, names = self._roster, table.column(ids)
            kept = set(students_only(table, next(iter(self.columns.values()), score), ids, has_text=False).row_numbers)
            rows = enumerate(zip(table.row_numbers, names, strict=True))
            self.table = table = table.only([at for at, (row, name) in rows if row in kept or roster.named(name, "")])
        self.codes = list(map(as_code, table.optional_column("human_code")))
        self.ids = [cell.strip() for cell in (table.optional_column(ids) if self.has_keys else table.sound_column(ids))]
        self.prompts = table.optional_column(column_for(table, file, "prompt", "prompt"))
        self.rated = [
            bool(code) or not all(plain_word(cell) in UNSCORED for cell in cells)
            for code, *cells in zip(self.codes, *map(table.column, self.columns.values()), strict=True)
        ]
        self.responses = dict(self._by_key() if self.has_keys else self._by_id())

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.file)

    def place(self, row: int) -> str:
        return self.table.place(row, self.ids[row])

    def scales(self, trait: str) -> dict[str, set[Scale | None]]:
        """By prompt."""
        found, cells = defaultdict(set), self.table.optional_column(_scale_column(trait))
        for row, response in self.responses.items():
            with nullcontext() if self.has_keys else suppress(TgodError):  # Moodle has its own column of that name
                found[response.prompt].add(parse_scale(cells[row]))
        return found

    def add_to(self, project: Project, gradebook: Task) -> None:
        """`gradebook` says how a plain list writes that a response has no score."""
        ratings, time = [], saved_at(self.table.path)
        roles, rounds, raters, times = map(self.table.optional_column, ("role", "round", "rater", "rated_at"))
        matched, prompts = self.table.only(list(self.responses)), [own.prompt for own in self.responses.values()]
        found = {
            trait: read_scores(matched, column, [project.groups[own].task.scales[trait] for own in prompts], prompts)
            for trait, column in self.columns.items()
        }
        for at, (row, response) in enumerate(self.responses.items()):
            rating = Rating(
                response=response.key,
                rater=raters[row].strip(),
                time=times[row].strip() or time,
                role=check_role(roles[row], self.place(row)),
                kind="resolution" if plain_name(rounds[row]) == RESOLUTION else "rating",
                place=self.place(row),
            )
            for trait in self.file.columns.traits:
                cell, code = (found[trait].scores[at], found[trait].codes[at]) if trait in found else (math.nan, "")
                score = (Task() if self.has_keys else gradebook).score_in(cell)
                if (code := self.codes[row] or code) and score is not None:
                    raise TgodError(f"{rating.place} has both a score and a code. Keep one of them.")
                if code or score is not None:
                    ratings.append(replace(rating, trait=trait, score=score, code=code))
        copy: Any = {"kind": "repeat"} if _is_renamed_copy(project, ratings, self.rater) else {}
        named = [rating if rating.rater else replace(rating, rater=self.rater, **copy) for rating in ratings]
        new = {
            rating.response for rating in project.rate(named, may_be_means=not self.has_keys) if rating.kind != "repeat"
        }
        by = ", ".join(sorted({rating.rater for rating in named})[:5]) or "nobody"
        counts = sum(self.rated), len(self.rated), len(new)
        log.info("Ratings in %s: %d of %d rows, of which %d are new. Rated by: %s.", self.table.path, *counts, by)

    def _by_key(self) -> Iterator[tuple[int, Response]]:
        with_text = defaultdict[str, dict[str, Response]](dict)
        for response in self.file.responses:
            with_text[text_part(response.key)][response.key] = response
        for row, (cell, text) in enumerate(
            zip(self.table.column("key"), self.table.optional_column("text"), strict=True)
        ):
            key = cell.strip().lower()
            copies = with_text.get(text_part(key), {})
            found = [copies[key]] if key in copies else self._among(row, key, list(copies.values()))
            is_anothers = text.strip() and (shown := text_key(text)) in with_text and shown != text_part(key)
            if len(found) == 1 and is_anothers and shown != text_key(found[0].text):
                raise TgodError(
                    f"{self.place(row)}: the text belongs to another row's key. Was one column sorted alone?"
                )
            if len(found) == 1:
                yield row, found[0]
            elif self.rated[row] and not copies:
                raise TgodError(
                    f"{self.place(row)}: no essay in {self.file.table.path} has the key {key[:20]!r}. "
                    "The sheet is for another file, or the essay or its key was edited."
                )
            elif self.rated[row]:
                raise TgodError(
                    f"{self.place(row)}: {self.file.table.path} has this text, but not once with this id and prompt. "
                    "A rating is never moved to another response. Correct the id, or remove the row."
                )

    def _among(self, row: int, key: str, copies: list[Response]) -> list[Response]:
        """The key names a text, and the prompt and the id have to say which response it is."""
        candidates, name, copy = (
            in_prompt(self.prompts[row], copies),
            plain_cell(self.ids[row]),
            key.partition("-")[2] or "1",
        )
        # Older sheets number a text's copies through the file. Only those may rely on the number of a row.
        numbered, has_id = copy.isdecimal(), not name.startswith("row ")
        same = exactly(self.ids[row], [r for r in candidates if plain_cell(r.name) == name])
        if same and (has_id or numbered):
            return same
        # A lone text needs no id, unless that looks like another student's and not like a spreadsheet's rewriting.
        another = has_id and any(shape(name) == shape(plain_cell(r.name)) for r in candidates)
        return candidates if len(candidates) == 1 and numbered and int(copy) <= len(copies) and not another else []

    def _by_id(self) -> Iterator[tuple[int, Response]]:
        for row, (name, prompt) in enumerate(zip(self.ids, self.prompts, strict=True)):
            if len(copies := self._roster.named(name, prompt)) == 1:
                yield row, copies[0]
            elif self.rated[row]:
                raise TgodError(
                    f"{self.place(row)}: {self.file.table.path} has {len(copies)} essays with this id. "
                    "It needs exactly one."
                )


def read_sheets(paths: Sequence[Path], file: EssayFile) -> list[Sheet]:
    """Where a sheet names no rater, its file's name stands for one. Third raters' sheets come last."""
    stems = Counter(path.stem for path in {path.resolve() for path in paths})
    sheets = [Sheet(p, file, p.stem if stems[p.stem] < 2 else "/".join(p.resolve().parts[-2:])) for p in paths]
    return sorted(sheets, key=lambda sheet: RESOLUTION in map(plain_name, sheet.table.optional_column("round")))


def _read(path: Path, file: EssayFile) -> Table:
    names = [trait or "score" for trait in file.columns.traits] + [
        *filter(None, [file.columns.score, file.options.score])
    ]
    for name in names[:-1]:
        with suppress(TgodError):
            return read_table(path, name)
    return read_table(path, names[-1])


def _is_renamed_copy(project: Project, ratings: Sequence[Rating], name: str) -> bool:
    """One of two raters' sheets that comes again under a new name must not settle their dispute as a third rater."""
    log, by_rater = project.ratings, defaultdict(set)
    counts = Counter((old.response, old.trait) for old in log if old.kind == "rating")
    for old in log:
        by_rater[old.rater].add((old.response, old.trait, old.score, old.kind))
    given = {(new.response, new.trait, new.score, new.kind) for new in ratings}
    is_third = any(new.kind == "rating" and counts[new.response, new.trait] > 1 for new in ratings)
    return is_third and name not in by_rater and given in by_rater.values()


def _scale_column(trait: str) -> str:
    return f"{trait}_scale" if trait else "scale"
