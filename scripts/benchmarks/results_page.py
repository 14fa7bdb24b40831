"""Writes tables between the markers of a page in docs/."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tgod.experiments.comparison.tables import markdown

DOCS = Path(__file__).parents[2] / "docs"
Tables = Mapping[str, Iterable[Sequence[str]]]


def filled(page: str, tables: Tables) -> str:
    for name, lines in tables.items():
        before, marker, rest = page.partition(f"<!-- {name} -->\n")
        if not marker:
            raise ValueError(f"The page has no place for the table {name}.")
        page = f"{before}{marker}{markdown(list(lines))}\n{rest[rest.index('<!-- end -->') :]}"
    # Markdown's escapes are for users' names. Our own cells may be bold.
    return re.sub(r"\\\*\\\*", "**", page)


def fill_tables(tables: Tables, page: str = "results.md") -> None:
    path = DOCS / page
    path.write_text(filled(path.read_text(encoding="utf-8"), tables), encoding="utf-8")
