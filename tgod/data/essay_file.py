"""A user's table of essays, with the human scores from it and from any rating sheets."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tgod.data.sheets import Sheet
from tgod.data.table import check_format, read_table
from tgod.errors import TgodError
from tgod.files import check_writable
from tgod.scale import Scale

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Columns:
    text: str
    score: str | None  # None takes `score`, and likewise `id`
    id: str | None


@dataclass(frozen=True)
class HumanScores:
    scores: list[float]  # NaN where there is none
    roles: list[str]
    places: list[str]  # where each score was written, for messages
    scale: Scale | None


class EssayFile:
    def __init__(self, path: Path, columns: Columns, sheets: Sequence[Path] = ()) -> None:
        self.table, self.columns = read_table(path, columns.text), columns
        self.texts = self.table.column(columns.text)
        self.ids = self.table.column(columns.id) if columns.id else self.table.optional_column("id")
        self.sheets = [Sheet(sheet) for sheet in sheets]

    def human_scores(self, scale: str | None, required: bool) -> HumanScores:
        """Unless scores are `required` and there is no sheet, the table need not have a column for them."""
        expected = self.columns.score or (required and not self.sheets) or self.table.has_column("score")
        scores = self.table.numbers(self.columns.score or "score") if expected else [math.nan] * len(self.texts)
        roles = self.table.optional_column("role")
        places = [self.table.place(row, essay) for row, essay in enumerate(self.ids)]
        for sheet in self.sheets:
            pairs = sheet.matches(self.texts, self.table.path)
            log.info("Scores in %s: %d of %d rows", sheet.table.path, len(pairs), sum(map(bool, sheet.keys)))
            for row, essay in pairs:
                if math.isnan(scores[essay]):
                    scores[essay], roles[essay], places[essay] = sheet.scores[row], sheet.roles[row], sheet.place(row)
                elif scores[essay] != sheet.scores[row]:
                    raise TgodError(
                        f"{sheet.place(row)} gives {sheet.scores[row]:g}, but {places[essay]} gives the same essay "
                        f"{scores[essay]:g}. Keep one of them."
                    )
        scales = {Scale.parse(scale)} if scale is not None else set().union(*(sheet.scales for sheet in self.sheets))
        if len(scales) > 1:
            raise TgodError(f"The sheets name the scales {' and '.join(sorted(map(str, scales)))}. Give --scale.")
        return HumanScores(scores, roles, places, scales.pop() if scales else None)

    def check_output(self, out: Path, *other_inputs: Path) -> None:
        for source in (self.table.path, *(sheet.table.path for sheet in self.sheets), *other_inputs):
            if out.exists() and source.exists() and out.samefile(source):
                raise TgodError(f"--out {out} is an input file. Choose another name.")
        if out.exists() and not out.is_file():
            raise TgodError(f"--out {out} is not an ordinary file. Give a file name, such as scored.csv.")
        check_format(out)
        check_writable(out)
