"""The way back: final scores in the blanks of the user's own grade column, in a copy that can be uploaded again."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from tgod.cells import NUMBER, number_in
from tgod.errors import TgodError
from tgod.review.project import Project
from tgod.review.responses import Keys
from tgod.review.results import Result
from tgod.scale import score_name
from tgod.tables.essay_file import EssayFile
from tgod.tables.layout import Layout
from tgod.tables.overwrite import Output
from tgod.tables.roster import ID_COLUMNS, Roster, column_for
from tgod.tables.student_rows import students_only
from tgod.tables.table import Table, is_folder, read_table, write_filled

NAMED = 10

log = logging.getLogger(__name__)


@dataclass
class Gradebook:
    table: Table
    key_column: str | None  # None if the table is only the user's part of a file, which therefore cannot be copied
    columns: dict[str, str]  # by trait
    keys: dict[int, str]  # each row's response, by the row's number
    _finals: dict[str, dict[str, str]] = field(default_factory=dict)  # by response, and then by trait
    _names: dict[str, str] = field(default_factory=dict)
    _zero_is_blank: set[str] = field(default_factory=set)
    _waiting: set[str] = field(default_factory=set)

    @classmethod
    def find(cls, file: EssayFile, into: Sequence[str], stated: Path | None, others: Iterable[Path]) -> Gradebook:
        """The `stated` file, or else the first of the responses' table and the `others` that has these columns."""
        traits, problems = file.columns.traits, []
        if len(into) != len(traits):
            raise TgodError(f"Give a column to fill for each of the {len(traits)} traits, in their order.")
        for path in [stated] if stated else [*[file.table.path] * (not is_folder(file.table.path)), *others]:
            is_own = path.resolve() == file.table.path.resolve()
            key_column = None if is_own and file.stored else file.columns.text if is_own else into[0]
            try:
                table = read_table(path, key_column) if key_column else file.table
                for name in into:
                    table.index(name)
            except TgodError as error:
                problems.append(error)
                continue
            if Layout.find(table, file.columns.predicted):
                raise TgodError(f"{path} is tgod's own output, and not a gradebook.")
            rows = dict(zip(file.table.row_numbers, (response.key for response in file.responses), strict=True))
            keys = rows if is_own else _match(table, into[0], file)
            return cls(table, key_column, dict(zip(traits, into, strict=True)), keys)
        if problems:
            raise problems[-1]
        raise TgodError("A folder has no column to fill. Give the gradebook.", "gradebook")

    def add(self, project: Project, results: Mapping[str, Result]) -> Self:
        for key, result in results.items():
            self._names[key] = project.responses[key].name
            task = project.groups[project.responses[key].prompt].task
            # A human's score stands while the response waits for its other traits.
            finals = {t: own.final for t, own in result.traits.items() if not result.review or own.human is not None}
            self._finals[key] = {t: score_name(own, task.scales[t]) for t, own in finals.items() if own is not None}
            self._waiting.update([key] * bool(result.review))
            self._zero_is_blank.update([key] * (task.zero_means == "unscored"))
        return self

    def write(self, out: Output) -> None:
        table, cells, counts = self.table, dict[int, dict[int, str]](), Counter[str]()
        rows, places = [list(row) for row in table.rows], {t: table.index(own) for t, own in self.columns.items()}
        for number, row in zip(table.row_numbers, rows, strict=True):
            for trait, place in places.items() if (key := self.keys.get(number, "")) else []:
                there = number_in(row[place])
                if there is None or not (math.isnan(there) or (there == 0 and key in self._zero_is_blank)):
                    counts["kept"] += 1
                elif final := self._finals[key].get(trait):
                    is_decimal = table.delimiter == ";" and NUMBER.fullmatch(final)
                    cells.setdefault(number, {})[place] = row[place] = final.replace(".", ",") if is_decimal else final
                else:
                    counts["waiting" if key in self._waiting else "coded"] += 1
        filled = replace(table, rows=rows, numeric=_still_numeric(table, cells)).bound_for(out.path)
        out.check(filled)
        write_filled(table, self.key_column, cells, filled)
        log.info(
            "Wrote %s, a copy of %s with %d blanks filled. It keeps %d scores that were there. Left blank: %d that "
            "wait for a human, and %d with a code such as No Response.",
            *(out.path, table.path, sum(map(len, cells.values())), counts["kept"], counts["waiting"], counts["coded"]),
        )
        if absent := [self._names[key] for key in self._names.keys() - self.keys.values()]:
            listed = ", ".join(sorted(absent)[:NAMED]) + ", ..." * (len(absent) > NAMED)
            log.warning("%s has no row for %d responses: %s.", table.path, len(absent), listed)


def _match(table: Table, column: str, file: EssayFile) -> dict[int, str]:
    """By id. Without one, the table must be the one that was scored."""
    ids = column_for(table, file, "id", *ID_COLUMNS)
    has_ids = file.table.has_column(file.columns.id or "id")
    if not has_ids and table.has_column(file.columns.text):
        own, known = EssayFile.of(table, file.columns, Keys()), {response.key for response in file.responses}
        rows = zip(own.table.row_numbers, own.responses, strict=True)
        return {number: response.key for number, response in rows if response.key in known}
    table, roster = students_only(table, column, ids, has_text=False), Roster(file)
    prompts = table.optional_column(column_for(table, file, "prompt", "prompt"))
    found = map(roster.named, map(str.strip, table.sound_column(ids)), prompts, strict=True)
    keys = {number: own[0].key for number, own in zip(table.row_numbers, found, strict=True) if len(own) == 1}
    if not keys:
        raise TgodError(f"No id in the column {ids!r} of {table.path} names one response of {file.table.path}.")
    return keys


def _still_numeric(table: Table, cells: Mapping[int, Mapping[int, str]]) -> dict[str, type]:
    """A typed column of whole numbers may now hold a half, and an empty one a level's name."""
    numeric = dict(table.numeric or {})
    for place, cell in {pair for own in cells.values() for pair in own.items()}:
        if not NUMBER.fullmatch(cell):
            numeric.pop(table.header[place], None)
        elif "." in cell and table.header[place] in numeric:
            numeric[table.header[place]] = float
    return numeric
