"""One prompt of a fully scored corpus."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tgod.data.essays import is_scorable
from tgod.data.labels import Labels, check_labels
from tgod.data.table import read_table
from tgod.errors import TgodError
from tgod.evaluation.agreement import quadratic_weighted_kappa
from tgod.files import digest
from tgod.scale import Scale


@dataclass(frozen=True)
class Prompt:
    name: str
    ids: list[str]
    texts: list[str]
    gold: Labels  # every essay's: for drawing and evaluating only

    def shuffled(self, *key: object) -> np.ndarray:
        """The rows in an order set by hashes, so that it is the same for every method, file order and NumPy version."""
        salt = digest(key)
        return np.argsort([digest([salt, essay]) for essay in self.ids])

    def reveal(self, rows: np.ndarray) -> Labels:
        """These essays' scores, without their roles: a method has to judge those as it does for a user."""
        rows = np.sort(rows)
        return Labels(rows, self.gold.levels[rows], self.gold.scale)

    def only(self, rows: np.ndarray) -> "Prompt":
        gold = Labels(np.arange(len(rows)), self.gold.levels[rows], self.gold.scale)
        return Prompt(self.name, [self.ids[row] for row in rows], [self.texts[row] for row in rows], gold)

    def agreement(self, scores: np.ndarray, labels: Labels | None = None) -> float:
        """QWK on the essays that `labels` left out, or on all of them."""
        human = np.array(self.gold.scale.points)[self.gold.levels]
        labelled = labels.rows if labels else np.array([], int)
        return quadratic_weighted_kappa(np.delete(human, labelled), np.delete(scores, labelled))


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path
    id_column: str
    prompt_column: str | None  # None makes the whole file one cohort
    text_column: str
    score_column: str
    scales: dict[str, str]  # by prompt

    def prompt(self, name: str) -> Prompt:
        if name not in self.scales:
            raise TgodError(f"{self.name} has no prompt {name}. Choose from: {', '.join(self.scales)}.")
        table = read_table(self.path.expanduser(), self.text_column)
        if self.prompt_column:
            table = table.only(
                [row for row, cell in enumerate(table.column(self.prompt_column)) if cell.strip() == name]
            )
        if not table.rows:
            raise TgodError(f"{self.path} has no essays whose {self.prompt_column} is {name}.")
        ids, texts = table.column(self.id_column), table.column(self.text_column)
        scores = table.numbers(self.score_column)
        uses = Counter(ids)
        for row, (essay, text, score) in enumerate(zip(ids, texts, scores, strict=True)):
            if not is_scorable(text) or math.isnan(score) or uses[essay] > 1:
                raise TgodError(
                    f"{table.place(row)}: an experiment needs a text, a score and a unique id in every row."
                )
        gold = check_labels(texts, scores, Scale.parse(self.scales[name]), table.place)
        return Prompt(name, ids, texts, gold)
