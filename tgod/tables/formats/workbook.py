"""Excel and OpenDocument workbooks."""

import itertools
import tempfile
from contextlib import suppress
from pathlib import Path

from tgod.errors import TgodError, first_line
from tgod.tables.formats.base import HEADER_WITHIN, PLAIN_NUMBER, Source, as_cell, header_among

MAX_CELL, MAX_ROWS = 32_767, 1_048_576
WIDE_COLUMN = 80


def read(path: Path, key_column: str) -> Source:
    """The one worksheet that has the key column."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise TgodError(f"Cannot read {path} as a workbook ({first_line(error)}). Is it damaged, or locked?") from error
    tops = {name: [list(map(as_cell, row)) for row in rows[:HEADER_WITHIN]] for name, rows in sheets.items()}
    starts = {}
    for name, top in tops.items():
        with suppress(TgodError):
            starts[name] = header_among(path, top, key_column)
    if not starts:
        header_among(path, [row for top in tops.values() for row in top], key_column)  # raises, with the columns
    if len(starts) > 1:
        names = " and ".join(map(repr, starts))
        raise TgodError(f"{path}: the worksheets {names} each have a column {key_column!r}. Save one as its own file.")
    ((name, start),) = starts.items()
    rows = enumerate(itertools.islice(sheets[name], start + 1, None), start + 2)
    # A table need not start in column A. Cells under no heading stay, so that the reader can refuse them.
    margin = min(next((i for i, cell in enumerate(row) if cell != ""), len(row)) for row in sheets[name][start:])
    header = tops[name][start][margin:]
    while not header[-1].strip():
        header.pop()
    return Source(header, ((number, list(map(as_cell, row[margin:]))) for number, row in rows), plain_utf8=False)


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
