"""`tgod score --model`, which streams: only a part of the file is in memory at a time."""

import functools
import logging
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from tgod import settings
from tgod.cli.inputs import Summary
from tgod.cli.outputs import Outputs
from tgod.engine.model_folder import Models, load_models
from tgod.engine.predictions import Drift
from tgod.errors import TgodError
from tgod.files import nearest_folder
from tgod.progress import progress
from tgod.review.project import Project, tasks_of_models, traits_of
from tgod.review.ratings import Rating
from tgod.review.responses import Keys
from tgod.review.results import Result
from tgod.tables.essay_file import EssayFile
from tgod.tables.overwrite import Output
from tgod.tables.responses import Columns
from tgod.tables.scored_table import scored_table
from tgod.tables.table import read_parts, write_parts
from tgod.text.task import ZeroMeans

log = logging.getLogger(__name__)


def score_with_model(
    path: Path, columns: Columns, outputs: Outputs, folder: Path, overrides: Sequence[str], zero_means: ZeroMeans | None
) -> None:
    out = Output(outputs.table, path, outputs.gradebook, columns=columns)
    named = [*filter(None, [columns.score]), *columns.signals]
    models, columns, review = open_model(folder, columns, overrides)
    keys, ignored, prompts, count = Keys(), set[str](), set[str](), 0
    with _spool(out.path) as (set_aside, parts):
        # The whole file is checked before any long work.
        for table in read_parts(path, columns.text):
            file = EssayFile.of(table, columns, keys)
            outputs.check(file)
            for name in named:
                table.column(name)
            for name in (name for name in columns.signals if not (count or table.has_column(name))):
                log.warning("%s has no column %r, so that signal is estimated from the text.", path, name)
            tasks, ratings = tasks_of_models(file.tasks, models, zero_means), list[Rating]()
            # A saved model needs no scores, so a column that merely shares their name does not stop it.
            for trait in columns.traits:
                own, problem = file.own_ratings(trait, tasks, required=bool(columns.score))
                if problem and trait not in ignored:
                    ignored.add(trait)
                    log.warning(problem)
                ratings += own
            count += len(file.responses)
            prompts.update(filter(None, tasks))
            set_aside((file, ratings))
        if not count:
            raise TgodError(f"{path} has only headings and totals, and no student.")
        if unknown := ", ".join(map(repr, sorted(prompts - models.keys())[:10])):
            if not prompts & models.keys():
                raise TgodError(f"The saved model has nothing for the prompt {unknown}.")
            log.warning("The saved model has nothing for the prompt %s, so those responses go to review.", unknown)
        gradebook = outputs.find_gradebook(EssayFile.read(path, columns)) if outputs.into else None

        repeated = defaultdict(list)  # a response's rows can lie in different parts
        for _, ratings in parts() if keys.repeated else []:
            for rating in (rating for rating in ratings if rating.response in keys.repeated):
                repeated[rating.response].append(rating)

        def projects() -> Iterator[tuple[EssayFile, Project]]:
            for file, ratings in parts():
                project = Project.for_models(file.responses, models, review, zero_means)
                ratings = [rating for rating in ratings if rating.response not in repeated]
                ratings += [rating for key in project.responses for rating in repeated.get(key, [])]
                project.rate((own for own in ratings if own.code or own.trait not in ignored), may_be_means=True)
                yield file, project

        if out.holds_ratings and not gradebook:
            for file, project in projects():
                out.will_hold(file, project)
            out.check()
        drifts, summary = dict[str, Drift](), Summary()

        def scored() -> Iterator[tuple[EssayFile, Project, dict[str, Result]]]:
            with progress("Scoring", "essays", total=count) as bar:
                for file, project in projects():
                    project.apply(models, drifts)
                    summary.add(project, (results := project.results()).values())
                    bar.update(len(file.responses))
                    yield file, project, results

        if gradebook:
            for _, project, results in scored():
                gradebook.add(project, results)
            gradebook.write(out)
        else:
            write_parts(scored_table(*part, out.path) for part in scored() if part[0].responses)
    summary.log(None if gradebook else out.path)
    warnings = [f"Prompt {name}: " * bool(name) + own.warning for name, own in drifts.items() if own.warning]
    for warning in warnings:
        log.warning("Warning: %s", warning)
    outputs.write_report(columns, warnings)


def open_model(folder: Path, columns: Columns, overrides: Sequence[str]) -> tuple[Models, Columns, dict[str, Any]]:
    """The models, the columns with their prompts and traits, and any changes to their routing."""
    runtime, review = settings.for_saved_model(overrides)
    models, prompt_column = load_models(folder, runtime)
    if "" not in models and not (columns.prompt or prompt_column):
        raise TgodError(f"{folder} has a model for each prompt. Name their column with --prompt-column.")
    traits = traits_of(models)
    signals = tuple(next(iter(tasks_of_models(models, models, None).values())).signals)
    if columns.signals and len(columns.signals) != len(signals):
        raise TgodError(f"{folder} was fitted with the signal columns {list(signals)}. Give as many, or none.")
    known = {"prompt": columns.prompt or prompt_column, "traits": traits, "signals": columns.signals or signals}
    return models, replace(columns, **cast(Any, known)), review


@contextmanager
def _spool(out: Path) -> Iterator[tuple[Callable[[Any], None], Callable[[], Iterator[Any]]]]:
    """Objects set aside in a file that has no name, so that nobody else can read it and a kill leaves nothing."""

    def again() -> Iterator[Any]:
        file.seek(0)
        while file.peek(1):
            yield pickle.load(file)

    # Beside the output, since the system's temporary folder is often in memory.
    try:
        with tempfile.TemporaryFile(dir=nearest_folder(out)) as file:
            yield functools.partial(pickle.dump, file=file), again
    except OSError as error:
        raise TgodError(f"Cannot write {out}: {error.strerror}.") from error
