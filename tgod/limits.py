"""Sizes past which input is refused. They lie well above real cohorts."""

from collections.abc import Callable, Iterable

import regex

from tgod.errors import TgodError

MAX_ESSAY_CHARACTERS = 200_000  # about 35,000 words
MAX_ESSAYS = 200_000
MAX_CHARACTERS = 500_000_000
MAX_DOCUMENT_BYTES = 100_000_000
MAX_EXPANSION, ALWAYS_UNPACKED = 100, 50_000_000
MAX_ACCENTS = 200  # normalising a run of them takes the square of its length
_PILE_OF_ACCENTS = regex.compile(rf"(?<!\p{{M}})\p{{M}}{{{MAX_ACCENTS + 1}}}")


def check_lengths(texts: Iterable[str], place: Callable[[int], str]) -> None:
    for row, text in enumerate(texts):
        if len(text) > MAX_ESSAY_CHARACTERS:
            raise TgodError(
                f"{place(row)}: the text has {len(text):,} characters, and the limit is {MAX_ESSAY_CHARACTERS:,}. "
                "Shorten or remove it, or look for a missing closing quote."
            )
        if not text.isascii() and _PILE_OF_ACCENTS.search(text):
            raise TgodError(f"{place(row)}: one letter has over {MAX_ACCENTS} accents. Remove them.")


def check_expansion(name: object, packed: int, unpacked: int, allowed: int = ALWAYS_UNPACKED) -> None:
    """So many bytes are `allowed` to a file of any size."""
    if unpacked > max(allowed, MAX_EXPANSION * packed):
        raise TgodError(f"{name} unpacks to over {MAX_EXPANSION} times its size, which no real writing does.")


def check_size(name: object, rows: int, characters: int) -> None:
    if rows > MAX_ESSAYS or characters > MAX_CHARACTERS:
        raise TgodError(
            f"{name} has over {MAX_ESSAYS:,} rows or {MAX_CHARACTERS:,} characters, which is the limit for work on a "
            "whole cohort. Fit a model to a part of it, and score any number with that model."
        )
