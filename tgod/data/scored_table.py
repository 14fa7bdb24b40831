"""The table that `tgod score` writes and the review loop reads: the user's columns, and then ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tgod.data.codes import as_code
from tgod.data.formats.base import plain_name
from tgod.data.labels import AUDIT, OTHER, ROUTED
from tgod.data.sheets import RESOLUTION, spelt, unspelt
from tgod.data.table import Table, read_parts
from tgod.errors import TgodError
from tgod.scale import Scale

PREDICTED = "predicted"
ENGINE, HUMAN, ENGINE_CODE, HUMAN_CODE, UNRESOLVED = "engine", "human", "code", "human code", "unresolved"
_NUMBERS = ("predicted", "confidence", "low", "high", "human", "before_review", "first_rating", "second_rating")
_SHARED = ("code", "review", "cohort")
_OWN = (*_NUMBERS, "final", "source", "human_role", "scale")


@dataclass(frozen=True)
class Layout:
    """Our columns' names. They take the predicted column's name as a prefix where they would otherwise clash."""

    predicted: str
    prefix: str
    traits: tuple[str, ...]  # ("",) for a single score

    @classmethod
    def new(cls, table: Table, predicted: str, traits: Sequence[str]) -> "Layout":
        for prefix in [""] * (predicted == PREDICTED) + [f"{predicted}_"]:
            layout = cls(predicted, prefix, tuple(traits))
            if not (taken := [name for name in layout.names if table.has_column(name)]):
                return layout
        advice = "Add --refit to learn from its human scores, or name" if cls.find(table, predicted) else "Name"
        raise TgodError(
            f"{table.path} already has a column {taken[0]!r}. {advice} the new one with --predicted-column NAME."
        )

    @classmethod
    def find(cls, table: Table, predicted: str) -> "Layout | None":
        for prefix in [f"{predicted}_"] + [""] * (plain_name(predicted) == PREDICTED):
            tail = f"{prefix}human_role"
            heads = [name.strip()[: -len(tail)] for name in table.header if plain_name(name).endswith(plain_name(tail))]
            for traits in ([""], [head[:-1] for head in heads if head]):
                traits = [trait for trait in traits if cls(predicted, prefix, (trait,)).is_in(table)]
                if traits:
                    return cls(predicted, prefix, tuple(traits))
        return None

    @classmethod
    def holding(cls, table: Table, column: str) -> "tuple[Layout, str, str] | None":
        """The layout that has this column, with the column's trait and field."""
        words = column.replace(" ", "_").split("_")
        guesses = {
            "_".join(words[start:end]) for start in range(len(words)) for end in range(start + 1, len(words) + 1)
        }
        for layout in filter(None, (cls.find(table, guess) for guess in [*sorted(guesses), PREDICTED])):
            for trait, field in ((trait, field) for trait in layout.traits for field in _OWN):
                if plain_name(layout.name(field, trait)) == plain_name(column):
                    return layout, trait, field
        return None

    def name(self, field: str, trait: str = "") -> str:
        own = self.predicted if field == PREDICTED else self.prefix + field
        return f"{trait}_{own}" if trait else own

    @property
    def names(self) -> list[str]:
        return [*(self.name(field, trait) for trait in self.traits for field in _OWN), *map(self.name, _SHARED)]

    def is_in(self, table: Table) -> bool:
        return all(table.has_column(self.name(field, self.traits[0])) for field in (PREDICTED, "human_role", "source"))


@dataclass
class Scores:
    """One trait's columns. Numbers are NaN where there is none."""

    predicted: np.ndarray
    confidence: np.ndarray
    low: np.ndarray
    high: np.ndarray
    human: np.ndarray
    before_review: np.ndarray  # the engine's score when the response was rated
    first_rating: np.ndarray
    second_rating: np.ndarray
    role: np.ndarray
    outcome: np.ndarray  # RESOLUTION, UNRESOLVED or "", after two raters
    scale: list[Scale | None]

    @classmethod
    def blank(cls, count: int) -> "Scores":
        numbers: list[Any] = list(np.full((len(_NUMBERS), count), np.nan))
        role, outcome = np.full((2, count), "", object)
        return cls(**dict(zip(_NUMBERS, numbers, strict=True)), role=role, outcome=outcome, scale=[None] * count)


@dataclass
class ScoredTable:
    table: Table  # the user's own columns
    layout: Layout
    has_prompts: bool
    cohort: np.ndarray  # the prompt, or ""
    code: np.ndarray
    human_coded: np.ndarray
    review: np.ndarray
    traits: dict[str, Scores]

    @classmethod
    def blank(cls, table: Table, layout: Layout, prompts: Sequence[str], has_prompts: bool) -> "ScoredTable":
        count = len(table.rows)
        code, review = np.full((2, count), "", object)
        traits = {trait: Scores.blank(count) for trait in layout.traits}
        return cls(table, layout, has_prompts, np.array(prompts, object), code, np.zeros(count, bool), review, traits)

    @classmethod
    def read(cls, table: Table, predicted: str) -> "ScoredTable":
        if not (layout := Layout.find(table, predicted)):
            raise TgodError(
                f"{table.path} lacks the columns that `tgod score` adds. Give its output, or --predicted-column."
            )

        def words(field: str, trait: str = "") -> np.ndarray:
            return np.array([cell.strip() for cell in table.optional_column(layout.name(field, trait))], object)

        scored = cls.blank(table.without(layout.names), layout, words("cohort").tolist(), any(words("cohort")))
        scored.code, scored.review = np.array(list(map(as_code, words("code"))), object), words("review")
        for trait, scores in scored.traits.items():
            for field in _NUMBERS:
                if table.has_column(layout.name(field, trait)):
                    setattr(scores, field, np.array(table.numbers(layout.name(field, trait))))
            source, scores.scale = words("source", trait), list(map(unspelt, words("scale", trait)))
            scores.outcome = np.where(np.isin(source, [RESOLUTION, UNRESOLVED]), source, "")
            scores.role = np.array([role.lower() for role in words("human_role", trait)], object)
            # A score typed straight into our column takes its role from the reason for review.
            typed = (scores.role == "") & ~np.isnan(scores.human)
            scores.role[typed] = np.select([scored.review == AUDIT, scored.review != ""], [AUDIT, ROUTED], OTHER)[typed]
            scores.before_review[typed] = scores.predicted[typed]
            scored.human_coded |= source == HUMAN_CODE
        return scored

    @property
    def roles(self) -> np.ndarray:
        """Each response's role on any trait."""
        return np.array(
            [max(roles) for roles in zip(*(scores.role for scores in self.traits.values()), strict=True)], object
        )

    def reviews(self, text_column: str) -> set[tuple[str, str, str]]:
        """The ratings from review, which exist nowhere else once the sheets are gone."""
        texts = self.table.column(text_column)
        return {
            (texts[row], trait, str(scores.human[row]))
            for trait, scores in self.traits.items()
            for row in np.flatnonzero(np.isin(scores.role, [ROUTED, AUDIT]) & (scores.outcome != UNRESOLVED)).tolist()
        }

    def as_table(self, out: Path) -> Table:
        name, columns = self.layout.name, dict[str, Any]()
        for trait, scores in self.traits.items():
            cases = [~np.isnan(scores.human), scores.outcome == UNRESOLVED, self.human_coded, self.code != ""]
            sources: list[Any] = [
                np.where(scores.outcome == RESOLUTION, RESOLUTION, HUMAN),
                UNRESOLVED,
                HUMAN_CODE,
                ENGINE_CODE,
            ]
            source = np.select(cases, sources, np.where(np.isnan(scores.predicted), "", ENGINE))
            own = {field: getattr(scores, field) for field in _NUMBERS[:4]}
            own |= {"final": np.where(source == ENGINE, scores.predicted, scores.human), "source": source}
            own |= {"human": scores.human, "human_role": scores.role, "before_review": scores.before_review}
            if not np.isnan([scores.first_rating, scores.second_rating]).all():
                own |= {"first_rating": scores.first_rating, "second_rating": scores.second_rating}
            own["scale"] = list(map(spelt, scores.scale))
            columns |= {name(field, trait): column for field, column in own.items()}
        shared = {name("code"): self.code, name("review"): self.review}
        # With one trait, what a reader looks for first comes first.
        columns = dict(list(columns.items())[: 1 if len(self.traits) == 1 else 0]) | shared | columns
        columns |= {name("cohort"): self.cohort} if self.has_prompts else {}
        return self.table.bound_for(out).with_columns(columns)


def rows_by_prompt(prompts: Sequence[str] | np.ndarray, has_prompts: bool) -> dict[str, np.ndarray]:
    """Without the blank rows of a file that has several prompts."""
    names = np.array(prompts, object)
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names) if name or not has_prompts}


def reviews_in(path: Path, text_column: str, predicted: str) -> set[tuple[str, str, str]]:
    """Those of a table that is about to be replaced. Empty if it is not ours."""
    try:
        return set().union(
            *(ScoredTable.read(part, predicted).reviews(text_column) for part in read_parts(path, text_column))
        )
    except TgodError:
        return set()
