"""Excel and OpenDocument workbooks."""

import datetime
import io
import itertools
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from tgod.cells import UNCALCULATED
from tgod.errors import TgodError, first_line
from tgod.limits import check_expansion
from tgod.tables.formats.base import (
    HEADER_WITHIN,
    PLAIN_NUMBER,
    Cells,
    Record,
    Source,
    as_cell,
    header_among,
    whole_characters,
)
from tgod.tables.formats.isolation import isolated

MAX_CELL, MAX_ROWS = 32_767, 1_048_576
WIDE_COLUMN = 80
BYTES_PER_CELL = 4  # what an empty one counts as, once unpacked
EDITABLE = (".xlsx", ".xlsm")

Rows = Callable[[], Iterator[Record]]  # those of a worksheet that are not empty, without their last empty cells
Worksheets = tuple[dict[str, Rows], set[str]]  # by name, and the names of the hidden ones


def read(path: Path, key_column: str) -> Source:
    """The one worksheet that has the key column."""
    _, rows, (start, header) = _find(path, key_column)
    # A table need not start in column A. Cells under no heading stay, so that the reader can refuse them.
    margin = _margin(rows, start)

    def records() -> Iterator[Record]:
        with _opening(path):
            yield from ((number, cells[margin:]) for number, cells in rows() if number > start)

    return Source(header[margin:], records(), plain_utf8=False, margin=margin)


def fill(path: Path, key_column: str, cells: Cells, copy: Path) -> None:
    """The other worksheets, the formulas and the formatting are kept."""
    import openpyxl

    name, rows, (start, _) = _find(path, key_column)
    with _opening(path):
        book = openpyxl.load_workbook(path, keep_vba=path.suffix.lower() == ".xlsm", rich_text=True)
    margin = _margin(rows, start)
    for number, own in cells.items():
        for column, text in own.items():
            if not isinstance(cell := book[name].cell(number, margin + column + 1), openpyxl.cell.Cell):
                raise TgodError(f"{path}: the cell {cell.coordinate} is merged with another. Part them.")
            cell.value = float(text) if PLAIN_NUMBER.fullmatch(text) else text
            cell.data_type = "s" if isinstance(cell.value, str) else "n"
    book.save(copy)


def write(path: Path, source: Source) -> None:
    """Text is stored as text, so no cell can be a formula."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch})
        sheet, wrapped = book.add_worksheet(), book.add_format({"text_wrap": True, "valign": "top"})
        sheet.freeze_panes(1, 0)
        if "text" in source.header:
            sheet.set_column(*[source.header.index("text")] * 2, WIDE_COLUMN, wrapped)
        for row, cells in enumerate(itertools.chain([source.header], (cells for _, cells in source.records))):
            if row >= MAX_ROWS or max(map(len, cells)) > MAX_CELL:
                raise TgodError(
                    f"Row {row + 1} is more than a workbook holds: {MAX_CELL:,} characters in a cell. Write CSV."
                )
            for column, cell in enumerate(cells):
                if row and PLAIN_NUMBER.fullmatch(cell):
                    sheet.write_number(row, column, float(cell))
                elif cell:
                    sheet.write_string(row, column, cell)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _find(path: Path, key_column: str) -> tuple[str, Rows, Record]:
    """The worksheet's name, its rows and its header."""
    with _opening(path):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_expansion(path, path.stat().st_size, sum(part.file_size for part in archive.infolist()))
        sheets, hidden = _worksheets(path)
        tops = {name: list(itertools.islice(rows(), HEADER_WITHIN)) for name, rows in sheets.items()}
    headers = {}
    for name, top in tops.items():
        with suppress(TgodError):
            headers[name] = top[header_among(path, [cells for _, cells in top], key_column)]
    if not headers:
        header_among(path, [cells for top in tops.values() for _, cells in top], key_column)  # raises, with the columns
    # With no key column, the caller asks whether there is any second worksheet.
    if len(found := [name for name in headers if name not in hidden or not key_column] or list(headers)) > 1:
        names = " and ".join(map(repr, found))
        raise TgodError(f"{path}: the worksheets {names} each have a column {key_column!r}. Save one as its own file.")
    return found[0], sheets[found[0]], headers[found[0]]


def _margin(rows: Rows, start: int) -> int:
    top = [cells for number, cells in itertools.islice(rows(), 2 * HEADER_WITHIN) if number >= start]
    return min(next(at for at, cell in enumerate(cells) if cell) for cells in top)


def _worksheets(path: Path) -> Worksheets:
    content = path.read_bytes()
    if path.suffix.lower() in EDITABLE:
        with suppress(Exception):  # it refuses strict OOXML, and the odd styles that some programs write
            sheets, hidden = _streamed(path, content)
            if any(next(own(), None) for own in sheets.values()):
                return sheets, hidden
    rows, hidden = isolated(_loaded, content)
    return {name: own.__iter__ for name, own in rows.items()}, hidden


def _streamed(path: Path, content: bytes) -> Worksheets:
    """Row by row, since a reader that loads a whole range fills the memory for one stray cell."""
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True)

    def cells_of(sheet: Any) -> Iterator[tuple[int, Any]]:
        sheet.reset_dimensions()  # some programs state them wrongly
        seen = 0
        for number, row in enumerate(sheet.iter_rows(), 1):
            check_expansion(path, len(content), seen := seen + BYTES_PER_CELL * (1 + len(row)))
            yield number, row

    def calculated(name: str) -> Iterator[tuple[int, Any]]:
        yield from cells_of(load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name])

    def rows(name: str) -> Iterator[Record]:
        results = calculated(name)  # opened only if there is a formula
        for number, row in cells_of(book[name]):
            values = [cell.value for cell in row]
            if formulas := [at for at, cell in enumerate(row) if cell.data_type == "f"]:
                found = next(own for at, own in results if at == number)
                for at in formulas:
                    is_missing = found[at].value is None and found[at].data_type == "n"
                    values[at] = UNCALCULATED if is_missing else found[at].value
            if values := _trimmed(values):
                yield number, list(map(_as_shown, values))

    hidden = {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}
    return {sheet.title: partial(rows, sheet.title) for sheet in book.worksheets}, hidden


def _as_shown(value: Any) -> str:
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return whole_characters(unescape(value))
    is_date = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return as_cell(value.date() if is_date else value)


def _loaded(content: bytes) -> tuple[dict[str, list[Record]], set[str]]:
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    def rows(name: str) -> Iterator[Record]:
        sheet: Any = book.get_sheet_by_name(name, load_merged_cells=False)
        for number, row in enumerate(sheet.to_python(skip_empty_area=False, preserve_errors=True), 1):
            if values := _trimmed(row):
                yield number, [own.value if isinstance(own, CellError) else as_cell(own) for own in values]

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    hidden = {own.name for own in book.sheets_metadata if own.visible != SheetVisibleEnum.Visible}
    return {name: list(rows(name)) for name in book.sheet_names}, hidden


def _trimmed(values: list[Any]) -> list[Any]:
    while values and (values[-1] is None or (isinstance(values[-1], str) and not values[-1].strip(" \xa0"))):
        values.pop()
    return values


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        warnings.filterwarnings("ignore", module="openpyxl")  # of features that it does not read
        yield
    except TgodError, OSError:
        raise
    except Exception as error:  # damaged files raise whatever their parser raises
        raise TgodError(f"Cannot read {path} as a workbook ({first_line(error)}). Is it damaged, or locked?") from error
