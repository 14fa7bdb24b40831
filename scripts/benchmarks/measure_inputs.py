"""Measures a key, outside scores and a history on large cohorts, for docs/inputs-results.md.

    python scripts/benchmarks/measure_inputs.py DATA_FOLDER

The draws are kept in runs/accuracy, so a stopped run resumes. Delete that folder after changing the method.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from corpora import ASAP, CORPORA, DEVELOPMENT, RUNS, corpus_of
from results_page import fill_tables
from trials import FEWER_DRAWS, SEED, Results, Trial, Values, measure

from teachers.base import Precedent
from tgod import Scorer
from tgod.arguments import as_project, as_scored
from tgod.engine.cohort import Cohort
from tgod.engine.key_check import CONTRADICTS
from tgod.experiments.designs import Design, draw_labels
from tgod.review.setup import Setup
from tgod.tables.table import read_table, read_text
from tgod.text.task import Task

KEYED, AES = ["sas1", "sas2", "sas5"], CORPORA["AES 2.0"]
DESIGNS: dict[str, tuple[Design, int]] = {"1 per score": ("anchors", 1), "30 random": ("random", 30)}
BUDGET = 200
PROBES = Path(__file__).parents[2] / "tests/tgod/cli/cases"


class Inputs(Trial):
    def short_answers(self) -> Values:
        key = read_text(self.folder / f"asap-sas/key-{self.name.removeprefix('sas')}.txt")
        judged, setup = self._recorded("asap-sas/gpt35_scores.csv", ["judge"]), self.setup()
        part = np.where(np.argsort(self.prompt.shuffled(SEED, "budget"))[:, None] < BUDGET, judged, np.nan)
        yield from self._rows("Default", setup)
        yield from self._rows("With the key", setup, key=key)
        yield from self._rows("With GPT-3.5's scores", setup, outside=judged)
        yield from self._rows(f"With {BUDGET} of those scores", setup, outside=part)
        yield from self._rows("With the key and GPT-3.5's scores", setup, key=key, outside=judged)
        yield from self._rows("GPT-3.5 alone", self.setup("judge"), outside=judged)
        yield from self._rows("With a random signal", setup, outside=self._noise)

    def essays(self) -> Values:
        setup, others = self.setup(), [self.prompts[own] for own in CORPORA[corpus_of(self.name)] if own != self.name]
        scored = [
            (text, p.gold.scale.points[k], p.name)
            for p in others
            for text, k in zip(p.texts, p.gold.levels, strict=True)
        ]
        project = as_project(self.prompt.texts, {}, lambda _: Task({"": self.prompt.gold.scale}), {})
        project.history = as_scored(list(zip(*scored, strict=True)), {"": None}, "history")
        yield from self._rows("Default", setup)
        yield from self._rows("With the other prompts as history", setup, project.precedents(setup)[""])
        yield from self._rows("With a random signal", setup, outside=self._noise)
        if self.name in ASAP:
            judged = self._recorded("asap-aes/llm_scores.csv.gz", ["llama", "gemma", "starling"])
            yield from self._rows("With three 7-9B judges", setup, outside=judged)
            yield from self._rows("Their mean alone", self.setup("judge"), outside=judged.mean(axis=1, keepdims=True))

    def probes(self) -> Values:
        """Through `Scorer`, since what goes to review counts too."""
        table, scale = read_table(PROBES / f"{self.name}_probes.csv", "text"), self.prompt.gold.scale
        wrong = np.array([own.startswith(("negated", "reversed", "roles")) for own in table.column("id")])
        right = np.array([own.endswith(("paraphrase", "right")) for own in table.column("id")])
        key = self.folder / f"asap-sas/key-{self.name.removeprefix('sas')}.txt"
        for given, number in itertools.product({False, key.exists()}, range(2 * FEWER_DRAWS)):
            labels = draw_labels(self.prompt, None, *list(DESIGNS.values())[number % 2], SEED, number)
            scores = np.full(len(self.prompt.ids), np.nan)
            scores[labels.rows] = labels.levels
            options: Any = {"zero_means": "score", "overrides": [f"cache_dir={RUNS / 'cache'}"]}
            scorer = Scorer(scale=scale, key=read_text(key) if given else None, **options).fit(
                self.prompt.texts, scores
            )
            found, good = scorer.details(table.column("text")), self.prompt.gold.levels > scale.maximum / 2
            upper = found["predicted"] > scale.maximum / 2
            shares = [
                ~upper[wrong],
                found["predicted"][wrong] == 0,
                upper[right],
                (upper | (found["review"] != ""))[right],
            ]
            shares.append(scorer.details_["review"][good] == CONTRADICTS)
            yield from ((f"probes {given} {at}", own.mean()) for at, own in enumerate(shares))

    @property
    def draws(self) -> int:
        return 2 * FEWER_DRAWS

    @property
    def _noise(self) -> np.ndarray:
        return np.argsort(self.prompt.shuffled(SEED, "noise"))[:, None].astype(float)

    def _recorded(self, file: str, columns: Sequence[str]) -> np.ndarray:
        table = read_table(self.folder / file, "id")
        by_id = dict(zip(table.column("id"), zip(*map(table.numbers, columns), strict=True), strict=True))
        return np.array([by_id.get(own, [np.nan] * len(columns)) for own in self.prompt.ids])

    def _rows(self, title: str, setup: Setup, precedents: Sequence[Precedent] = (), **inputs: Any) -> Values:
        cohort = Cohort(self.prompt.texts, setup.method, setup.runtime, **inputs)
        for design, (kind, size) in DESIGNS.items():
            for number in range(self.draws):
                labels = draw_labels(self.prompt, None, kind, size, SEED, number)
                roles = ("sample",) * size if kind == "random" else ()
                fit = cohort.fit(replace(labels, roles=roles, precedents=precedents), SEED)
                yield f"{title}/{design}", self.prompt.agreement(fit.scores, labels)


def table(results: Results, corpora: dict[str, list[str]]) -> Iterable[list[str]]:
    """Each corpus as a whole, and then its check prompts."""
    halves: dict[str, list[str]] = {}
    for corpus, names in corpora.items():
        halves |= {corpus: names, f"{corpus}, check": [own for own in names if own not in DEVELOPMENT[corpus]]}
    yield ["Method", *halves]
    for title in dict.fromkeys(
        key.rpartition("/")[0] for key in results.draws[next(iter(halves.values()))[0]] if "/" in key
    ):
        keys = [f"{title}/{design}" for design in DESIGNS]
        known = ([own for own in names if keys[0] in results.draws[own]] for names in halves.values())
        yield [title, *(" / ".join(results.cell(names, key) for key in keys) if names else "" for names in known)]


def probes(results: Results) -> Iterable[list[str]]:
    wrong, right = "Negated or reversed: ", "Right in other words: "
    yield [
        "Question",
        f"{wrong}not in the upper half",
        "Lowest score",
        f"{right}upper half",
        "Upper half or review",
        "Real good answers held down",
    ]
    for title, name, given in (
        ("SAS 5", "sas5", False),
        ("SAS 5 with its key", "sas5", True),
        ("SAS 10", "sas10", False),
    ):
        yield [title, *(results.cell([name], f"probes {given} {at}", ".1%" if at == 4 else ".0%") for at in range(5))]


if __name__ == "__main__":
    found = measure(Inputs, {"short_answers": KEYED, "probes": ["sas5", "sas10"], "essays": [*ASAP, *AES]}, __doc__)
    tables = {"short_answers": table(found, {"SAS": KEYED}), "essays": table(found, {"ASAP": ASAP, "AES 2.0": AES})}
    fill_tables(tables | {"probes": probes(found)}, "inputs-results.md")
