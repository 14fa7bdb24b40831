"""A table's rows as responses, each with its key."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tgod.cells import plain_cell, plain_name
from tgod.errors import TgodError
from tgod.limits import check_lengths
from tgod.review.responses import Keys, Response, response_key
from tgod.tables.formats.base import position_in
from tgod.tables.layout import PREDICTED
from tgod.tables.table import Table, is_folder
from tgod.text.essays import is_scorable, is_unreadable
from tgod.text.markup import visible_text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Columns:
    text: str = "text"
    score: str | None = None  # None takes `score`, and likewise `id`
    id: str | None = None
    prompt: str | None = None
    traits: tuple[str, ...] = ("",)
    predicted: str = PREDICTED
    signals: tuple[str, ...] = ()  # of outside scores

    def in_table(self, table: Table) -> Columns:
        """With names in place of numbers. A folder has its own columns, so the options are for the other files."""
        if is_folder(table.path):
            return replace(
                self, text=Columns.text, id=None, score=None if position_in(self.score or "") else self.score
            )
        names: Any = {
            own: table.name_of(name) for own in ("text", "score", "id", "prompt") if (name := getattr(self, own))
        }
        return replace(self, signals=tuple(map(table.name_of, self.signals)), **names)


def plain_cells(table: Table, row: int) -> list[tuple[str, str]]:
    """A row's cells with their columns, whatever their order and however a spreadsheet has written them."""
    cells = zip(table.header, table.rows[row], strict=True)
    return sorted((plain_name(name), plain_cell(cell)) for name, cell in cells if cell.strip())


def responses_of(
    table: Table, columns: Columns, prompts: Sequence[str], keys: Keys | None, stored: Sequence[str]
) -> list[Response]:
    """Without `keys`, the table is our own output, whose rows have `stored` ones that outlive any edit."""
    named = columns.id or ("id" if table.has_column("id") else None)
    ids = [cell.strip() for cell in table.sound_column(named)] if named else [""] * len(table.rows)
    texts, counter, responses = table.column(columns.text), keys or Keys(), []
    check_lengths(texts, lambda row: table.place(row, ids[row]))
    parts, owners = {part for key in stored for part in key.split("-")}, dict[str, tuple[str, str]]()
    signals = [table.numbers(n) if table.has_column(n) else [math.nan] * len(texts) for n in columns.signals]
    has_prompts = bool(columns.prompt) or any(prompts)
    for row, (name, prompt, text) in enumerate(zip(ids, prompts, texts, strict=True)):
        if not prompt and is_scorable(text) and has_prompts:
            raise TgodError(
                f"{table.place(row, name)}: the column {columns.prompt!r} is blank. Name the essay's prompt."
            )
        if name and not keys:
            key = response_key(prompt, name, text)
        else:
            key = counter.of(prompt, name, text, () if name else plain_cells(table, row), table.place(row))
        if own := stored[row]:
            compared = zip(key.split("-")[: 1 + bool(name)], own.split("-"), strict=False)
            moved = any(now != then and now in parts for now, then in compared if is_scorable(text))
            if moved or owners.setdefault(own, (name, text)) != (name, text):
                raise TgodError(
                    f"{table.place(row, name)}: its id, its text and tgod's columns come from different responses. "
                    "Was one column sorted alone, or a row copied? Undo that, or clear tgod's columns in a new row."
                )
        outside = tuple(column[row] for column in signals)
        # The key is of the cell, so that it stays the same whatever a later release makes of its markup.
        if is_unreadable(seen := visible_text(text)) and seen != text and keys:
            log.warning("%s holds no text, so it goes to a human: %s", table.cell_place(row, columns.text), seen)
        responses.append(Response(own or key, name or f"row {table.row_numbers[row]}", prompt, seen, outside))
    return responses
