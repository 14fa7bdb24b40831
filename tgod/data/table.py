"""Reading and writing delimited tables as people save them. Every cell stays text."""

import csv
import gzip
import io
import itertools
import math
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import ftfy

from tgod.errors import TgodError
from tgod.files import replacing

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50
UNSCORED = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-"}
OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".docx", ".pdf", ".zip", ".gz"}

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
# What a spreadsheet would run. Prose that opens with "@PERSON1" calls nothing, and is left as it is.
_FORMULA = re.compile(r"'*\s*([=+-].|@(\S+$|.*(\w\(|\|)))", re.DOTALL)

Record = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[list[str]]
    row_numbers: list[int]
    delimiter: str
    plain_utf8: bool

    def has_column(self, name: str) -> bool:
        return plain_name(name) in map(plain_name, self.header)

    def column(self, name: str) -> list[str]:
        matches = [index for index, cell in enumerate(self.header) if plain_name(cell) == plain_name(name)]
        if not matches:
            raise _missing_column(self.path, name, self.header)
        if len(matches) > 1:
            raise TgodError(f"{self.path} has {len(matches)} columns named {name!r}. Rename all but one.")
        return [row[matches[0]] for row in self.rows]

    def optional_column(self, name: str) -> list[str]:
        return self.column(name) if self.has_column(name) else [""] * len(self.rows)

    def numbers(self, name: str) -> list[float]:
        """The column as numbers, with NaN where it is blank."""
        numbers = []
        for row, cell in enumerate(self.column(name)):
            cell = unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
            if cell.casefold() in UNSCORED:
                numbers.append(math.nan)
            elif _NUMBER.fullmatch(cell) and math.isfinite(number := float(cell.replace(",", "."))):
                numbers.append(number)
            else:
                raise TgodError(
                    f"{self.place(row)}: {cell[:30]!r} in the column {name!r} is not a number. "
                    "Correct it, or leave the cell blank."
                )
        return numbers

    def place(self, row: int, essay: str = "") -> str:
        return f"{self.path}, row {self.row_numbers[row]}" + (f" (id {essay})" if essay else "")

    def only(self, rows: Sequence[int]) -> "Table":
        return replace(self, rows=[self.rows[i] for i in rows], row_numbers=[self.row_numbers[i] for i in rows])

    def bound_for(self, target: Path) -> "Table":
        """This table on its way to `target`, with its own delimiter unless the new name says otherwise."""
        delimiter = "\t" if target.suffix.lower() == ".tsv" else self.delimiter
        if delimiter == "\t" and target.suffix.lower() == ".csv":
            delimiter = ","
        return replace(self, path=target, delimiter=delimiter)

    def with_columns(self, columns: Mapping[str, Iterable[str | float]]) -> "Table":
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        mark = "," if self.delimiter == ";" else "."

        def cell(value: str | float) -> str:
            return value if isinstance(value, str) else "" if math.isnan(value) else f"{value:.10g}".replace(".", mark)

        rows = [[*row, *map(cell, added)] for row, *added in zip(self.rows, *columns.values(), strict=True)]
        return replace(self, header=[*self.header, *columns], rows=rows)

    def without(self, names: Iterable[str]) -> "Table":
        dropped = set(map(plain_name, names))
        kept = [place for place, name in enumerate(self.header) if plain_name(name) not in dropped]
        return replace(self, header=[self.header[i] for i in kept], rows=[[row[i] for i in kept] for row in self.rows])

    def write(self) -> None:
        # Excel reads UTF-8 only after a byte order mark, and most scripts only without one.
        encoding = "utf-8" if self.plain_utf8 else "utf-8-sig"
        with replacing(self.path) as draft, draft.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=self.delimiter)
            writer.writerows(map(_as_text, row) for row in [self.header, *self.rows])


def read_table(path: Path, key_column: str, allow_empty: bool = False) -> Table:
    """Read the table whose header holds `key_column`, skipping any title above it."""
    check_format(path.with_suffix("") if path.suffix.lower() == ".gz" else path)
    text, encoding = _decoded(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="").readlines()

    start, delimiter, header = _find_header(path, lines, key_column)
    body = lines[start + 1 :]
    records = _line_by_line(body, len(header), start + 2) if delimiter == "\t" else None
    rows, row_numbers = [], []
    for number, cells in records or _quoted(path, body, delimiter, start + 2):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise TgodError(
                f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                f"Put text that contains {delimiter!r} in double quotes, and give every column a name."
            )
        if cells:
            rows.append([_as_written(cell) for cell in (cells + [""] * len(header))[: len(header)]])
            row_numbers.append(number)
    if not rows and not allow_empty:
        raise TgodError(f"{path} has no rows under its header.")
    plain_utf8 = encoding.startswith("utf-8") and not text.startswith("\ufeff")
    return Table(path, [_as_written(cell) for cell in header], rows, row_numbers, delimiter, plain_utf8)


def read_text(path: Path) -> str:
    return _decoded(path)[0].removeprefix("\ufeff")


def _decoded(path: Path) -> tuple[str, str]:
    """The text and its encoding."""
    not_text = f"{path} is not plain text. Save it as CSV or text, in UTF-8."
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
        text, encoding = ftfy.guess_bytes(content)
    except (OSError, EOFError, zlib.error) as error:
        raise TgodError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    except UnicodeError as error:
        raise TgodError(not_text) from error
    if "\0" in text:
        raise TgodError(not_text)
    return text, encoding


def check_format(path: Path) -> None:
    if path.suffix.lower() in OTHER_FORMATS:
        raise TgodError(f"{path}: tables are read and written as CSV or TSV, not as {path.suffix}.")


def _find_header(path: Path, lines: list[str], key_column: str) -> tuple[int, str, list[str]]:
    """The first line that names the key column: its index, its delimiter and its cells."""
    candidates = [
        (index, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for index, line in enumerate(lines[:HEADER_WITHIN])
        for delimiter in DELIMITERS
        if line.strip()
    ]
    if not candidates:
        raise TgodError(f"{path} is empty.")
    headers = [found for found in candidates if plain_name(key_column) in map(plain_name, found[2])]
    if not headers:
        first_row = next((found for found in candidates if sum(map(bool, found[2])) > 1), candidates[0])
        raise _missing_column(path, key_column, first_row[2])
    # A title can be the very word that names the column, but it stands alone in its row.
    return next((found for found in headers if sum(map(bool, found[2])) > 1), headers[0])


def _line_by_line(lines: list[str], width: int, first_number: int) -> list[Record] | None:
    """Tab-separated rows, if each line is exactly one.

    Such files often leave quotes unbalanced (Kaggle's ASAP does), and a CSV parser then swallows rows.
    """
    records = [
        (number, line.rstrip("\r\n").split("\t"))
        for number, line in enumerate(lines, first_number)
        if line.strip("\r\n")
    ]
    if any(len(cells) != width for _, cells in records):
        return None
    return [(number, [_unquoted(cell) for cell in cells]) for number, cells in records]


def _quoted(path: Path, lines: list[str], delimiter: str, first_number: int) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    for number in itertools.count(first_number):
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise TgodError(
                f'{path}, row {number}: the double quotes do not pair up. Inside a quoted cell, write " as "".'
            ) from error


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _as_text(cell: str) -> str:
    return f"'{cell}" if _is_formula(cell) else cell


def _as_written(cell: str) -> str:
    """Undo `_as_text`, so that scoring our own output reads the same essays."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not _NUMBER.fullmatch(cell.strip())


def plain_name(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def _missing_column(path: Path, name: str, header: list[str]) -> TgodError:
    names = ", ".join(repr(cell[:30]) for cell in header[:12]) + (", ..." if len(header) > 12 else "")
    return TgodError(f"{path} has no column {name!r}, only {names}. Rename one, or name it with a column option.")
