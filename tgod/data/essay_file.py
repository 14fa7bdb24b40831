"""A user's table of essays, with the human scores from it, from an earlier run and from any rating sheets."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tgod.data.codes import as_code
from tgod.data.essays import is_scorable, row_keys
from tgod.data.formats.base import plain_name
from tgod.data.scored_table import ScoredTable, rows_by_prompt
from tgod.data.sheets import Request, Sheet
from tgod.data.table import Table, check_format, read_table, read_text
from tgod.errors import TgodError
from tgod.files import check_output
from tgod.limits import check_lengths
from tgod.scale import Scale

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Columns:
    text: str = "text"
    score: str | None = None  # None takes `score`, and likewise `id`
    id: str | None = None
    prompt: str | None = None
    traits: tuple[str, ...] = ("",)


@dataclass(frozen=True)
class HumanScores:
    scores: list[float]  # NaN where there is none
    roles: list[str]
    places: list[str]  # where each score was written, for messages

    def only(self, rows: np.ndarray) -> "HumanScores":
        return HumanScores(
            [self.scores[i] for i in rows], [self.roles[i] for i in rows], [self.places[i] for i in rows]
        )


class EssayFile:
    def __init__(
        self, table: Table, columns: Columns, sheets: Sequence[Path] = (), scored_as: str | None = None
    ) -> None:
        """`scored_as` names the predicted column if the file is our own output, which then gives prompts and traits."""
        self.columns = columns
        self.earlier = ScoredTable.read(table, scored_as) if scored_as else None
        self.table = self.earlier.table if self.earlier else table
        self.texts = self.table.column(columns.text)
        self.ids = self.table.column(columns.id) if columns.id else self.table.optional_column("id")
        check_lengths(self.texts, self.place)
        self.has_prompts = self.earlier.has_prompts if self.earlier else bool(columns.prompt)
        self.traits = self.earlier.layout.traits if self.earlier else columns.traits
        self.prompts = self.earlier.cohort.tolist() if self.earlier else self._prompts()
        self.sheets = [Sheet(sheet, self.traits, columns.score) for sheet in sheets]
        for sheet in self.sheets:
            rated = sum(map(sheet.is_rated, range(len(sheet.keys))))
            log.info("Ratings in %s: %d of %d rows", sheet.table.path, rated, len(sheet.keys))

    @classmethod
    def read(
        cls,
        path: Path,
        columns: Columns,
        sheets: Sequence[Path] = (),
        scored_as: str | None = None,
        limited: bool = False,
    ) -> "EssayFile":
        return cls(read_table(path, columns.text, limited=limited), columns, sheets, scored_as)

    @cached_property
    def keys(self) -> list[str]:
        return row_keys(self.texts)

    @cached_property
    def sheet_rows(self) -> list[tuple[Sheet, int, int]]:
        """Each sheet's rows, with the essay that each is about."""
        return [(sheet, *pair) for sheet in self.sheets for pair in sheet.matches(self.keys, self.ids, self.table.path)]

    @cached_property
    def rows_by_prompt(self) -> dict[str, np.ndarray]:
        return rows_by_prompt(self.prompts, self.has_prompts)

    @property
    def prompt_column(self) -> str | None:
        """After an earlier run, the user's column that its prompts came from."""
        if self.columns.prompt or not any(self.prompts):
            return self.columns.prompt
        columns = zip(self.table.header, zip(*self.table.rows, strict=True), strict=True)
        return next((name for name, cells in columns if list(map(str.strip, cells)) == self.prompts), None)

    def place(self, row: int) -> str:
        return self.table.place(row, self.ids[row])

    def name(self, row: int) -> str:
        return self.ids[row] or f"row {self.table.row_numbers[row]}"

    def row_named(self, name: str) -> int:
        """By id, or as "row 7"."""
        rows = [row for row, essay in enumerate(self.ids) if essay.strip() == name.strip()]
        rows = rows or [row for row, number in enumerate(self.table.row_numbers) if plain_name(name) == f"row {number}"]
        if len(rows) != 1:
            raise TgodError(f"{self.table.path} has {len(rows)} essays with the id {name!r}. Give an id, or 'row N'.")
        return rows[0]

    def request(self, row: int, role: str, scales: dict[str, Scale | None]) -> Request:
        return Request(self.name(row), self.prompts[row], self.texts[row], self.keys[row], role, scales)

    def human_scores(self, trait: str, required: bool) -> HumanScores:
        """Unless scores are `required` and there is no other source, the table need not have a column for them."""
        column, count = trait or self.columns.score or "score", len(self.texts)
        expected = (
            (self.columns.score and not any(sheet.table.has_column(column) for sheet in self.sheets))
            or (required and not (self.sheets or self.earlier))
            or self.table.has_column(column)
        )
        if expected and self.table.path.is_dir():
            raise TgodError(f"A folder holds no scores. Give them with --scores FILE, a table of id and {column}.")
        own = self.table.numbers(column) if expected else [math.nan] * count
        human = HumanScores(own, self.table.optional_column("role"), list(map(self.place, range(count))))

        def add(essay: int, score: float, role: str, place: str) -> None:
            if math.isnan(score):
                return
            if math.isnan(human.scores[essay]):
                human.scores[essay], human.roles[essay], human.places[essay] = score, role, place
            elif human.scores[essay] == score:
                human.roles[essay] = human.roles[essay].strip() or role
            else:
                raise TgodError(
                    f"{place} gives {score:g}, but {human.places[essay]} gives the same essay "
                    f"{human.scores[essay]:g}. Keep one of them, or settle two raters' sheets with `tgod resolve`."
                )

        if self.earlier:
            earlier, name = self.earlier.traits[trait], self.earlier.layout.name("human", trait)
            for essay in range(count):
                add(essay, float(earlier.human[essay]), earlier.role[essay], f"{self.place(essay)}, column {name},")
        for sheet, row, essay in self.sheet_rows:
            add(essay, sheet.scores[trait][row], sheet.roles[row], sheet.place(row))
        return human

    @cached_property
    def human_codes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each essay's code or "", and the role of the sheet that gave it."""
        codes = np.array(list(map(as_code, self.table.optional_column("human_code"))), object)
        roles = np.full(len(codes), "", object)
        if self.earlier:
            coded = self.earlier.human_coded
            codes[coded], roles[coded] = self.earlier.code[coded], self.earlier.roles[coded]
        for sheet, row, essay in self.sheet_rows:
            if sheet.codes[row]:
                codes[essay], roles[essay] = sheet.codes[row], sheet.roles[row]
        return codes, roles

    def scales(self, options: Sequence[str]) -> dict[tuple[str, str], Scale | None]:
        """By prompt and trait, from [NAME=]MIN:MAX[:STEP] options, or else from the sheets and any earlier run."""
        stated = {
            plain_name(name): Scale.parse(scale) for name, _, scale in (option.rpartition("=") for option in options)
        }
        scales, names = {}, {""}
        for prompt, trait in ((prompt, trait) for prompt in self.rows_by_prompt for trait in self.traits):
            own = [plain_name(name) for name in (f"{prompt}/{trait}", trait or prompt, prompt or trait, "")]
            names.update(own)
            found = {sheet.scales[trait][row] for sheet, row, essay in self.sheet_rows if self.prompts[essay] == prompt}
            found |= (
                {self.earlier.traits[trait].scale[row] for row in self.rows_by_prompt[prompt]}
                if self.earlier
                else set()
            )
            found = {stated[name] for name in [name for name in own if name in stated][:1]} or found - {None}
            if len(found) > 1:
                raise TgodError(f"The sheets name the scales {' and '.join(sorted(map(str, found)))}. Give --scale.")
            scales[prompt, trait] = found.pop() if found else None
        if unknown := sorted(stated.keys() - names):
            raise TgodError(
                f"--scale names {unknown[0]!r}, which is neither a trait nor a prompt of {self.table.path}."
            )
        return scales

    def passages(self, path: Path | None) -> dict[str, str]:
        """By prompt: one file for all, or a folder of prompt-NAME.txt."""
        if path and not path.is_dir() and len(self.rows_by_prompt) > 1:
            raise TgodError("With several prompts, --prompt is a folder that holds prompt-NAME.txt for each.")
        files = {name: path / f"prompt-{name}.txt" if path and path.is_dir() else path for name in self.rows_by_prompt}
        return {name: read_text(file) if file else "" for name, file in files.items()}

    def check_output(self, out: Path, *other_inputs: Path | None) -> None:
        check_format(out)
        check_output(out, self.table.path, *(sheet.table.path for sheet in self.sheets), *other_inputs)

    def _prompts(self) -> list[str]:
        if not self.columns.prompt:
            return [""] * len(self.texts)
        prompts = [cell.strip() for cell in self.table.column(self.columns.prompt)]
        for row, prompt in enumerate(prompts):
            if not prompt and is_scorable(self.texts[row]):
                raise TgodError(
                    f"{self.place(row)}: the column {self.columns.prompt!r} is blank. Name the essay's prompt."
                )
        return prompts
