"""One prompt of a fully scored corpus."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tgod.agreement import quadratic_weighted_kappa
from tgod.engine.labels import Labels, check_labels, training_score
from tgod.errors import TgodError
from tgod.files import digest
from tgod.limits import check_lengths
from tgod.scale import Scale, parse_scale
from tgod.tables.formats.text import decoding_as
from tgod.tables.score_cells import read_ranks, read_scores
from tgod.tables.student_rows import students_only
from tgod.tables.table import Table, read_table, read_text
from tgod.text.essays import is_scorable, text_key
from tgod.text.markup import visible_text

ONLY_PROMPT = "1"


@dataclass(frozen=True)
class Prompt:
    name: str
    ids: list[str]
    texts: list[str]
    gold: Labels  # every essay's: for drawing and evaluating only
    rater_qwk: float | None = None
    signals: list[tuple[float, ...]] | None = None  # each essay's outside scores
    means: np.ndarray | None = None  # each essay's rank, if some are means of raters and so not in `gold`

    @property
    def digest(self) -> str:
        return digest([self.ids, self.texts, (self.gold.levels if self.means is None else self.means).tolist()])

    @property
    def ranks(self) -> np.ndarray:
        """The human scores that predictions are measured against."""
        return np.array(self.gold.scale.ranks)[self.gold.levels] if self.means is None else self.means

    def shuffled(self, *key: object) -> np.ndarray:
        """The rows in an order set by hashes, so that it is the same for every method, file order and NumPy version."""
        salt = digest(key)
        return np.argsort([digest([salt, essay]) for essay in self.ids])

    def reveal(self, rows: np.ndarray) -> Labels:
        """These essays' scores, without their roles."""
        rows = np.sort(rows)
        return Labels(rows, self.gold.levels[rows], self.gold.scale)

    def only(self, rows: np.ndarray) -> Prompt:
        gold = Labels(np.arange(len(rows)), self.gold.levels[rows], self.gold.scale)
        signals = self.signals and [self.signals[row] for row in rows]
        ids, texts = [self.ids[row] for row in rows], [self.texts[row] for row in rows]
        return Prompt(self.name, ids, texts, gold, None, signals, None if self.means is None else self.means[rows])

    def agreement(self, scores: np.ndarray, labels: Labels | None = None) -> float:
        """QWK on the essays that `labels` left out, or on all of them. A coded essay counts as the lowest score."""
        scores = np.nan_to_num(self.gold.scale.rank(scores), nan=self.gold.scale.minimum)
        labelled = labels.rows if labels else np.array([], int)
        return quadratic_weighted_kappa(np.delete(self.ranks, labelled), np.delete(scores, labelled))


@dataclass(frozen=True)
class Corpus:
    name: str | None  # None takes the file's
    path: Path
    id_column: str | None  # None takes `id`, or else the row numbers
    prompt_column: str | None  # None makes the whole file one cohort
    text_column: str
    score_column: str
    scales: dict[str, str] | None  # by prompt
    scale: str | None = None  # for every prompt; with neither, the scores' own range
    history: dict[str, str] | None = None  # each prompt's pair
    rater_columns: list[str] | None = None
    passages: Path | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.rater_columns is not None and len(self.rater_columns) != 2:
            raise ValueError("rater_columns names two columns")

    @property
    def title(self) -> str:
        return self.name or self.path.name.partition(".")[0]

    def prompt_names(self) -> list[str]:
        if self.prompt_column is None:
            return [ONLY_PROMPT]
        if self.scales:
            return list(self.scales)
        return list(dict.fromkeys(filter(None, map(str.strip, self.table.column(self.prompt_column)))))

    def prompt(self, name: str, signal_columns: Sequence[str] = ()) -> Prompt:
        table, name = self.table, name if self.prompt_column else ONLY_PROMPT
        if name not in (names := self.prompt_names()):
            raise TgodError(f"{self.title} has no prompt {name}. Choose from: {', '.join(names)}.")
        if self.prompt_column:
            table = table.only(
                [row for row, cell in enumerate(table.column(self.prompt_column)) if cell.strip() == name]
            )
        table = table.without_blank_rows()
        if not table.rows:
            raise TgodError(f"{self.path} has no essays whose {self.prompt_column} is {name}.")
        numbered = self.id_column is None and not table.has_column("id")
        ids = [str(row + 1) for row in range(len(table.rows))] if numbered else table.column(self.id_column or "id")
        stated = parse_scale(self.scale or (self.scales or {}).get(name, ""))
        scores = read_scores(table, self.score_column, [stated] * len(ids)).scores
        check_lengths(table.column(self.text_column), table.place)
        texts = list(map(visible_text, table.column(self.text_column)))
        uses = Counter(ids)
        for row, (essay, text, score) in enumerate(zip(ids, texts, scores, strict=True)):
            if not is_scorable(text) or math.isnan(score) or uses[essay] > 1:
                raise TgodError(
                    f"{table.place(row)}: an experiment needs a text, a score and a unique id in every row."
                )
        scale = stated or self._scale(scores)
        trained = [training_score(score, scale, text_key(text)) for score, text in zip(scores, texts, strict=True)]
        gold = check_labels(texts, trained, scale, table.place)
        means = None if trained == list(scores) else scale.rank(np.array(scores))
        signals = list(zip(*map(table.numbers, signal_columns), strict=True))
        return Prompt(name, ids, texts, gold, self._rater_agreement(table, stated), signals or None, means)

    def paired_with(self, name: str) -> Prompt:
        if not self.prompt_column or (self.history or {}).get(name, name) == name:
            raise TgodError(f"This method learns from another prompt, and data.history pairs none with prompt {name}.")
        return self.prompt((self.history or {})[name])

    def passage(self, name: str) -> str:
        return read_text(self.passages.expanduser() / f"prompt-{name}.txt") if self.passages else ""

    @cached_property
    def table(self) -> Table:
        with decoding_as(self.encoding):
            table = read_table(self.path.expanduser(), self.text_column, limited=True)
        return students_only(table, self.text_column, self.id_column)

    def _scale(self, scores: list[float]) -> Scale:
        if (scale := Scale.infer(scores, wide_steps=True)) is None:
            raise TgodError(f"The scores in {self.path} do not show their scale. Give data.scale='MIN:MAX[:STEP]'.")
        return scale

    def _rater_agreement(self, table: Table, scale: Scale | None) -> float | None:
        if not self.rater_columns or not all(map(table.has_column, self.rater_columns)):
            return None
        ratings = np.array([read_ranks(table, column, scale).scores for column in self.rater_columns])
        qwk = quadratic_weighted_kappa(*ratings[:, ~np.isnan(ratings).any(axis=0)])
        return None if math.isnan(qwk) else qwk
