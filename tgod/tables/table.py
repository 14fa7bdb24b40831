"""The one reader and writer of tables, in any format. Every cell is text."""

import itertools
import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tgod.cells import UNCALCULATED, is_damaged, number_in, plain_name
from tgod.errors import TgodError, first_line
from tgod.files import replacing
from tgod.limits import MAX_CHARACTERS, check_expansion, check_size
from tgod.tables.formats import delimited, folder, json_lines, parquet, workbook
from tgod.tables.formats.base import Cells, Source, missing_column, position_in
from tgod.text.essays import is_unreadable

ROWS_PER_PART, CHARACTERS_PER_PART = 2048, 4_000_000
BYTES_PER_ROW = 300  # in memory, beside its text
_WRITTEN = {".xlsx": workbook, ".parquet": parquet} | dict.fromkeys(
    [".jsonl", ".ndjson", ".jsonlines", ".jl"], json_lines
)
_READ = _WRITTEN | dict.fromkeys([".xls", ".xlsm", ".xlsb", ".ods"], workbook)
_PACKED = {".gz", ".parquet", ".zip", *(suffix for suffix, own in _READ.items() if own is workbook)}
_NO_TABLES = {".json", ".docx", ".doc", ".odt", ".rtf", ".pdf", ".html", ".htm", ".zip", ".gz", ".numbers"}
_FORMATS = "CSV, TSV, .xlsx, .jsonl or .parquet"


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[list[str]]
    row_numbers: list[int]
    delimiter: str = ","
    plain_utf8: bool = True
    numeric: Mapping[str, type] | None = None  # int or float, for the columns that a typed format stores as numbers
    margin: int | None = None  # in a workbook, the empty columns to the left of the table

    def has_column(self, name: str) -> bool:
        return bool(self._places(name))

    def index(self, name: str) -> int:
        """Of the column with this name, or else with this number."""
        if not (places := self._places(name)):
            raise missing_column(self.path, name, self.header)
        if len(places) > 1:
            numbers = " or ".join(f"'#{place + 1}'" for place in places[:5])
            raise TgodError(
                f"{self.path} has {len(places)} columns named {name!r}. Rename all but one, or give the one that you "
                f"mean by its position: {numbers}."
            )
        return places[0]

    def name_of(self, column: str) -> str:
        """A number becomes its column's name, which still holds after columns are moved, if no other has that name."""
        if position_in(column) and len(places := self._places(column)) == 1:
            name = self.header[places[0]]
            return name if name.strip() and self._places(name) == places else column
        return column

    def _places(self, name: str) -> list[int]:
        named = [place for place, cell in enumerate(self.header) if plain_name(cell) == plain_name(name)]
        position = position_in(name)
        return named or ([position - 1] if position and position <= len(self.header) else [])

    def column(self, name: str) -> list[str]:
        place = self.index(name)
        return [row[place] for row in self.rows]

    def optional_column(self, name: str) -> list[str]:
        return self.column(name) if self.has_column(name) else [""] * len(self.rows)

    def sound_column(self, name: str) -> list[str]:
        """For ids and the like, which nothing can stand in for."""
        cells = self.column(name)
        for cell in filter(is_damaged, dict.fromkeys(cells)):
            raise self.refusal(cells.index(cell), name, "")
        return cells

    def numbers(self, name: str) -> list[float]:
        """The column as numbers, with NaN where it is blank."""
        cells, numbers = self.column(name), {}
        for cell in dict.fromkeys(cells):  # few of them differ
            if (number := number_in(cell)) is None:
                raise self.refusal(cells.index(cell), name, "is not a number. Correct it, or leave the cell blank.")
            numbers[cell] = number
        return [numbers[cell] for cell in cells]

    def refusal(self, row: int, column: str, problem: str, setting: str = "") -> TgodError:
        cell = self.rows[row][self.index(column)].strip()
        if is_damaged(cell):
            problem, setting = "is a spreadsheet's error. Mend it, or leave the cell blank.", ""
        if cell == UNCALCULATED:
            cell, problem = "=", "starts a formula that was saved without its value. Save the file again in Excel."
        return TgodError(f"{self.cell_place(row, column)}: {cell[:30]!r} in the column {column!r} {problem}", setting)

    def place(self, row: int, essay: str = "") -> str:
        return f"{self.path}, row {self.row_numbers[row]}" + (f" (id {essay})" if essay else "")

    def cell_place(self, row: int, column: str) -> str:
        if self.margin is None:
            return self.place(row)
        from openpyxl.utils import get_column_letter

        return (
            f"{self.place(row)}, cell {get_column_letter(self.margin + self.index(column) + 1)}{self.row_numbers[row]}"
        )

    def only(self, rows: Sequence[int]) -> Table:
        return replace(self, rows=[self.rows[i] for i in rows], row_numbers=[self.row_numbers[i] for i in rows])

    def without_blank_rows(self) -> Table:
        return self.only([row for row, cells in enumerate(self.rows) if any(map(str.strip, cells))])

    def without(self, names: Iterable[str]) -> Table:
        dropped = set(map(plain_name, names))
        kept = [place for place, name in enumerate(self.header) if plain_name(name) not in dropped]
        return replace(self, header=[self.header[i] for i in kept], rows=[[row[i] for i in kept] for row in self.rows])

    def bound_for(self, target: Path) -> Table:
        """This table on its way to `target`, with its own delimiter unless the new name says otherwise."""
        suffix = target.suffix.lower()
        delimiter = "\t" if suffix == ".tsv" else self.delimiter
        if suffix in _WRITTEN or (delimiter == "\t" and suffix == ".csv"):
            delimiter = ","
        return replace(self, path=target, delimiter=delimiter)

    def with_columns(self, columns: Mapping[str, Iterable[str | float]]) -> Table:
        """An array of floats makes a column of numbers."""
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        mark = "," if self.delimiter == ";" else "."

        def as_text(cells: Iterable[Any]) -> Iterable[str]:
            if not (isinstance(cells, np.ndarray) and cells.dtype == float):
                return (cell if isinstance(cell, str) else number(cell) for cell in cells)
            distinct, places = np.unique(cells, return_inverse=True)
            return np.array(list(map(number, distinct)), object)[places].tolist()

        def number(value: float) -> str:
            return "" if math.isnan(value) else f"{value:.10g}".replace(".", mark)

        rows = [[*row, *added] for row, *added in zip(self.rows, *map(as_text, columns.values()), strict=True)]
        numeric = {name: kind for name, kind in (self.numeric or {}).items() if name not in columns}
        numeric |= {
            name: float for name, cells in columns.items() if isinstance(cells, np.ndarray) and cells.dtype == float
        }
        return replace(self, header=[*self.header, *columns], rows=rows, numeric=numeric)

    def write(self) -> None:
        write_parts([self])


def read_table(path: Path, key_column: str, allow_empty: bool = False, limited: bool = False) -> Table:
    """Read the table whose header holds `key_column`. A `limited` one is refused as soon as it is too large."""
    parts, count, characters = [], 0, 0
    for part in read_parts(path, key_column, allow_empty):
        parts.append(part)
        if limited:
            count, characters = count + len(part.rows), characters + sum(map(len, part.column(key_column)))
            check_size(path, count, characters)
    rows, numbers = [row for part in parts for row in part.rows], [n for part in parts for n in part.row_numbers]
    return replace(parts[0], rows=rows, row_numbers=numbers)


def read_parts(path: Path, key_column: str, allow_empty: bool = False) -> Iterator[Table]:
    """The table a few rows at a time, without any title above its header."""
    with _reading(path):
        source = _reader(path).read(path, key_column)
        empty = Table(path, source.header, [], [], source.delimiter, source.plain_utf8, source.numeric, source.margin)
        width, part, characters, any_yet = len(source.header), replace(empty, rows=[], row_numbers=[]), 0, False
        packed, unpacked = path.stat().st_size if path.is_file() and path.suffix.lower() in _PACKED else 0, 0
        for number, cells in source.records:
            if any(cell.strip() for cell in cells[width:]):
                raise TgodError(
                    f"{path}, row {number}: {len(cells)} cells under a header of {width}. "
                    f"Put text that contains {source.delimiter!r} in double quotes, and give every column a name."
                )
            if cells:
                part.rows.append((cells + [""] * width)[:width])
                part.row_numbers.append(number)
                characters += sum(map(len, cells))
            if len(part.rows) == ROWS_PER_PART or characters > CHARACTERS_PER_PART:
                if packed:  # a workbook or a Parquet file keeps one copy of a text that many cells show
                    unpacked += characters + len(part.rows) * (BYTES_PER_ROW + width)
                    check_expansion(path, packed, unpacked, MAX_CHARACTERS)
                yield part
                part, characters, any_yet = replace(empty, rows=[], row_numbers=[]), 0, True
    if not (part.rows or any_yet or allow_empty):
        raise TgodError(f"{path} has no rows under its header.")
    if part.rows or not any_yet:
        yield part


def read_header(path: Path, key_column: str) -> list[str]:
    with _reading(path):
        return _reader(path).read(path, key_column).header


def read_columns(path: Path, names: Sequence[str], misshapen: list[str]) -> Iterator[list[Any]]:
    """For millions of rows: the named columns as Arrow arrays of text, a batch at a time.

    Rows of CSV with too many or too few cells are added to `misshapen`.
    """
    import pyarrow
    from pyarrow import csv

    with _reading(path):
        source = _reader(path).read(path, names[0])
        numbered = Table(path, source.header, [list(map(str, range(len(source.header))))], [])
        places = [numbered.column(name)[0] for name in names]
        if not source.plain_from:
            while rows := [cells for _, cells in itertools.islice(source.records, 50 * ROWS_PER_PART)]:
                yield [pyarrow.array([row[int(place)] for row in rows], pyarrow.string()) for place in places]
            return

        def set_aside(row: Any) -> str:
            misshapen.append(row.text)
            return "skip"

        skipped, encoding = source.plain_from
        options = (
            csv.ReadOptions(skip_rows=skipped, column_names=numbered.rows[0], encoding=encoding, block_size=1 << 23),
            csv.ParseOptions(delimiter=source.delimiter, newlines_in_values=True, invalid_row_handler=set_aside),
            csv.ConvertOptions(column_types=dict.fromkeys(places, pyarrow.string()), include_columns=places),
        )
        try:
            yield from (batch.columns for batch in csv.open_csv(path, *options))
        except pyarrow.ArrowInvalid as error:
            raise TgodError(f"Cannot read the rows of {path}: {first_line(error)[:80]}.") from error


def write_parts(parts: Iterable[Table]) -> None:
    """To the first part's path, whole or not at all."""
    first = next(parts := iter(parts))
    records = enumerate(row for part in itertools.chain([first], parts) for row in part.rows)
    source = Source(first.header, records, first.delimiter, first.plain_utf8, first.numeric or {})
    with replacing(first.path) as draft:
        _WRITTEN.get(first.path.suffix.lower(), delimited).write(draft, source)


def read_text(path: Path) -> str:
    text = folder.file_text(path, folder.File(path.name, lambda: path.open("rb")), is_text=True)
    if is_unreadable(text):
        raise TgodError(f"{path} has no text.")
    return text


def write_filled(source: Table, key_column: str | None, cells: Cells, filled: Table) -> None:
    """`filled` is `source` with these cells. Where the format allows, it is written as a copy of that file."""
    suffix, reader = source.path.suffix.lower(), _reader(source.path)
    is_editable = suffix in workbook.EDITABLE or (reader is delimited and suffix != ".gz")
    if key_column and is_editable and source.path.is_file() and suffix == filled.path.suffix.lower():
        with replacing(filled.path) as draft:
            reader.fill(source.path, key_column, cells, draft)
    else:
        filled.write()


def is_folder(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def check_format(out: Path) -> None:
    if out.suffix.lower() in (_NO_TABLES | _READ.keys()) - _WRITTEN.keys():
        raise TgodError(f"{out}: tables are written as {_FORMATS}, not as {out.suffix}.")


def _reader(path: Path) -> ModuleType:
    if is_folder(path):
        return folder
    suffix = (path.with_suffix("") if path.suffix.lower() == ".gz" else path).suffix.lower()
    if suffix in _NO_TABLES:
        raise TgodError(f"{path}: tables are read as {_FORMATS}, not as {suffix}. Single essays go in a folder.")
    return _READ.get(suffix, delimited)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise TgodError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    except UnicodeError as error:
        raise TgodError(f"{path} is not plain text. Save it as CSV in UTF-8, or give it its own extension.") from error
