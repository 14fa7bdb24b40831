"""The one guard on every table that tgod replaces: no rating is lost, wherever in it somebody typed one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tgod.cells import UNSCORED, plain_cell, plain_name
from tgod.errors import TgodError
from tgod.files import check_output
from tgod.review.project import Project
from tgod.review.responses import text_part
from tgod.tables.essay_file import EssayFile
from tgod.tables.layout import PREDICTED, Layout
from tgod.tables.responses import Columns, plain_cells
from tgod.tables.sheets import OUR_COLUMNS
from tgod.tables.table import Table, check_format, read_header, read_parts
from tgod.text.essays import text_key

_TYPED_SCORE = re.compile(r"-?\d{1,4}([.,]\d\d?)?")
_LABELS = ("id", "prompt", "rater")
Fact = tuple[tuple[str, ...], str, str]  # a response, a column or trait, and what it holds


class Output:
    """A table's destination. Whatever people put into the file that is there must also be in the new one."""

    def __init__(
        self,
        path: Path,
        *inputs: Path | None,
        columns: Columns | None = None,
        generated: Collection[str] = (),
        measured: Collection[str] = (),
    ) -> None:
        """The command fills the `generated` columns itself. In the `measured` ones, even a round number is its own."""
        check_format(path)
        check_output(path, *inputs)
        self.path, self._columns, self._at_risk = path, columns or Columns(), Counter[Fact]()
        self._generated, self._measured = set(map(plain_name, generated)), set(map(plain_name, measured))
        try:
            for part in self._parts() if path.exists() and path.stat().st_size else []:
                self._at_risk.update(self._facts(part))
        except TgodError as error:
            raise TgodError(f"{path} exists and may hold someone's ratings. Choose another name.") from error

    @property
    def holds_ratings(self) -> bool:
        return bool(self._at_risk)

    def will_hold(self, file: EssayFile, project: Project) -> None:
        """The new table has this project, or this part of it. That is known before any long work."""
        if self._at_risk:
            self._keep(_scored_facts(file, project, {who[0] for who, *_ in self._at_risk}))

    def check(self, table: Table | None = None) -> None:
        """Given the new table, or once `will_hold` has seen all of it."""
        if table and self._at_risk:
            self._keep(self._facts(table, {who[0] for who, *_ in self._at_risk}))
        if self._at_risk:
            (name, *_), column, value = next(iter(self._at_risk))
            example = f"{value[:20]} in {column}" + f" for the id {name[:20]}" * bool(name)
            raise TgodError(
                f"{self.path} exists and may hold someone's ratings: it has human scores that the new table would "
                f"lose, such as {example}. Choose another name."
            )

    def write(self, table: Table) -> None:
        self.check(table)
        table.write()

    def _keep(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if (left := self._at_risk.pop(fact, 0)) > 1:
                self._at_risk[fact] = left - 1

    def _parts(self) -> Iterator[Table]:
        key = ""
        read_header(self.path, key)  # refuses a workbook with a second worksheet, which we would not copy
        with suppress(TgodError):
            read_header(self.path, self._columns.text)
            key = self._columns.text
        return read_parts(self.path, key, allow_empty=True)

    def _facts(self, table: Table, ids: Collection[str] | None = None) -> Iterator[Fact]:
        """The ratings and whatever tgod did not write itself. With `ids`, all that those rows hold."""
        predicted = next((name for name in (self._columns.predicted, PREDICTED) if Layout.find(table, name)), None)
        if predicted:
            id_column = self._columns.id if table.has_column(self._columns.id or "id") else None
            file = EssayFile.of_scored(table, replace(self._columns, id=id_column, prompt=None, predicted=predicted))
            yield from _scored_facts(file, file.project(file.tasks, {}), ids)
            return
        names, generated = list(map(plain_name, table.header)), self._generated
        if {"id", "text", "role", "key"} <= set(names):
            generated = {name for name in names if name in OUR_COLUMNS or name.endswith("scale")}
        for name, text, cells in zip(*map(table.optional_column, ("id", "text")), table.rows, strict=True):
            for column, cell in zip(names, cells, strict=True):
                typed = column not in generated or (column not in _LABELS and _TYPED_SCORE.fullmatch(cell.strip()))
                if typed and column not in self._measured and plain_cell(cell) not in UNSCORED:
                    yield (plain_cell(name), text_key(text)), f"the column {column[:20]!r}", plain_cell(cell)


def _scored_facts(file: EssayFile, project: Project, ids: Collection[str] | None) -> Iterator[Fact]:
    columns, everything = file.columns, ids is not None
    labels = set(map(plain_name, (columns.id or "id", columns.text, columns.prompt or "")))
    given = (rating for trait in columns.traits for rating in file.own_ratings(trait, file.tasks, False)[0])
    own = {(rating.response, rating.trait, rating.score) for rating in given}
    for row, name in enumerate(map(plain_cell, file.table.optional_column(columns.id or "id"))):
        if ids is not None and name not in ids:
            continue
        response, checksum = file.responses[row], "" if everything else file.stored[row].checksum
        who = (name, text_part(response.key), response.prompt)
        edited = everything or checksum != file.checksums[row]
        ratings = [rating for rating in project.records[response.key].ratings if rating.kind != "repeat"]
        # A score from the user's own column lives in their input, where they may correct it. Its row must stay, though.
        copied = [r for r in ratings if not (edited or r.rater or r.note) and (r.response, r.trait, r.score) in own]
        if copied or everything:
            yield (name, "" if name else who[1], response.prompt), "the row", "a score"
        yield from (
            (who, "its ratings", f"{r.trait} {r.value(project.scale_of(r))}".strip())
            for r in ratings
            if r not in copied
        )
        for column, cell in plain_cells(file.table, row) if edited else []:
            # A row without a checksum may never have been edited, so its text alone does not keep the file.
            if cell not in UNSCORED and (everything or checksum or column not in labels):
                yield who, f"the column {column[:20]!r}", cell
