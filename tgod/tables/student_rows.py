"""Rows of an export that are not students: a survey tool's further headers, points possible, and totals."""

import logging
import re

from tgod.cells import number_in, plain_name, plain_word
from tgod.tables.table import Table

_SUMMARY = re.compile(
    r"(?:(?:class|overall|group|grand|sub) ?)?(?:average|avg|mean|median|sum|count|minimum|maximum|total)s?"
    r"(?: (?:score|grade|mark|point)s?)?:?|gesamt|summe|totaal|totale|somme|celkem|итого|合计|合計"
    r"|standard deviation|std\.? ?dev|points possible|moyenne|durchschnitt|mittelwert|promedio"
)
_POSTING = {"manual posting", "muted"}  # Canvas's row of settings
NAMED, LONGEST_LABEL = 10, 30

log = logging.getLogger(__name__)


def students_only(table: Table, key_column: str, id_column: str | None, has_text: bool = True) -> Table:
    """`key_column` holds the responses, or else the scores."""
    key, ids = table.index(key_column), id_column or "id"
    # With no ids, a blank row may be a student who wrote nothing, and who is known only by its place.
    table = table.without_blank_rows() if table.has_column(ids) else table
    has_ids = 2 * sum(map(bool, table.optional_column(ids))) > len(table.rows)
    id_place = table.index(ids) if has_ids else None
    header, others = list(map(_squeezed, table.header)), set[int]()
    for row, cells in enumerate(table.rows):
        if cells[key].startswith('{"ImportId":'):  # Qualtrics's third header, which comes after its second
            others |= {row, max(0, row - 1)}
        elif (
            (not row and cells[key] == "Open-Ended Response")  # SurveyMonkey's second header
            or (row == len(table.rows) - 1 and "".join(cells).strip() == "```")  # a table pasted from Markdown
            or _is_header(cells, header)
            or _is_summary(table, cells, key if has_text else None, id_place)
        ):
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


def _is_summary(table: Table, cells: list[str], text: int | None, ids: int | None) -> bool:
    """A student or a question can be called Mean, and an answer can be "average", so it takes more than the word."""
    if text is not None and len(cells[text]) > LONGEST_LABEL:
        return False
    words = {at: plain_name(cell[: LONGEST_LABEL + 1]) for at, cell in enumerate(cells) if number_in(cell) is None}
    lacks_id = ids is not None and not cells[ids].strip()
    lacks_text = text is None or plain_word(cells[text]) in ("", "-")
    if not words:  # a row of sums with no label
        return text is not None and lacks_text and lacks_id and any(map(str.strip, cells))
    if set(words.values()) <= _POSTING:
        return lacks_text
    (place, label), *rest = words.items()
    if not _SUMMARY.fullmatch(label) or any(word != "(read only)" and not word.startswith("#") for _, word in rest):
        return False
    is_alone = "total" in label or [own[place] for own in table.rows].count(cells[place]) == 1
    return is_alone and (lacks_id if place == text else lacks_text and (ids in (None, place) or lacks_id))


def _squeezed(name: str) -> str:
    return plain_name(name).replace(" ", "")
