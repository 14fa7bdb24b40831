"""Words and numbers as people type them into a cell."""

import functools
import itertools
import math
import re
import unicodedata

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_NOT_YET = ("not {}", "not yet {}", "not {} yet", "un{}", "to be {}")
_STILL_TO_DO = ("needs {}", "requires {}", "awaiting {}", "{} pending")
UNSCORED = {"", "na", "n/a", "n.a.", "#n/a", "nan", "none", "null", "-", "--", "---", "?", "."} | {
    *("tbd", "tbc", "todo", "to do", "pending", "in progress", "no grade", "no mark", "no score", "submitted"),
    *itertools.starmap(str.format, itertools.product(_NOT_YET, ("graded", "marked", "scored", "rated", "assessed"))),
    *itertools.starmap(str.format, itertools.product(_STILL_TO_DO, ("grading", "marking", "scoring", "review"))),
}
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its value
_DAMAGED = re.compile(r"#(?:[A-Z_]{3,14}[!?]|DIV/0!|N/A|#{3,})|Err:\d{3}")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "---")
LONGEST_WORD = 100


@functools.lru_cache(1024)
def plain_name(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def plain_cell(cell: str) -> str:
    """The same after a spreadsheet has saved it, which turns 007 into 7 and 2.50 into 2,5."""
    cell = " ".join(cell.split())
    return f"{float(cell.replace(',', '.')):.15g}" if NUMBER.fullmatch(cell) else cell.casefold()


def plain_word(cell: str) -> str:
    """For a cell that should hold a number or a few words, in any width of digits and kind of dash."""
    return plain_name(unicodedata.normalize("NFKC", cell.strip()[:LONGEST_WORD]).translate(_DASHES))


def number_in(cell: str) -> float | None:
    """NaN if the cell says that there is none, and None if it holds anything else."""
    if (word := plain_word(cell)) in UNSCORED:
        return math.nan
    return number if NUMBER.fullmatch(word) and math.isfinite(number := float(word.replace(",", "."))) else None


def is_damaged(cell: str) -> bool:
    """A spreadsheet's error, such as #REF!, stands where its content should be."""
    return _DAMAGED.fullmatch(cell.strip()) is not None
