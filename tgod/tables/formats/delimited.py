"""CSV and TSV as people save them."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tgod.cells import NUMBER
from tgod.errors import TgodError
from tgod.tables.formats.base import HEADER_WITHIN, Cells, Source, header_among, position_in
from tgod.tables.formats.text import MAX_LINE, TextFile

DELIMITERS = ",;\t|"
_Record = tuple[int, list[str], list[str]]  # the row's number, its cells, and its lines as they are written
# What a spreadsheet would run. Prose that opens with "@PERSON1" calls nothing, and is left as it is.
_FORMULA = re.compile(r"'*\s*([=+-].|@(\S+$|.*(\w\(|\|)))", re.DOTALL)


def read(path: Path, key_column: str) -> Source:
    file = TextFile(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    header, delimiter, row, skipped = _header(file, key_column)
    is_quoted, records = _records(file, len(header), delimiter, row + 1, skipped)
    return Source(
        list(map(_as_written, header)),
        ((number, list(map(_as_written, cells))) for number, cells, _ in records),
        delimiter,
        file.encoding == "utf-8",
        plain_from=(skipped, file.encoding) if is_quoted and path.is_file() else None,
    )


def fill(path: Path, key_column: str, cells: Cells, copy: Path) -> None:
    """Every other row stays as it is, byte for byte."""
    header, delimiter, row, skipped = _header(file := TextFile(path), key_column)
    is_quoted, records = _records(file, len(header), delimiter, row + 1, skipped)
    with copy.open("w", encoding=file.encoding, newline="") as out:
        out.writelines(itertools.islice(file.lines(), skipped))
        for number, own, lines in records:
            if number not in cells:
                out.writelines(lines)
                continue
            written = "".join(lines).rstrip("\r\n")
            own = own if is_quoted else written.split(delimiter)
            own += [""] * (len(header) - len(own))
            own = [_as_text(cells[number][at]) if at in cells[number] else cell for at, cell in enumerate(own)]
            if is_quoted:
                quoting: Any = csv.QUOTE_ALL if written.count('"') >= 2 * len(header) else csv.QUOTE_MINIMAL
                csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(own)
            out.write(line.getvalue()[:-2] if is_quoted else delimiter.join(own))
            out.write(lines[-1][len(lines[-1].rstrip("\r\n")) :])


def write(path: Path, source: Source) -> None:
    # Excel reads UTF-8 only after a byte order mark, and most scripts only without one.
    with path.open("w", encoding="utf-8" if source.plain_utf8 else "utf-8-sig", newline="") as file:
        rows = itertools.chain([source.header], (cells for _, cells in source.records))
        csv.writer(file, delimiter=source.delimiter).writerows(map(_as_text, row) for row in rows)


def _header(file: TextFile, key_column: str) -> tuple[list[str], str, int, int]:
    """Its cells, which may hold line breaks, the delimiter, its row, and the number of lines up to its end."""
    lines, candidates = list(itertools.islice(file.lines(), 2 * HEADER_WITHIN)), []
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        found = []
        for delimiter in DELIMITERS if line.strip() else "":
            for rest, strict in ((lines[start:], True), ([line], False)):  # a title's quotes need not pair up
                reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=strict)
                with suppress(csv.Error):
                    found.append((next(reader), delimiter, start + 1, start + reader.line_num))
                    break
        candidates.append(sorted(found, key=lambda own: -len(own[0])))
    # A column's number shows no delimiter, so the one that most lines have is taken.
    if position_in(key_column):
        usual = max(DELIMITERS, key=lambda own: _lines_alike(lines, own))
        candidates = [[own for own in found if own[1] == usual] for found in candidates]
    flat = list(itertools.chain.from_iterable(candidates))
    return flat[header_among(file.path, [cells for cells, *_ in flat], key_column)]


def _lines_alike(lines: list[str], delimiter: str) -> int:
    widths = Counter(len(cells) for cells in csv.reader(lines, delimiter=delimiter) if len(cells) > 1)
    return max(widths.values(), default=0)


def _records(file: TextFile, width: int, delimiter: str, first: int, skipped: int) -> tuple[bool, Iterator[_Record]]:
    """Whether the quotes are taken as CSV's, and the rows."""

    def body() -> Iterator[str]:
        return itertools.islice(file.lines(), skipped, None)

    # Tab-separated files often leave quotes unbalanced (Kaggle's ASAP does), and a CSV parser then swallows rows.
    if delimiter == "\t" and all(line.count("\t") == width - 1 for line in body() if line.strip("\r\n")):
        return False, _line_by_line(body(), first)
    return True, _quoted(file.path, body(), delimiter, first)


def _line_by_line(lines: Iterable[str], first_number: int) -> Iterator[_Record]:
    for number, line in enumerate(lines, first_number):
        text = line.rstrip("\r\n")
        yield number, list(map(_unquoted, text.split("\t"))) if text else [], [line]


def _quoted(path: Path, lines: Iterable[str], delimiter: str, first_number: int) -> Iterator[_Record]:
    parsed, written = itertools.tee(lines)
    reader = csv.reader(parsed, delimiter=delimiter, strict=True)
    for number in itertools.count(first_number):
        try:
            before, cells = reader.line_num, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise TgodError(
                f'{path}, row {number}: the double quotes do not pair up. Inside a quoted cell, write " as "".'
            ) from error
        yield number, cells, list(itertools.islice(written, reader.line_num - before))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _as_text(cell: str) -> str:
    return f"'{cell}" if _is_formula(cell) else cell


def _as_written(cell: str) -> str:
    """Undo `_as_text`, so that scoring our own output reads the same essays."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not NUMBER.fullmatch(cell.strip())
