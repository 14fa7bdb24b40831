"""Writing a project as a table: the user's columns, and then ours."""

import functools
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tgod.review.project import Project
from tgod.review.results import Prediction, Result, TraitResult
from tgod.scale import format_scale
from tgod.tables.essay_file import EssayFile, passage_digest
from tgod.tables.layout import MODEL, RECORD, Layout
from tgod.tables.responses import Columns
from tgod.tables.score_cells import score_cells
from tgod.tables.stored_rows import NUMBER_FIELDS, StoredRow
from tgod.tables.table import Table

PASSAGE_PER_ROW = 12_000  # characters, so that the record fits a workbook's cell


def scored_table(file: EssayFile, project: Project, by_key: Mapping[str, Result], out: Path) -> Table:
    """`by_key` are the project's results, which the caller has other uses for."""
    layout = file.layout or Layout.new(file.table, file.columns.predicted, file.columns.traits)
    name = layout.name
    results = [by_key[response.key] for response in file.responses]
    records = [project.records[response.key] for response in file.responses]
    # With one trait, what a reader looks for first comes first.
    columns: dict[str, Any] = dict.fromkeys([name("predicted", layout.traits[0])] * (len(layout.traits) == 1))
    columns |= {name("code"): [own.code for own in results], name("review"): [own.review for own in results]}
    for trait in layout.traits:
        scales = [project.groups[response.prompt].task.scales[trait] for response in file.responses]
        for field, cells in zip(
            TraitResult._fields, zip(*(own.traits[trait] for own in results), strict=True), strict=True
        ):
            on = [None] * len(cells) if field == "confidence" else scales
            columns[name(field, trait)] = score_cells(cells, on) if field in NUMBER_FIELDS else cells
        columns[name("scale", trait)] = list(map(functools.cache(format_scale), scales))
        columns[name(MODEL, trait)] = [own.predictions.get(trait, Prediction()).model for own in records]
    if file.columns.prompt or any(project.groups):
        columns[name("cohort")] = [response.prompt for response in file.responses]
    columns[name(RECORD)] = _records(file, project)
    return file.table.bound_for(out).with_columns(columns)


def _records(file: EssayFile, project: Project) -> Iterator[str]:
    names: Any = {name: column for name in ("score", "id", "prompt") if (column := getattr(file.columns, name))}
    names |= {"text": file.columns.text} if file.columns.text != Columns.text else {}
    shared: Any = {"review": project.policy.changes, "options": project.options, "columns": names}
    tasks, seen = {prompt: group.task for prompt, group in project.groups.items()}, Counter[str]()
    known = {
        prompt: shared
        | {"distribution": t.distribution, "zero_means": t.zero_means, "passage": passage_digest(t.passage)}
        | {"answer_key": passage_digest(t.key), "signals": tuple(t.signals)}
        for prompt, t in tasks.items()
    }
    for row, (key, _, prompt, *_) in enumerate(file.responses):
        start = seen[prompt] * PASSAGE_PER_ROW
        part = (tasks[prompt].passage or "")[start : start + PASSAGE_PER_ROW]
        seen[prompt] += 1
        # A row that was edited stays marked as such, since its cells may hold ratings that only people know of.
        checksum = (file.stored and file.stored[row].checksum) or file.checksums[row]
        own = known[prompt] | {"passage_part": (start, part) if part else None}
        own |= {"answer_key_text": tasks[prompt].key or ""} if not start else {}
        yield StoredRow(2, key, checksum, prompt, project.records[key], **own).as_cell()
