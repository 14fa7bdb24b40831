"""Rating sheets: essays sent out for a human score, and the scores that come back.

Raters sort these and Excel rewrites ids, so rows are matched by a key made from the essay's text.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tgod.data.essays import essay_key
from tgod.data.labels import SAMPLE
from tgod.data.table import Table, read_table
from tgod.errors import TgodError
from tgod.scale import Scale

HEADER = ["id", "text", "score", "scale", "role", "key"]


def write_sheet(source: Table, target: Path, ids: Sequence[str], texts: Sequence[str], scale: Scale) -> None:
    """In the order of the keys, which tells a rater nothing about the essays."""
    # Excel would turn "1:6" into a time of day.
    spelt = str(scale).replace(":", " to ", 1).replace(":", " by ")
    rows = [[essay, text, "", spelt, SAMPLE, essay_key(text)] for essay, text in zip(ids, texts, strict=True)]
    replace(source.bound_for(target), header=HEADER, rows=sorted(rows, key=lambda row: row[-1])).write()


def protect_ratings(path: Path, only_sheets: bool) -> None:
    """Refuse to replace a sheet that someone has started on, or with `only_sheets`, anything but a blank sheet."""
    if not path.exists():
        return
    try:
        table = read_table(path, "key")
    except TgodError:
        table = None
    if table and all(map(table.has_column, HEADER)):
        safe = len(table.header) == len(HEADER) and not any(cell.strip() for cell in table.column("score"))
    else:
        safe = not only_sheets
    if not safe:
        raise TgodError(f"{path} exists and may hold someone's ratings. Choose another name.")


class Sheet:
    def __init__(self, path: Path) -> None:
        self.table = read_table(path, "key")
        self.keys = [cell.strip().lower() for cell in self.table.column("key")]
        self.scores = self.table.numbers("score")
        self.ids = self.table.optional_column("id")
        self.roles = self.table.optional_column("role")

    @property
    def scales(self) -> set[Scale]:
        cells = {cell.strip().lower() for cell in self.table.optional_column("scale")} - {""}
        return {Scale.parse(cell.replace(" to ", ":").replace(" by ", ":")) for cell in cells}

    def place(self, row: int) -> str:
        return self.table.place(row, self.ids[row])

    def matches(self, texts: Sequence[str], source: Path) -> list[tuple[int, int]]:
        """Pairs of a scored row here and its essay among `texts`."""
        essay_of = {essay_key(text): essay for essay, text in reversed(list(enumerate(texts)))}
        shown = [essay_of.get(essay_key(text)) if text.strip() else None for text in self.table.optional_column("text")]
        pairs = []
        for row, key in enumerate(self.keys):
            if not key and math.isnan(self.scores[row]):
                continue
            if key not in essay_of:
                raise TgodError(
                    f"{self.place(row)}: no essay in {source} has the key {key[:20]!r}. "
                    "The sheet is for another file, or the essay or its key was edited."
                )
            if shown[row] not in (None, essay_of[key]):
                raise TgodError(
                    f"{self.place(row)}: the text belongs to another row's key. Was one column sorted alone?"
                )
            if not math.isnan(self.scores[row]):
                pairs.append((row, essay_of[key]))
        return pairs
