"""From a command's files and options to a project, and what it says of the table that it wrote."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tgod.cells import plain_name
from tgod.cli.options import given
from tgod.errors import TgodError
from tgod.review.project import Project
from tgod.review.results import Result
from tgod.scale import Scale
from tgod.tables.essay_file import EssayFile, one_scale, scale_in_place_of
from tgod.tables.layout import Layout
from tgod.tables.materials import Materials
from tgod.tables.overwrite import Output
from tgod.tables.sheets import Sheet, read_sheets
from tgod.tables.table import is_folder
from tgod.text.task import Task, ZeroMeans

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """What a command is given beside the table. It takes the place of what the table remembers."""

    sheets: Sequence[Path] = ()
    scales: Sequence[str] = ()  # as [NAME=]MIN:MAX[:STEP]
    distribution: Sequence[float] | None = None
    zero_means: ZeroMeans | None = None
    materials: Materials = field(default_factory=Materials)

    def output(self, path: Path, file: EssayFile, *others: Path | None) -> Output:
        return Output(path, file.table.path, *self.sheets, *self.materials.files, *others, columns=file.columns)

    def project(
        self, file: EssayFile, review: Mapping[str, Any], training: bool = False, needs_scores: bool = True
    ) -> Project:
        """For `training`, the table's own columns of scores must be sound."""
        sheets, materials = read_sheets(self.sheets, file), self.materials
        tasks = self._tasks(file, sheets)
        needs_scores &= not (materials.anchors or any(task.key for task in tasks.values()))
        for column in file.columns.signals if training else []:
            if Layout.holding(file.table, column) or plain_name(column) in (
                plain_name(t or file.columns.score or "score") for t in file.columns.traits
            ):
                raise TgodError(f"The column {column!r} holds the scores to be learnt, so it cannot be a signal.")
            if len(set(filter(str.strip, file.table.column(column)))) < 2:
                log.warning("The signal column %r does not vary, so it changes nothing.", column)
        for column in (trait or file.columns.score or "score" for trait in file.columns.traits if training):
            named = file.columns.score and not any(sheet.table.has_column(column) for sheet in sheets)
            if Layout.holding(file.table, column):
                raise TgodError(
                    f"{column!r} is one of tgod's own columns. To learn from its human scores, add --refit."
                )
            expected = named or (needs_scores and not (sheets or file.stored))
            if expected and is_folder(file.table.path):
                raise TgodError(f"A folder holds no scores. Give them with --scores FILE, a table of id and {column}.")
            if expected:
                file.table.column(column)
        project = file.project(tasks, review, required=training)
        materials.add_earlier_scores(project, file.options if is_folder(file.table.path) else file.columns)
        for trait in file.columns.traits if file.stored and not training else []:
            if problem := file.own_ratings(trait, file.tasks, required=False)[1]:
                log.warning(problem)
        if typed := sum(r.time == file.time and r.note.startswith("typed") for r in project.ratings):
            log.info("Scores that were typed into %s, and are kept as a human's: %d.", file.table.path, typed)
        for sheet in sheets:
            sheet.add_to(project, Task(zero_means=self.zero_means))
        _note_what_was_taken(project)
        return project

    def _tasks(self, file: EssayFile, sheets: Sequence[Sheet]) -> dict[str, Task]:
        stated = {plain_name(name): Scale.parse(text) for name, _, text in (s.rpartition("=") for s in self.scales)}
        prompts, traits = [name for name in file.tasks if name or len(file.tasks) == 1], file.columns.traits
        if self.distribution and len(prompts) * len(traits) > 1:
            raise TgodError("--distribution describes one prompt on one scale. Score each on its own to use it.")
        tasks = self.materials.tasks(file.table, [response.prompt for response in file.responses], file.tasks)
        known, on_sheets = {""}, {trait: [sheet.scales(trait) for sheet in sheets] for trait in traits}
        for prompt in prompts:
            task, scales = tasks[prompt], {}
            for trait in traits:
                names = [plain_name(name) for name in (f"{prompt}/{trait}", trait or prompt, prompt or trait, "")]
                known.update(names)
                found = [task.scales[trait], *(scale for sheet in on_sheets[trait] for scale in sheet[prompt])]
                scales[trait] = next((stated[n] for n in names if n in stated), None) or one_scale(found, "The sheets")
                if own := scales[trait]:
                    scale_in_place_of(task.scales[trait], own)
            stated_too: Any = given(distribution=self.distribution, zero_means=self.zero_means)
            tasks[prompt] = replace(task, scales=scales, **stated_too)
        if unknown := sorted(stated.keys() - known):
            raise TgodError(
                f"--scale names {unknown[0]!r}, which is neither a trait nor a prompt of {file.table.path}."
            )
        return tasks


def _note_what_was_taken(project: Project) -> None:
    scored = [(rating, project.scale_of(rating)) for rating in project.ratings if rating.place]
    if means := [own for own, scale in scored if scale and own.score is not None and own.score not in scale]:
        log.info(
            "Scores between two points, taken for means of raters: %d, the first in %s.", len(means), means[0].place
        )
    if coded := [own for own, _ in scored if own.code]:
        log.info("Raters' codes, which stand in place of a score: %d, the first in %s.", len(coded), coded[0].place)


class Summary:
    def __init__(self) -> None:
        self.scores, self.scales, self.codes, self.reasons = 0, set[str](), Counter[str](), Counter[str]()

    def add(self, project: Project, results: Collection[Result]) -> Summary:
        self.scores += sum(own.predicted is not None for result in results for own in result.traits.values())
        self.scales |= {str(s) for group in project.groups.values() for s in group.task.scales.values() if s}
        self.codes.update(result.code for result in results if result.code)
        self.reasons.update(result.review for result in results if result.review)
        return self

    def log(self, out: Path | None) -> None:
        if out:
            log.info("Wrote %d scores on the scale %s to %s.", self.scores, " or ".join(sorted(self.scales)), out)
        for label, counts in (("With a code instead of a score", self.codes), ("For a human to review", self.reasons)):
            if counts:
                log.info("%s: %s.", label, ", ".join(f"{number} {name}" for name, number in counts.most_common()))
