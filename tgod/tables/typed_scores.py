"""Scores that people typed into tgod's columns: each becomes a rating, or is refused by row. None is dropped."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tgod.cells import NUMBER, plain_cell
from tgod.engine.code_names import as_code
from tgod.engine.labels import check_role
from tgod.errors import TgodError
from tgod.review.ratings import Kind, Rating
from tgod.review.results import UNRESOLVED, TraitResult, derive
from tgod.scale import Scale
from tgod.tables.layout import MODEL, Layout
from tgod.tables.stored_rows import StoredRow, shown_results
from tgod.tables.table import Table


def typed_ratings(
    table: Table,
    layout: Layout,
    stored: Sequence[StoredRow],
    scales: Mapping[str, Mapping[str, Scale | None]],
) -> Iterator[tuple[int, Rating]]:
    """By row, wherever a cell differs from what the row's record would show."""
    _refuse_numbers_among_words(table, layout, stored)
    shown = {trait: shown_results(table, layout, trait) for trait in layout.traits}
    for row, (own, cell) in enumerate(zip(stored, table.optional_column(layout.name("code")), strict=True)):
        policy = own.policy
        written = derive(own.record, scales[own.prompt], policy)
        code = as_code(cell) if cell != written.code and as_code(cell) != written.code else ""
        for trait, expected in written.traits.items():
            if shown[trait][row] == expected and not code:
                continue
            rating, record = Rating(trait=trait, place=table.place(row)), own.record
            cells, role = shown[trait][row], check_role(shown[trait][row].human_role, table.place(row))
            firsts, last = _typed(cells, expected, layout, rating, code if scales[own.prompt][trait] else "")
            yield from ((row, replace(first, role=role)) for first in firsts)
            record = replace(record, ratings=record.ratings + tuple(firsts))
            now = derive(record, scales[own.prompt], policy).traits[trait]
            if last and (last.code or last.score != now.human):
                kind: Kind = "resolution" if now.source == UNRESOLVED else "override" if now.human_role else "rating"
                yield row, replace(last, role=role, kind=kind, saw_engine=last.saw_engine or kind == "override")


def _typed(
    shown: TraitResult, expected: TraitResult, layout: Layout, rating: Rating, code: str
) -> tuple[list[Rating], Rating | None]:
    """Any first or second rating, and any score that is meant to stand."""

    def changed(*names: str) -> dict[str, float]:
        cells = {name: (getattr(shown, name), getattr(expected, name)) for name in names}
        return {name: new for name, (new, old) in cells.items() if new is not None and not _same(name, new, old)}

    def typed(name: str, score: float | None) -> Rating:
        note = f"typed into {name}"
        return replace(
            rating,
            score=score,
            code=code if name == "code" else "",
            note=note,
            saw_engine=name in ("final", "predicted"),
        )

    firsts = changed("first_rating", "second_rating")
    rewritten = [name for name in firsts if getattr(expected, name) is not None]
    if stray := [*changed("confidence", "low", "high", "before_review"), *rewritten]:
        raise _stray(rating.place, layout.name(stray[0], rating.trait), layout.name("human", rating.trait))
    if firsts.get("first_rating") == expected.human:  # a lone rating is shown as `human` only
        firsts.pop("first_rating", None)
    standing = changed("human", "final", "predicted")
    if len(set(standing.values())) + bool(code) > 1:
        raise TgodError(f"{rating.place}: different scores, or a score and a code, were typed in. Keep one of them.")
    last = typed(*next(iter(standing.items()))) if standing else typed("code", None) if code else None
    return [typed(*pair) for pair in firsts.items()], last


def _same(name: str, new: float, old: float | None) -> bool:
    """A spreadsheet saves a confidence with as few decimals as it shows."""
    return old is not None and math.isclose(new, old, abs_tol=0.051 if name == "confidence" and new % 1 else 1e-4)


def _refuse_numbers_among_words(table: Table, layout: Layout, stored: Sequence[StoredRow]) -> None:
    own = [layout.name(name, trait) for trait in layout.traits for name in ("source", "human_role", MODEL)]
    for column in (*own, *map(layout.name, ("code", "review", "cohort"))):
        for row, cell in enumerate(table.optional_column(column)):
            is_prompt = column == layout.name("cohort") and plain_cell(cell) == plain_cell(stored[row].prompt)
            if NUMBER.fullmatch(cell.strip()) and not is_prompt:
                raise _stray(table.place(row), column, layout.name("human", layout.traits[0]))


def _stray(place: str, column: str, instead: str) -> TgodError:
    return TgodError(f"{place}: the column {column!r} was typed over. Undo that, and type a score into {instead!r}.")
