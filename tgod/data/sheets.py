"""Rating sheets: essays sent out for a human score, and the ratings that come back.

Raters sort these and Excel rewrites ids, so rows are matched by a key made from the essay's text.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tgod.data.codes import as_code
from tgod.data.essays import essay_key
from tgod.data.formats.base import plain_name
from tgod.data.labels import check_role
from tgod.data.table import Table, read_table
from tgod.errors import TgodError
from tgod.scale import Scale

RESOLUTION = "resolution"
_OURS = ("id", "prompt", "text", "role", "round", "key")


@dataclass(frozen=True)
class Request:
    """One row of a sheet. It holds nothing of the engine's view, so that raters are not led."""

    id: str
    prompt: str
    text: str
    key: str
    role: str
    scales: Mapping[str, Scale | None]  # by trait; None where no score is wanted


def write_sheet(
    source: Table, target: Path, requests: Sequence[Request], traits: Sequence[str], resolving: bool = False
) -> None:
    """Prompt by prompt, in the order of the keys, which tells a rater nothing about the essays."""
    requests = sorted(requests, key=lambda request: (request.prompt, request.key))
    blank = [""] * len(requests)
    columns = {"id": [request.id for request in requests]}
    if any(request.prompt for request in requests):
        columns["prompt"] = [request.prompt for request in requests]
    columns["text"] = [request.text for request in requests]
    for trait in traits:
        columns[trait or "score"] = blank
        columns[_scale_column(trait)] = [spelt(request.scales[trait]) for request in requests]
    columns |= {"human_code": blank, "role": [request.role for request in requests]}
    columns |= {"round": [RESOLUTION] * len(requests)} if resolving else {}
    columns["key"] = [request.key for request in requests]
    replace(source.bound_for(target), header=[], rows=[[] for _ in requests]).with_columns(columns).write()


def spelt(scale: Scale | None) -> str:
    """Excel would turn "1:6" into a time of day."""
    return str(scale or "").replace(":", " to ", 1).replace(":", " by ")


def unspelt(cell: str) -> Scale | None:
    return Scale.parse(cell.lower().replace(" to ", ":").replace(" by ", ":")) if cell.strip() else None


def protect_ratings(path: Path, only_sheets: bool) -> None:
    """Refuse to replace a sheet that someone has started on, or with `only_sheets`, anything but a blank sheet."""
    if not path.exists():
        return
    try:
        table = read_table(path, "key", allow_empty=True)
    except TgodError:
        table = None
    if table and all(map(table.has_column, ("id", "text", "role"))) and not _is_scored_output(table):
        names = list(map(plain_name, table.header))
        theirs = [place for place, name in enumerate(names) if name not in _OURS and not name.endswith("scale")]
        safe = not any(row[place].strip() for row in table.rows for place in theirs)
    else:
        safe = not only_sheets
    if not safe:
        raise TgodError(f"{path} exists and may hold someone's ratings. Choose another name.")


class Sheet:
    def __init__(self, path: Path, traits: Sequence[str], score_column: str | None = None) -> None:
        """One of our sheets, or a plain list of ids and scores."""
        try:
            self.table = table = read_table(path, traits[0] or "score")
            score_column = "score"
        except TgodError:
            if not score_column:
                raise
            self.table = table = read_table(path, score_column)
        self.keys = [cell.strip().lower() for cell in table.optional_column("key")]
        self.ids = table.optional_column("id") if table.has_column("key") else table.column("id")
        self.scores = {trait: table.numbers(trait or score_column) for trait in traits}
        self.scales = {trait: list(map(unspelt, table.optional_column(_scale_column(trait)))) for trait in traits}
        self.codes = list(map(as_code, table.optional_column("human_code")))
        self.roles = [check_role(cell, self.place(row)) for row, cell in enumerate(table.optional_column("role"))]
        self.resolves = [plain_name(cell) == RESOLUTION for cell in table.optional_column("round")]

    def place(self, row: int) -> str:
        return self.table.place(row, self.ids[row])

    def is_rated(self, row: int) -> bool:
        return bool(self.codes[row]) or not all(math.isnan(scores[row]) for scores in self.scores.values())

    def matches(self, keys: Sequence[str], ids: Sequence[str], source: Path) -> list[tuple[int, int]]:
        """Pairs of a row here, rated or not, and its essay among `keys`."""
        if not self.table.has_column("key"):
            return self._matches_by_id(ids, source)
        essay_of, pairs = {key: essay for essay, key in enumerate(keys)}, []
        for row, (key, text) in enumerate(zip(self.keys, self.table.optional_column("text"), strict=True)):
            if not key and not self.is_rated(row):
                continue
            if key not in essay_of:
                raise TgodError(
                    f"{self.place(row)}: no essay in {source} has the key {key[:20]!r}. "
                    "The sheet is for another file, or the essay or its key was edited."
                )
            if text.strip() and (shown := essay_key(text)) in essay_of and not key.startswith(shown):
                raise TgodError(
                    f"{self.place(row)}: the text belongs to another row's key. Was one column sorted alone?"
                )
            pairs.append((row, essay_of[key]))
        return pairs

    def _matches_by_id(self, ids: Sequence[str], source: Path) -> list[tuple[int, int]]:
        essays, pairs = defaultdict(list), []
        for essay, name in enumerate(ids):
            essays[name.strip().casefold()].append(essay)
        for row in filter(self.is_rated, range(len(self.ids))):
            name = self.ids[row].strip().casefold()
            found = name and (essays[name] or essays[name.removesuffix(".txt").removesuffix(".docx")])
            if len(found) != 1:
                raise TgodError(
                    f"{self.place(row)}: {source} has {len(found)} essays with this id. It needs exactly one."
                )
            pairs.append((row, int(found[0])))
        return pairs


def _is_scored_output(table: Table) -> bool:
    return any(plain_name(name).endswith("human role") for name in table.header)


def _scale_column(trait: str) -> str:
    return f"{trait}_scale" if trait else "scale"
