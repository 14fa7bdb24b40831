"""Methods by prompts, for one corpus and one design."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tgod.config import shipped
from tgod.experiments.comparison.results import Result
from tgod.experiments.comparison.significance import paired_p_value
from tgod.experiments.comparison.titles import custom_parts, distinct_titles, known_row, known_rows
from tgod.experiments.identity import FOLDS, flattened
from tgod.experiments.records import Record

Draw = tuple[int, int]  # seed and number
MEAN = "mean"
PUBLISHED_PROMPTS = 8  # every published mean is over the whole of ASAP


@dataclass
class Row:
    title: str
    settings: dict[str, Any]
    published: dict[str, float]  # by prompt, and under MEAN over all of them
    cells: dict[str, dict[Draw, float]] = field(default_factory=dict)  # QWK by prompt
    draws: dict[str, list[Record]] = field(default_factory=dict)  # all their metrics
    errors: dict[str, str] = field(default_factory=dict)
    hardware: set[str] = field(default_factory=set)

    def values(self, prompt: str) -> np.ndarray:
        return np.array(list(self.cells[prompt].values()))

    def metric(self, name: str, prompt: str | None = None) -> float:
        """The mean for one prompt, or else over them all. NaN if any draw lacks it."""
        prompts = [prompt] if prompt else self.draws
        means = [np.mean([draw.get(name, math.nan) for draw in self.draws[own]]) for own in prompts]
        return float(np.mean(means)) if means else math.nan

    @property
    def mean(self) -> float:
        return float(np.mean([self.values(prompt).mean() for prompt in self.cells])) if self.cells else math.nan

    @property
    def published_mean(self) -> float | None:
        """Over the prompts that were measured. A figure for all of ASAP stands only beside all of it."""
        if MEAN in self.published and len(self.cells) == PUBLISHED_PROMPTS:
            return self.published[MEAN]
        if self.cells and self.cells.keys() <= self.published.keys():
            return float(np.mean([self.published[prompt] for prompt in self.cells]))
        return None

    def differences(self, other: Row) -> np.ndarray:
        """For each draw that both ran on all the prompts that they share, the mean difference over those prompts."""
        pairs = [(self.cells[prompt], other.cells[prompt]) for prompt in self.cells.keys() & other.cells.keys()]
        draws = set.intersection(*(ours.keys() & theirs.keys() for ours, theirs in pairs)) if pairs else set()
        return np.array([np.mean([ours[draw] - theirs[draw] for ours, theirs in pairs]) for draw in sorted(draws)])


@dataclass(frozen=True)
class Grid:
    corpus: str
    design: str
    prompts: list[str]
    rows: list[Row]
    raters: dict[str, float]  # their QWK with each other, by prompt

    @property
    def name(self) -> str:
        return f"{self.corpus}-{self.design}"

    @property
    def size(self) -> int:
        return int(re.split(r"\D", self.design)[0])

    @property
    def kind(self) -> str:
        return self.design.removeprefix(str(self.size))

    @property
    def heading(self) -> str:
        kinds = {"shot": " per score", "folds": "-fold cross-validation"}
        return f"{self.corpus}, {self.size}{kinds.get(self.kind, f' {self.kind} labels')}"

    @property
    def measured(self) -> list[Row]:
        return [row for row in self.rows if row.cells]

    @property
    def best(self) -> Row | None:
        """Among the rows that cover most prompts, since some prompts are easier."""
        return max(self.measured, key=lambda row: (len(row.cells), row.mean), default=None)

    def p_value(self, first: Row, second: Row) -> float:
        return paired_p_value(first.differences(second), 1 / (FOLDS - 1) if self.kind == "folds" else 0)


def grids_of(results: Sequence[Result]) -> list[Grid]:
    groups = defaultdict(list)
    for result in results:
        groups[result.corpus, result.design].append(result)
    return sorted((_grid(*key, jobs) for key, jobs in groups.items()), key=lambda g: (g.corpus, g.kind, g.size))


def published_figures(known: dict[str, Any], corpus: str, design: str) -> dict[str, float]:
    figures = known.get("figures", {}).get(f"{corpus}-{design}", {})
    return {str(prompt): figure for prompt, figure in figures.items()}


def _grid(corpus: str, design: str, results: list[Result]) -> Grid:
    done = [result for result in results if result.draws]
    settings = {result.row: result.settings for result in done}
    failures = []
    for failure in (result for result in results if result.error):
        # A failed job may not have found its embeddings, so it joins the row that it matches without them.
        twin = next((row for row, other in settings.items() if _typed(other) == _typed(failure.settings)), failure.row)
        settings.setdefault(twin, failure.settings)
        failures.append((twin, failure))
    rows = {
        key: Row(title, values, {} if custom_parts(values) else published_figures(known_row(values), corpus, design))
        for (key, values), title in zip(settings.items(), distinct_titles(list(settings.values())), strict=True)
    }

    # Other essays or scores under the same name get a column of their own.
    versions = Counter(column for column, _ in {(_column(result), result.data_digest) for result in done})
    raters, originals = {}, shipped("published")["data"].get(corpus, {})
    for result in done:
        prompt = _column(result) + f" #{result.data_digest[:6]}" * (versions[_column(result)] > 1)
        if result.data_digest not in originals.get(prompt, []):  # a cut of it, or other data of the same name
            for each in rows.values():
                each.published = {name: own for name, own in each.published.items() if name not in (prompt, MEAN)}
        draws = {(result.seed, int(number)): float(draw["qwk"] or 0) for number, draw in result.draws.items()}
        rows[result.row].cells.setdefault(prompt, {}).update(draws)
        rows[result.row].draws.setdefault(prompt, []).extend(result.draws.values())
        rows[result.row].hardware.update(result.hardware)
        if result.rater_qwk is not None:
            raters[prompt] = result.rater_qwk
    for row, failure in failures:
        later = (r for r in done if (r.row, _column(r), r.seed) == (row, _column(failure), failure.seed))
        if not any(result.time > failure.time for result in later):
            rows[row].errors[_column(failure)] = str(failure.error)
    prompts = {prompt for row in rows.values() for prompt in (*row.cells, *row.errors)}
    ordered = sorted(rows.values(), key=lambda row: (_place(row), row.title))
    return Grid(
        corpus, design, sorted(prompts, key=lambda name: name.zfill(20) if name.isdecimal() else name), ordered, raters
    )


def _column(result: Result) -> str:
    return f"{result.prompt} {result.trait}".strip()


def _typed(settings: dict[str, Any]) -> dict[str, Any]:
    flat = flattened({key: value for key, value in settings.items() if key not in ("sources", "passage")})
    return {key: Path(value).name if isinstance(value, str) else value for key, value in flat.items()}


def _place(row: Row) -> int:
    known = known_row(row.settings)
    return known_rows().index(known) if known else len(known_rows())
