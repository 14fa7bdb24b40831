"""One prompt of a fully scored corpus, and the draws of labelled essays from it."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tgod.data.essays import is_scorable
from tgod.data.labels import Labels, check_labels
from tgod.data.table import read_table
from tgod.errors import TgodError
from tgod.files import digest
from tgod.scale import Scale


@dataclass(frozen=True)
class Prompt:
    name: str
    ids: list[str]
    texts: list[str]
    gold: Labels  # every essay's: for drawing and evaluating only

    def draw(self, seed: int, shots: int, number: int) -> Labels:
        """Up to `shots` essays of each score.

        Essays are ranked by a hash, so a draw is the same for every method, row order and NumPy version.
        """
        salt = digest([seed, self.name, shots, number])
        order = np.argsort([digest([salt, essay]) for essay in self.ids])
        levels = self.gold.levels
        rows = np.sort(np.concatenate([order[levels[order] == level][:shots] for level in np.unique(levels)]))
        return Labels(rows, levels[rows], self.gold.scale)


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path
    id_column: str
    prompt_column: str
    text_column: str
    score_column: str
    scales: dict[str, str]  # by prompt

    def prompt(self, name: str) -> Prompt:
        if name not in self.scales:
            raise TgodError(f"{self.name} has no prompt {name}. Choose from: {', '.join(self.scales)}.")
        table = read_table(self.path.expanduser(), self.text_column)
        rows = [row for row, cell in enumerate(table.column(self.prompt_column)) if cell.strip() == name]
        if not rows:
            raise TgodError(f"{self.path} has no essays whose {self.prompt_column} is {name}.")
        table = table.only(rows)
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
