"""`tgod score --model`, which streams: only a part of the file is in memory at a time."""

import logging
import math
import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from tgod import settings
from tgod.commands.output import Outputs, Writer, blank_output, record
from tgod.data.essay_file import Columns, EssayFile, HumanScores
from tgod.data.essays import row_keys
from tgod.data.labels import check_on_scale
from tgod.data.scored_table import ScoredTable
from tgod.data.sheets import protect_ratings
from tgod.data.table import read_parts
from tgod.errors import TgodError
from tgod.files import nearest_folder
from tgod.model import Drift
from tgod.model_folder import Models, load_models
from tgod.operations.routing import Review
from tgod.progress import progress

log = logging.getLogger(__name__)


def score_with_model(path: Path, columns: Columns, outputs: Outputs, folder: Path, overrides: Sequence[str]) -> None:
    protect_ratings(outputs.table, only_sheets=False)
    models, columns, review = open_model(folder, columns, overrides)
    with _spool(outputs.table) as unscored, _spool(outputs.table) as done:
        # The whole file is checked before any long work.
        ignored, count = set[str](), 0
        for table in read_parts(path, columns.text):
            essays = essays_for(models, EssayFile(table, columns))
            if not count:
                outputs.check(essays)
                blank_output(essays, outputs.predicted_column)
            ignored |= {
                trait for trait in essays.traits if trait not in ignored and not _has_scores(essays, trait, models)
            }
            count += len(table.rows)
            unscored.add(table)

        writer, scoring = Writer(outputs, columns.text), _Scoring(models, ignored)
        with progress("Scoring", "essays", total=count) as bar:
            for table in unscored:
                essays = EssayFile(table, columns)
                scored = scoring.of(essays, blank_output(essays, outputs.predicted_column))
                writer.note(scored, essays.texts)
                done.add(scored)
                bar.update(len(table.rows))
        if any(model.assessor is None for model in models.values()):
            log.info("This model was saved without confidence or condition codes. Fit it again to get them.")
        writer.write(done, review, next(iter(models.values())).provenance.seed, scoring.warnings())


def open_model(folder: Path, columns: Columns, overrides: Sequence[str]) -> tuple[Models, Columns, Review]:
    """The models, and the columns with their prompts and traits."""
    runtime, review = settings.for_saved_model(overrides)
    models, prompt_column = load_models(folder, runtime)
    prompts, traits = ({key[part]: None for key in models} for part in (0, 1))
    if "" not in prompts and not (columns.prompt or prompt_column):
        raise TgodError(f"{folder} has a model for each prompt. Name their column with --prompt-column.")
    return models, replace(columns, prompt=columns.prompt or prompt_column, traits=tuple(traits)), review


def essays_for(models: Models, essays: EssayFile) -> EssayFile:
    if unknown := essays.rows_by_prompt.keys() - {prompt for prompt, _ in models}:
        raise TgodError(f"The saved model has nothing for the prompt {min(unknown)!r} of {essays.table.path}.")
    return essays


class _Scoring:
    """Carries from part to part the little that depends on earlier rows."""

    def __init__(self, models: Models, ignored: set[str]) -> None:
        self.models, self.ignored = models, ignored
        self.drifts = defaultdict[tuple[str, str], Drift](Drift)
        self.seen = defaultdict[tuple[str, str], Counter[str]](Counter)

    def of(self, essays: EssayFile, scored: ScoredTable) -> ScoredTable:
        none = HumanScores([math.nan] * len(essays.texts), *[[""] * len(essays.texts)] * 2)
        human = {trait: none if trait in self.ignored else essays.human_scores(trait, False) for trait in essays.traits}
        human_scored = np.asarray(~np.isnan([own.scores for own in human.values()]).all(axis=0))
        for (prompt, trait), model in self.models.items():
            if (rows := essays.rows_by_prompt.get(prompt)) is None:
                continue
            texts, own = [essays.texts[row] for row in rows], human[trait].only(rows)
            result = model.assess(texts, np.flatnonzero(human_scored[rows]).tolist())
            self.drifts[prompt, trait].add(result)
            result.abide_by(human_scored[rows], essays.human_codes[0][rows])
            keys = row_keys(texts, seen := self.seen[prompt, trait])
            for key in seen.keys() - {key.partition("-")[0] for key in model.trained_on}:
                del seen[key]
            record(
                scored, essays, rows, trait, result, own.scores, model.roles(keys, own.scores, own.roles), model.scale
            )
        return scored

    def warnings(self) -> list[str]:
        found = {prompt: drift.warning for (prompt, _), drift in self.drifts.items() if drift.warning}
        return [f"Prompt {prompt}: {warning}" if prompt else str(warning) for prompt, warning in found.items()]


def _has_scores(essays: EssayFile, trait: str, models: Models) -> bool:
    """A saved model needs no scores, so a column that merely shares their name does not stop it."""
    try:
        human = essays.human_scores(trait, required=False)
        for prompt, rows in essays.rows_by_prompt.items():
            if (prompt, trait) in models:
                check_on_scale(human.scores, rows.tolist(), models[prompt, trait].scale, human.places.__getitem__)
    except TgodError as error:
        if essays.columns.score:
            raise
        log.warning("The column %r is not used as human scores. %s", trait or "score", error)
        return False
    return True


class _Spool:
    """Objects set aside in a file that has no name, so that nobody else can read it and a kill leaves nothing."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def add(self, part: object) -> None:
        pickle.dump(part, self.file)
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))


@contextmanager
def _spool(out: Path) -> Iterator[_Spool]:
    # Beside the output, since the system's temporary folder is often in memory.
    try:
        with tempfile.TemporaryFile(dir=nearest_folder(out)) as file:
            yield _Spool(file)
    except OSError as error:
        raise TgodError(f"Cannot write {out}: {error.strerror}.") from error
