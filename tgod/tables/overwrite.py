"""The one guard on every table that tgod replaces: no rating is lost, wherever in it somebody typed one."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tgod.errors import TgodError
from tgod.files import check_output
from tgod.review.responses import text_part
from tgod.tables.essay_file import EssayFile
from tgod.tables.layout import PREDICTED, Layout
from tgod.tables.responses import Columns, plain_cells
from tgod.tables.sheets import OUR_COLUMNS
from tgod.tables.table import Table, check_format, read_header, read_parts
from tgod.text.cells import UNSCORED, plain_cell, plain_name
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
                self._at_risk.update(self._facts(part, everything=False))
        except TgodError as error:
            raise TgodError(f"{path} exists and may hold someone's ratings. Choose another name.") from error

    def will_hold(self, part: Callable[[], Table]) -> None:
        if self._at_risk:
            self._at_risk -= Counter(self._facts(part(), everything=True))

    def check(self, table: Callable[[], Table] | None = None) -> None:
        """Given the new table, or once `will_hold` has seen all its parts."""
        if table:
            self.will_hold(table)
        if self._at_risk:
            (name, *_), column, value = next(iter(self._at_risk))
            example = f"{value[:20]} in {column}" + f" for the id {name[:20]}" * bool(name)
            raise TgodError(
                f"{self.path} exists and may hold someone's ratings: it has human scores that the new table would "
                f"lose, such as {example}. Choose another name."
            )

    def write(self, table: Table) -> None:
        self.check(lambda: table)
        table.write()

    def _parts(self) -> Iterator[Table]:
        key = ""
        read_header(self.path, key)  # refuses a workbook with a second worksheet, which we would not copy
        with suppress(TgodError):
            read_header(self.path, self._columns.text)
            key = self._columns.text
        return read_parts(self.path, key, allow_empty=True)

    def _facts(self, table: Table, everything: bool) -> Iterator[Fact]:
        """Without `everything`, only what tgod did not write itself, and the ratings."""
        predicted = next((name for name in (self._columns.predicted, PREDICTED) if Layout.find(table, name)), None)
        if predicted:
            ids = self._columns.id if table.has_column(self._columns.id or "id") else None
            file = EssayFile.of_scored(table, replace(self._columns, id=ids, prompt=None, predicted=predicted))
            yield from _scored_facts(file, everything)
            return
        names, generated = list(map(plain_name, table.header)), self._generated
        if {"id", "text", "role", "key"} <= set(names):
            generated = {name for name in names if name in OUR_COLUMNS or name.endswith("scale")}
        for name, text, cells in zip(*map(table.optional_column, ("id", "text")), table.rows, strict=True):
            for column, cell in zip(names, cells, strict=True):
                typed = column not in generated or (column not in _LABELS and _TYPED_SCORE.fullmatch(cell.strip()))
                if typed and column not in self._measured and plain_cell(cell) not in UNSCORED:
                    yield (plain_cell(name), text_key(text)), f"the column {column[:20]!r}", plain_cell(cell)


def _scored_facts(file: EssayFile, everything: bool) -> Iterator[Fact]:
    project, columns = file.project(file.tasks, {}), file.columns
    labels = set(map(plain_name, (columns.id or "id", columns.text, columns.prompt or "")))
    own = {
        (r.response, r.trait, r.score)
        for trait in columns.traits
        for r in file.own_ratings(trait, file.tasks, False)[0]
    }
    for row, name in enumerate(map(plain_cell, file.table.optional_column(columns.id or "id"))):
        response, checksum = file.responses[row], file.stored[row].checksum
        who, edited = (name, text_part(response.key), response.prompt), checksum != file.checksums[row]
        ratings = [rating for rating in project.records[response.key].ratings if rating.kind != "repeat"]
        # A score from the user's own column lives in their input, where they may correct it. Its row must stay, though.
        copied = [r for r in ratings if not (edited or r.rater or r.note) and (r.response, r.trait, r.score) in own]
        if copied or everything:
            yield (name, "" if name else who[1], response.prompt), "the row", "a score"
        for rating in ratings:
            if everything or rating not in copied:
                yield who, "its ratings", f"{rating.trait} {rating.value}".strip()
        if everything or edited:
            for column, cell in plain_cells(file.table, row):
                # A row without a checksum may never have been edited, so its text alone does not keep the file.
                if cell not in UNSCORED and (checksum or column not in labels):
                    yield who, f"the column {column[:20]!r}", cell
