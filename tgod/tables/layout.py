"""The names of the columns that tgod adds to a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from tgod.cells import plain_name
from tgod.errors import TgodError
from tgod.review.results import TraitResult
from tgod.tables.table import Table

PREDICTED, MODEL, RECORD = "predicted", "tgod_model", "tgod_record"
_SHARED = ("code", "review", "cohort", RECORD)
_OWN = (*TraitResult._fields, "scale", MODEL)


@dataclass(frozen=True)
class Layout:
    """Our columns' names. They take the predicted column's name as a prefix where they would otherwise clash."""

    predicted: str
    prefix: str
    traits: tuple[str, ...]  # ("",) for a single score

    @classmethod
    def new(cls, table: Table, predicted: str, traits: Sequence[str]) -> Layout:
        for prefix in [""] * (predicted == PREDICTED) + [f"{predicted}_"]:
            layout = cls(predicted, prefix, tuple(traits))
            if not (taken := [name for name in layout.names if table.has_column(name)]):
                return layout
        problem = f"{table.path} already has a column {taken[0]!r}."
        if cls.find(table, predicted):
            raise TgodError(f"{problem} It is tgod's own output: learn from its human scores.", "refit")
        raise TgodError(f"{problem} Give the engine's scores another name.", "predicted_column")

    @classmethod
    def find(cls, table: Table, predicted: str) -> Layout | None:
        for prefix in [f"{predicted}_"] + [""] * (plain_name(predicted) == PREDICTED):
            tail = f"{prefix}human_role"
            heads = [name.strip()[: -len(tail)] for name in table.header if plain_name(name).endswith(plain_name(tail))]
            for traits in ([""], [head[:-1] for head in heads if head]):
                traits = [trait for trait in traits if cls(predicted, prefix, (trait,)).is_in(table)]
                if traits:
                    return cls(predicted, prefix, tuple(traits))
        return None

    @classmethod
    def holding(cls, table: Table, column: str) -> tuple[Layout, str, str] | None:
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
        has_ours = table.has_column(self.name("human_role", self.traits[0])) or table.has_column(self.name(RECORD))
        return has_ours and table.has_column(self.name(PREDICTED, self.traits[0]))
