"""Words as people type them into a cell."""

import functools
import re

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
UNSCORED = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-"}


@functools.lru_cache(1024)
def plain_name(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()


def plain_cell(cell: str) -> str:
    """The same after a spreadsheet has saved it, which turns 007 into 7 and 2.50 into 2,5."""
    cell = " ".join(cell.split())
    return f"{float(cell.replace(',', '.')):.15g}" if NUMBER.fullmatch(cell) else cell.casefold()
