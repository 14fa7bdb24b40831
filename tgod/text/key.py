"""An answer key, as the points that an answer can make."""

import unicodedata

import regex

from tgod.errors import TgodError
from tgod.text.tokens import sentence_texts

MAX_KEY_CHARACTERS, MAX_POINTS = 8000, 60
# A long line that stops in the middle of a sentence was wrapped, as when a key is pasted from a PDF.
_WRAPPED = regex.compile(r"(?<=[^\n]{60}[\w,])[ \t]*\n(?=\p{Ll}\w)")
_BULLET = regex.compile(r"^(?:[-*•●○▪–]\s+|[•●○▪]|\(?(?:\d\d?|[a-z])[.)]\s+)")  # noqa: RUF001


def key_points(key: str) -> list[str]:
    """Each sentence of each line, without bullets, headings and repeats."""
    key = unicodedata.normalize("NFC", key) if len(key) <= MAX_KEY_CHARACTERS else key
    lines = (_BULLET.sub("", line.strip()) for line in _WRAPPED.sub(" ", "\n".join(key.splitlines())).splitlines())
    points = [" ".join(point.split()) for line in lines for point in sentence_texts(line) if regex.search(r"\w", point)]
    points = list(dict.fromkeys([point for point in points if not point.endswith(":")] or points))
    if len(key) > MAX_KEY_CHARACTERS or len(points) > MAX_POINTS:
        raise TgodError(
            f"A key can have {MAX_POINTS} points and {MAX_KEY_CHARACTERS:,} characters, and this one has "
            f"{len(points)} and {len(key):,}. Keep the points that earn marks."
        )
    return points
