"""What a user has beside the responses, from files or columns: passages, keys, rubrics and earlier scores."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tgod.cells import plain_cell
from tgod.errors import TgodError
from tgod.review.project import Project
from tgod.tables.essay_file import EssayFile
from tgod.tables.responses import Columns
from tgod.tables.table import Table, read_header, read_text
from tgod.text.task import Task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Materials:
    """With several prompts, a passage, key or rubric is a folder that holds a file for each."""

    passage: Path | None = None
    question_column: str | None = None
    key: Path | None = None
    key_column: str | None = None
    rubric: Path | None = None
    anchors: Path | None = None
    history: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in vars(self).values() if isinstance(path, Path)]

    @property
    def not_kept(self) -> list[str]:
        """Other students' writing, which a scored table has no business holding."""
        return [f"{name}_file" for name in ("anchors", "history") if getattr(self, name)]

    def tasks(self, table: Table, prompts: Sequence[str], tasks: Mapping[str, Task]) -> dict[str, Task]:
        """`prompts` are by row, and `tasks` are those to add to."""
        if (self.key and self.key_column) or (self.passage and self.question_column):
            raise TgodError(
                f"Give the {'key' if self.key and self.key_column else 'task'} as a file or as a column, not both."
            )
        named = list(dict.fromkeys(filter(None, prompts))) or [""]
        texts = {
            "passage": _by_prompt(self.passage, "prompt", named) | _in_column(table, self.question_column, prompts),
            "key": _by_prompt(self.key, "key", named) | _in_column(table, self.key_column, prompts),
            "rubric": _by_prompt(self.rubric, "rubric", named),
        }
        if (self.key or self.key_column) and not any(map(str.strip, texts["key"].values())):
            raise TgodError(f"The key in {self.key or repr(self.key_column)} is empty.")
        if texts["key"] and (without := [name for name in named if name in tasks and not texts["key"].get(name)]):
            log.warning("These prompts have no key, and are scored without one: %s.", ", ".join(without[:10]))
        return {
            prompt: replace(task, **{kind: own[prompt] for kind, own in texts.items() if prompt in own})  # type: ignore[arg-type]
            for prompt, task in tasks.items()
        }

    def add_earlier_scores(self, project: Project, columns: Columns) -> None:
        """Their files have the responses' column names."""
        if self.anchors:
            project.anchors = _scored(self.anchors, columns, columns.prompt, project)
        if self.history:
            project.history = _scored(self.history, replace(columns, signals=()), columns.prompt or "prompt", project)


def _scored(path: Path, columns: Columns, prompt_column: str | None, project: Project) -> Project:
    """A plain table or tgod's own output. Only what humans gave counts."""
    header = Table(path, read_header(path, columns.text), [], [])
    present = [name if name and header.has_column(name) else None for name in (columns.id, prompt_column)]
    file = EssayFile.read(path, replace(columns, id=present[0], prompt=present[1]), scored=None, limited=True)
    if not file.stored and not any(
        file.table.has_column(trait or columns.score or "score") for trait in columns.traits
    ):
        file.table.column(columns.traits[0] or columns.score or "score")
    if file.columns.traits != columns.traits:
        raise TgodError(f"{path} is scored on other traits than these responses.")
    zero_means = project.prompts()[0].task.zero_means
    tasks = {}
    for name, task in file.tasks.items():
        # Only the scale shows what a level's name means, and which end of a list is the best.
        current = project.groups.get(name, project.prompts()[0]).task.scales
        listed = {t: own for t, own in current.items() if own and own.names and not task.scales[t]}
        tasks[name] = replace(task, scales={**task.scales, **listed}, zero_means=task.zero_means or zero_means)
    return file.project(tasks, {}, required=True)


def _by_prompt(path: Path | None, kind: str, prompts: Sequence[str]) -> dict[str, str]:
    if not path:
        return {}
    if not path.is_dir():
        if len(prompts) > 1 and kind != "rubric":
            raise TgodError(f"With several prompts, {path} must be a folder that holds {kind}-NAME.txt for each.")
        return dict.fromkeys(prompts, read_text(path))
    files = {prompt: path / f"{kind}-{prompt}.txt" for prompt in prompts}
    # Some questions of a test may well have no key.
    return {prompt: read_text(file) for prompt, file in files.items() if kind != "key" or file.exists()}


def _in_column(table: Table, column: str | None, prompts: Sequence[str]) -> dict[str, str]:
    """It may be filled in once for each prompt, or in every row. Different entries are taken together."""
    found: dict[str, dict[str, str]] = {}
    for prompt, cell in zip(prompts, table.column(column), strict=True) if column else []:
        if cell.strip():
            found.setdefault(prompt, {}).setdefault(plain_cell(cell), cell.strip())
    if len(found.get("", ())) > 1:
        raise TgodError(
            f"The column {column!r} differs from row to row. If these are different questions, name their column.",
            "prompt_column",
        )
    return {prompt: "\n".join(sorted(own.values())) for prompt, own in found.items()}
