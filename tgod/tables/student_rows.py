"""Rows of an export that are not students: a survey tool's further headers, points possible, and totals."""

import logging
import re

from tgod.cells import number_in, plain_name
from tgod.tables.table import Table

_SUMMARY = re.compile(
    r"(?:(?:class|overall|group|grand|sub) ?)?(?:average|avg|mean|median|sum|count|minimum|maximum|total)s?"
    r"(?: (?:score|grade|mark|point)s?)?:?|gesamt|summe|totaal|totale|suma|somme|celkem|итого|合计|合計"
    r"|standard deviation|std\.? ?dev|points possible|moyenne|durchschnitt|mittelwert|promedio"
)
_POSTING = {"manual posting", "muted"}  # Canvas's row of settings
NAMED, LONGEST_LABEL = 10, 30

log = logging.getLogger(__name__)


def students_only(table: Table, key_column: str, id_column: str | None, has_text: bool = True) -> Table:
    """`key_column` holds the responses, or else the scores."""
    key, ids = table.index(key_column), id_column or "id"
    id_place = table.index(ids) if table.has_column(ids) else None
    header, others = list(map(_squeezed, table.header)), set[int]()
    for row, cells in enumerate(table.rows):
        if cells[key].startswith('{"ImportId":'):  # Qualtrics's third header, which comes after its second
            others |= {row, max(0, row - 1)}
        elif _is_header(cells, header) or _is_summary(cells, key if has_text else None, id_place):
            others.add(row)
    if not others:
        return table
    numbers = ", ".join(str(table.row_numbers[row]) for row in sorted(others)[:NAMED]) + ", ..." * (len(others) > NAMED)
    log.info("These rows of %s are headings or totals, and not students: %s.", table.path, numbers)
    return table.only([row for row in range(len(table.rows)) if row not in others])


def _is_header(cells: list[str], header: list[str]) -> bool:
    """It is repeated where files were joined. A second one spells the names out, as "Start Date" for StartDate."""
    same = [
        name
        for name, cell in zip(header, cells, strict=True)
        if name[:1].isalpha() and name == _squeezed(cell[: 3 * len(name)])
    ]
    return len(same) > 1 or same == ["responseid"]


def _is_summary(cells: list[str], text: int | None, id_place: int | None) -> bool:
    """A student can be called Mean, or answer "the average", but then has an essay or an id."""
    if text is not None and len(cells[text]) > LONGEST_LABEL:
        return False
    words = {at: plain_name(cell[: LONGEST_LABEL + 1]) for at, cell in enumerate(cells) if number_in(cell) is None}
    has_id = id_place is not None and bool(cells[id_place].strip())
    if not words or set(words.values()) <= _POSTING:
        is_blank = text is None or not cells[text].strip()
        return bool(words) or (
            text is not None and is_blank and id_place is not None and not has_id and any(map(str.strip, cells))
        )
    (place, label), *rest = words.items()
    if (has_id and place != id_place) or any(word != "(read only)" and not word.startswith("#") for _, word in rest):
        return False
    return bool(_SUMMARY.fullmatch(label)) and (place != text or id_place is not None)


def _squeezed(name: str) -> str:
    return plain_name(name).replace(" ", "")
