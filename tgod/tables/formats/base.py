"""What every format gives the one reader."""

import datetime
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from tgod.cells import plain_name
from tgod.errors import TgodError

HEADER_WITHIN, NEAR = 50, 3
# A number that loses nothing by being stored as one, unlike 007 or a 20-digit id.
PLAIN_NUMBER = re.compile(r"(?=.{1,15}$)(0|-?(0\.[0-9]*[1-9]|[1-9][0-9]*(\.[0-9]*[1-9])?))", re.DOTALL)

Record = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells

Cells = Mapping[int, Mapping[int, str]]  # by the row's number, and then by the column's place in the header


@dataclass(frozen=True)
class Source:
    header: list[str]
    records: Iterator[Record]
    delimiter: str = ","
    plain_utf8: bool = True
    numeric: Mapping[str, type] = field(default_factory=dict)  # int or float, for columns stored as numbers
    plain_from: tuple[int, str] | None = None  # for well-quoted text: the lines above the first row, and the encoding
    margin: int | None = None  # in a workbook, the empty columns to the left of the table


def header_among(path: Path, candidates: Sequence[list[str]], key_column: str) -> int:
    """Which of these rows is the header: the first that names the key column, or with "" the first of several cells."""
    if not any(cell.strip() for cells in candidates for cell in cells):
        raise TgodError(f"{path} is empty.")
    wide = [place for place, cells in enumerate(candidates) if sum(map(bool, cells)) > 1]
    naming = [place for place, cells in enumerate(candidates) if plain_name(key_column) in map(plain_name, cells)]
    if position := position_in(key_column):
        # The number of a column can also be a score further down. A title has fewer cells than a header.
        filled = [sum(map(bool, cells)) for cells in candidates]
        usual = (0.7 * max(filled[place : place + 1 + NEAR]) for place in range(len(filled)))
        header = next(
            (at for at, least in enumerate(usual) if filled[at] > least and len(candidates[at]) >= position), 0
        )
        naming = [place for place in naming if place == header] or [header] * (len(candidates[header]) >= position)
    naming = naming if key_column else wide or [0]
    if not naming:
        raise missing_column(path, key_column, candidates[wide[0] if wide else 0])
    # A title can be the very word that names the column, but it stands alone in its row.
    return next((place for place in naming if place in wide), naming[0])


def position_in(name: str) -> int | None:
    """A column can be given by its number, from 1, as in 6 or #6."""
    found = re.fullmatch(r"#?([1-9]\d{0,3})", name.strip())
    return int(found[1]) if found else None


def missing_column(path: Path, name: str, header: Sequence[str]) -> TgodError:
    names = ", ".join(repr(cell[:30]) for cell in header[:12]) + (", ..." if len(header) > 12 else "")
    return TgodError(f"{path} has no column {name!r}, only {names}. Rename one, or name it with a column option.")


def as_cell(value: Any) -> str:
    """A typed value as a CSV file would hold it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str | int | Decimal | datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def whole_characters(text: str) -> str:
    """JSON and Python can hold half of an emoji, where a program cut the text short. UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_values(cells: Iterable[str], numeric: Iterable[bool]) -> list[Any]:
    """The reverse, for the columns that hold numbers."""
    return [_as_number(cell) if is_number else cell for cell, is_number in zip(cells, numeric, strict=True)]


def _as_number(cell: str) -> float | int | None:
    return None if not cell else int(cell) if cell.lstrip("-").isdecimal() else float(cell)
