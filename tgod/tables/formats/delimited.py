"""CSV and TSV as people save them."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tgod.errors import TgodError
from tgod.tables.formats.base import HEADER_WITHIN, Record, Source, header_among
from tgod.tables.formats.text import MAX_LINE, TextFile
from tgod.text.cells import NUMBER

DELIMITERS = ",;\t|"
# What a spreadsheet would run. Prose that opens with "@PERSON1" calls nothing, and is left as it is.
_FORMULA = re.compile(r"'*\s*([=+-].|@(\S+$|.*(\w\(|\|)))", re.DOTALL)


def read(path: Path, key_column: str) -> Source:
    file = TextFile(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    candidates = [
        (index, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for index, line in enumerate(itertools.islice(file.lines(), HEADER_WITHIN))
        for delimiter in DELIMITERS
        if line.strip()
    ]
    start, delimiter, header = candidates[header_among(path, [cells for *_, cells in candidates], key_column)]

    def body() -> Iterator[str]:
        return itertools.islice(file.lines(), start + 1, None)

    # Tab-separated files often leave quotes unbalanced (Kaggle's ASAP does), and a CSV parser then swallows rows.
    if delimiter == "\t" and all(line.count("\t") == len(header) - 1 for line in body() if line.strip("\r\n")):
        records, plain_from = _line_by_line(body(), start + 2), None
    else:
        records, plain_from = _quoted(path, body(), delimiter, start + 2), (start + 1, file.encoding)
    records = ((number, list(map(_as_written, cells))) for number, cells in records)
    return Source(
        list(map(_as_written, header)),
        records,
        delimiter,
        file.encoding.startswith("utf-8") and not file.has_mark,
        plain_from=plain_from if path.is_file() else None,
    )


def write(path: Path, source: Source) -> None:
    # Excel reads UTF-8 only after a byte order mark, and most scripts only without one.
    with path.open("w", encoding="utf-8" if source.plain_utf8 else "utf-8-sig", newline="") as file:
        rows = itertools.chain([source.header], (cells for _, cells in source.records))
        csv.writer(file, delimiter=source.delimiter).writerows(map(_as_text, row) for row in rows)


def _line_by_line(lines: Iterable[str], first_number: int) -> Iterator[Record]:
    for number, line in enumerate(lines, first_number):
        if line := line.rstrip("\r\n"):
            yield number, list(map(_unquoted, line.split("\t")))


def _quoted(path: Path, lines: Iterable[str], delimiter: str, first_number: int) -> Iterator[Record]:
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
    return _FORMULA.match(cell) is not None and not NUMBER.fullmatch(cell.strip())
