"""What a method gets beside a prompt's essays and its drawn scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tgod.errors import TgodError
from tgod.experiments.corpus import Corpus, Prompt
from tgod.files import digest
from tgod.review.policy import RoutingPolicy
from tgod.review.project import Project
from tgod.review.responses import Response, response_key
from tgod.review.setup import Setup
from tgod.tables.materials import Materials
from tgod.tables.responses import Columns
from tgod.text.task import Task


@dataclass(frozen=True)
class Inputs:
    key: Path | None = None
    key_column: str | None = None
    question_column: str | None = None
    rubric: Path | None = None
    anchors: Path | None = None
    history: Path | None = None
    signal_columns: list[str] = field(default_factory=list)
    other_questions: bool = False

    def project(self, corpus: Corpus, prompt: Prompt, setup: Setup, policy: RoutingPolicy) -> Project:
        """With no score of the prompt's own."""
        paths = [own and own.expanduser() for own in (self.key, self.rubric, self.anchors, self.history)]
        materials = Materials(None, self.question_column, paths[0], self.key_column, *paths[1:])
        passage = corpus.passage(prompt.name) if setup.method.reads_passage else ""
        task = Task({"": prompt.gold.scale}, passage, zero_means="score", signals=self.signal_columns)
        column = corpus.prompt_column
        cells = list(map(str.strip, corpus.table.column(column))) if column else [""] * len(corpus.table.rows)
        rows = [row for row, cell in enumerate(cells) if cell in ("", prompt.name)]
        name = prompt.name if column else ""
        task = materials.tasks(corpus.table.only(rows), [name] * len(rows), {name: task})[name]
        project = Project(responses_of(prompt), {"": task}, policy)
        columns = Columns(
            corpus.text_column, corpus.score_column, corpus.id_column, column, signals=tuple(task.signals)
        )
        materials.add_earlier_scores(project, columns)
        if project.anchors:
            if not (found := project.anchors.groups.keys() & {name, ""}):
                raise TgodError(f"{self.anchors} has no anchors for prompt {name}.")
            project.anchors = project.anchors.only(max(found))
            own = {(response.name, response.text) for response in project.responses.values()}
            if any((anchor.name, anchor.text) in own for anchor in project.anchors.responses.values()):
                raise TgodError(f"{self.anchors} holds essays of the corpus itself, whose scores are to be predicted.")
        project.check_inputs(setup)
        return project

    def for_method(self, setup: Setup) -> tuple[Inputs, Setup]:
        """A baseline in the same sweep gets the anchors, which are labels, and nothing else."""
        if setup.method.takes_more_inputs:
            return self, setup
        return Inputs(anchors=self.anchors), replace(setup, judge=None)


def responses_of(prompt: Prompt) -> list[Response]:
    rows = zip(prompt.ids, prompt.texts, prompt.signals or [()] * len(prompt.ids), strict=True)
    return [Response(response_key("", name, text), name, "", text, signals) for name, text, signals in rows]


def inputs_digest(project: Project, others: Sequence[Prompt]) -> str:
    """Of the content, so that an edited file starts afresh. Blank where there is none."""
    task = project.groups[""].task
    earlier = [
        [
            (key, [(r.trait, r.score, r.role) for r in own.records[key].ratings], response.signals)
            for key, response in own.responses.items()
        ]
        for own in filter(None, (project.anchors, project.history))
    ]
    signals = [response.signals for response in project.responses.values() if response.signals]
    given = [task.key, task.rubric, signals, earlier, [[other.digest, other.signals] for other in others]]
    return digest(given) if any(given) else ""
