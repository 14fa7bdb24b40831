"""Which response a row of a gradebook means, where it has an id and no key."""

import re
import unicodedata
from collections import defaultdict
from pathlib import PurePosixPath

from tgod.cells import plain_cell
from tgod.review.responses import Response
from tgod.tables.essay_file import EssayFile
from tgod.tables.formats.base import position_in
from tgod.tables.formats.folder import STUDENT_COLUMNS
from tgod.tables.table import Table

# As Moodle's grading worksheet and Canvas's gradebook name them.
ID_COLUMNS = ("id", "identifier", "student id", "student", "full name")


class Roster:
    def __init__(self, file: EssayFile) -> None:
        self._by_id, self._by_student = (defaultdict[str, dict[str, Response]](dict) for _ in range(2))
        is_download = all(map(file.table.has_column, STUDENT_COLUMNS))
        for row, response in enumerate(file.responses):
            self._by_id[_plain_id(response.name)][response.key] = response
            for cell in (file.table.rows[row][file.table.index(own)] for own in STUDENT_COLUMNS if is_download):
                self._by_student[_plain_student(cell)][response.key] = response
        self._by_student.pop("", None)

    def named(self, name: str, prompt: str) -> list[Response]:
        """By its id, by the name of its file, or by its student."""
        stem = name.removesuffix(suffix) if (suffix := PurePosixPath(name).suffix)[1:].isalpha() else name
        found = self._by_id.get(_plain_id(name)) or self._by_id.get(_plain_id(stem))
        return exactly(
            name, in_prompt(prompt, list((found or self._by_student.get(_plain_student(name), {})).values()))
        )


def column_for(table: Table, file: EssayFile, option: str, *usual: str) -> str:
    """Another file may have the responses' column, or else a usual one. A number is the last resort."""
    given = [own for own in (getattr(file.columns, option), getattr(file.options, option)) if own]
    names = sorted([*given, *usual], key=lambda name: bool(position_in(name)))
    return next(filter(table.has_column, names), names[0])


def in_prompt(cell: str, responses: list[Response]) -> list[Response]:
    def could_be(prompt: str, cell: str) -> bool:
        as_date = re.fullmatch(r"[\d\W]+", prompt) and shape(prompt) != shape(cell)  # Excel makes 1-2 into 2-Jan
        return not (prompt and cell) or prompt == cell or bool(as_date)

    return [response for response in responses if could_be(plain_cell(response.prompt), plain_cell(cell))]


def exactly(name: str, responses: list[Response]) -> list[Response]:
    return [response for response in responses if response.name == name] or responses


def shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name))


def _plain_id(name: str) -> str:
    """Excel drops the zeros of 007. With no text to confirm a match, 1.10 and 1.1 stay apart."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", unicodedata.normalize("NFC", " ".join(name[:1000].split()))).casefold()


def _plain_student(name: str) -> str:
    """Moodle's "Participant 512" is 512, and Canvas's "Marlow, Inés" is marlowines."""
    if number := re.fullmatch(r"(?:\D{4,} |\D{8,})?(\d+)", name[:100]):
        return _plain_id(number[1])
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name[:100].casefold())))
