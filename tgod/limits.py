"""Sizes past which input is refused. They lie well above real cohorts."""

from collections.abc import Callable, Iterable

from tgod.errors import TgodError

MAX_ESSAY_CHARACTERS = 200_000  # about 35,000 words
MAX_ESSAYS = 200_000
MAX_CHARACTERS = 500_000_000


def check_lengths(texts: Iterable[str], place: Callable[[int], str]) -> None:
    for row, text in enumerate(texts):
        if len(text) > MAX_ESSAY_CHARACTERS:
            raise TgodError(
                f"{place(row)}: the text has {len(text):,} characters, and the limit is {MAX_ESSAY_CHARACTERS:,}. "
                "Shorten or remove it, or look for a missing closing quote."
            )


def check_size(name: object, rows: int, characters: int) -> None:
    if rows > MAX_ESSAYS or characters > MAX_CHARACTERS:
        raise TgodError(
            f"{name} has over {MAX_ESSAYS:,} rows or {MAX_CHARACTERS:,} characters, which is the limit for work on a "
            "whole cohort. Fit a model to a part of it, and score any number with that model."
        )
