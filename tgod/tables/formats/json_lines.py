"""JSON Lines: one object for each row."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tgod.errors import TgodError, first_line
from tgod.tables.formats.base import Source, as_cell, as_values, header_among, whole_characters
from tgod.tables.formats.text import TextFile


def read(path: Path, key_column: str) -> Source:
    file = TextFile(path)

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(file.lines(), 1):
            if not line.strip():
                continue
            try:
                found = json.loads(line)
                if not isinstance(found, dict):
                    raise ValueError("it is not an object")
            except (ValueError, RecursionError) as error:
                raise TgodError(
                    f"{path}, line {number}: {first_line(error)}. Write one JSON object on each line."
                ) from error
            yield number, found

    # A key can first appear on any line, as a score does where unscored essays leave it out.
    kinds: dict[str, set[type]] = {}
    for _, found in objects():
        for key, value in found.items():
            kinds.setdefault(key, set()).add(str if isinstance(value, int) and value.bit_length() > 63 else type(value))
    header_among(path, [list(kinds)], key_column)
    numeric: dict[str, type] = {
        key: float if float in types else int
        for key, types in kinds.items()
        if types & {int, float} and types <= {int, float, type(None)}
    }
    records = ((number, [whole_characters(as_cell(found.get(key))) for key in kinds]) for number, found in objects())
    return Source(list(kinds), records, numeric=numeric)


def write(path: Path, source: Source) -> None:
    check_names(source.header)
    numeric = [name in source.numeric for name in source.header]
    with path.open("w", encoding="utf-8") as file:
        for _, cells in source.records:
            file.write(
                json.dumps(dict(zip(source.header, as_values(cells, numeric), strict=True)), ensure_ascii=False) + "\n"
            )


def check_names(header: list[str]) -> None:
    name, count = Counter(header).most_common(1)[0]
    if count > 1:
        raise TgodError(
            f"{count} columns are named {name!r}, which this format cannot hold. Rename them, or write CSV."
        )
