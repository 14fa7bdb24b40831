"""The students that Moodle and Canvas name in the files of a download."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_PATTERNS = [
    re.compile(r"(?:^|/)(?P<name>[^/]+)_(?P<id>\d+)_assignsubmission_[a-z]+"),  # Moodle
    re.compile(r"(?:^|/)(?P<name>[^/_]+)_(?:LATE_|late_)?(?P<id>\d{2,})_(?:\d{3,}_|(?:text|link)\.html$)"),  # Canvas
]


class Student(NamedTuple):
    name: str
    id: str


def students_named(files: Sequence[str]) -> list[Student | None]:
    """Names such as essay_2027_0001_ann.txt look like Canvas's, but repeat what would be the student."""
    moodle, canvas = (
        [Student(*own.groups()) if (own := p.search(file)) else None for file in files] for p in _PATTERNS
    )
    students = set(filter(None, canvas))
    names, ids = ({own[part] for own in students} for part in (0, 1))
    is_canvas = len(ids) == len(students) > 1 and len(names) > len(students) / 2
    return canvas if is_canvas and not any(moodle) else moodle
