"""`tgod score`: a table in, and the same table out with one more column."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tgod.data.labels import check_labels
from tgod.data.table import Table, check_format, read_table
from tgod.errors import TgodError
from tgod.files import check_writable
from tgod.scale import Scale

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Columns:
    text: str
    score: str
    id: str | None  # None takes `id` if there is one
    predicted: str


class ScoringJob:
    """Checks everything that can be checked before torch is imported, so that bad input fails at once."""

    def __init__(self, source: Path, out: Path, columns: Columns) -> None:
        self.out, self.columns = out, columns
        self.table = read_table(source, columns.text)
        self.texts = self.table.column(columns.text)
        named = columns.id or self.table.has_column("id")
        self.ids = self.table.column(columns.id or "id") if named else None
        _check_output(self.table, out, columns.predicted)

    def fit(
        self, method: str, scale: str | None, seed: int, glove: str | None, overrides: list[str], save: Path | None
    ) -> None:
        scores = self.table.numbers(self.columns.score)
        labels = check_labels(self.texts, scores, None if scale is None else Scale.parse(scale), self._place)
        if glove and _same_file(Path(glove), self.out):
            raise TgodError(f"--out {self.out} is the file of word vectors. Choose another name.")

        from tgod import settings
        from tgod.model_folder import check_destination
        from tgod.scorer import Scorer

        if save:
            check_destination(save)
            if save.resolve() == self.out.resolve():
                raise TgodError("--save and --out name the same path. The model needs a folder of its own.")
            if not settings.compose(method, overrides)["student"]:
                raise TgodError("With student=none there is no model to --save.")
        scorer = Scorer(method, scale=labels.scale, seed=seed, glove=glove, overrides=overrides)
        scorer.fit(self.texts, scores)
        if save:
            scorer.save(save)
            log.info("Saved the model in %s", save)
        self._write(scorer.transduction_.tolist(), labels.scale)

    def apply(self, model: Path, overrides: list[str]) -> None:
        from tgod.scorer import Scorer

        scorer = Scorer.load(model, overrides=overrides)
        self._write(scorer.predict(self.texts).tolist(), scorer.scale_)

    def _write(self, predicted: Sequence[float], scale: Scale) -> None:
        self.table.with_numbers(self.columns.predicted, predicted, self.out).write()
        empty = sum(map(math.isnan, predicted))
        note = f" Rows left blank because they have no text: {empty}." if empty else ""
        log.info("Wrote %d scores on the scale %s to %s.%s", len(predicted) - empty, scale, self.out, note)

    def _place(self, row: int) -> str:
        return self.table.place(row) + (f" (id {self.ids[row]})" if self.ids else "")


def _check_output(table: Table, out: Path, column: str) -> None:
    if _same_file(table.path, out):
        raise TgodError(f"--out {out} is the input file. Choose another name.")
    if out.exists() and not out.is_file():
        raise TgodError(f"--out {out} is not an ordinary file. Give a file name, such as scored.csv.")
    if table.has_column(column):
        raise TgodError(f"{table.path} already has a column {column!r}. Name the new one with --predicted-column NAME.")
    check_format(out)
    check_writable(out)


def _same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)
