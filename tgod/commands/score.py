"""`tgod score` with a fit."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tgod.commands.output import Outputs, Writer, blank_output, record
from tgod.data.essay_file import EssayFile, HumanScores
from tgod.data.labels import AUDIT, ROUTED, Labels, check_labels, settled_roles
from tgod.errors import TgodError
from tgod.manifest import check_destination
from tgod.model_folder import Models, check_can_save, save_models
from tgod.operations.fitting import ScoringCohort, Setup
from tgod.scale import Scale

log = logging.getLogger(__name__)


def fit_and_score(
    essays: EssayFile,
    outputs: Outputs,
    scales: Sequence[str],
    passage: Path | None,
    save: Path | None,
    **parameters: Any,
) -> None:
    """`parameters` are those of `Scorer`."""
    outputs.check(essays, passage, parameters["glove"] and Path(parameters["glove"]))
    scored = blank_output(essays, outputs.predicted_column)
    human = {trait: essays.human_scores(trait, required=True) for trait in essays.traits}
    passages, stated = essays.passages(passage), essays.scales(scales)
    if parameters["distribution"] and len(stated) > 1:
        raise TgodError("--distribution describes one prompt on one scale. Score each on its own to use it.")
    plans = {prompt: _plan(essays, prompt, human, stated) for prompt in essays.rows_by_prompt}

    setup = Setup.compose(**parameters)
    if save:
        check_can_save(setup.method.student)
        check_destination(save, outputs.table, outputs.report)
    models: Models = {}
    for prompt, rows in essays.rows_by_prompt.items():
        texts, columns = [essays.texts[row] for row in rows], [own.scores for own, _ in plans[prompt].values()]
        codes, code_roles = (column[rows].tolist() for column in essays.human_codes)
        stated_roles = [
            max(cells) for cells in zip(code_roles, *(own.roles for own, _ in plans[prompt].values()), strict=True)
        ]
        cohort = ScoringCohort(texts, replace(setup, passage=passages[prompt]), columns, codes, stated_roles)
        for trait, (own, labels) in plans[prompt].items():
            with _naming(prompt, trait):
                model, result = cohort.fit(labels)
                roles = settled_roles(own.scores, own.roles, labels.assumed_role)
                record(scored, essays, rows, trait, result, own.scores, roles, labels.scale)
                # Ratings that came straight from a sheet have no earlier score on record.
                lacking = np.isin(roles, [ROUTED, AUDIT]) & np.isnan(scored.traits[trait].before_review[rows])
                if lacking.any() and not essays.earlier:
                    scored.traits[trait].before_review[rows[lacking]] = cohort.before_review(labels)[lacking]
            models |= {(prompt, trait): model} if model else {}
    writer = Writer(outputs, essays.columns.text)
    writer.note(scored, essays.texts)
    writer.check_nothing_is_lost()
    if save:
        save_models(models, essays.prompt_column, save)
        log.info("Saved the model in %s", save)
    writer.write([scored], setup.review, setup.seed)


def _plan(
    essays: EssayFile, prompt: str, human: dict[str, HumanScores], scales: dict[tuple[str, str], Scale | None]
) -> dict[str, tuple[HumanScores, Labels]]:
    """One prompt's human scores, checked, by trait."""
    rows, plan = essays.rows_by_prompt[prompt], {}
    texts = [essays.texts[row] for row in rows]
    for trait in essays.traits:
        own = human[trait].only(rows)
        if prompt and np.isnan(own.scores).all():  # a rubric may have a trait on some prompts only
            continue
        with _naming(prompt, trait):
            plan[trait] = own, check_labels(texts, own.scores, scales[prompt, trait], own.places.__getitem__, own.roles)
    if not plan:
        raise TgodError(f"The prompt {prompt} has no human scores. Score some, such as those that `tgod pick` chooses.")
    return plan


@contextmanager
def _naming(prompt: str, trait: str) -> Iterator[None]:
    part = ", ".join(filter(None, [prompt and f"prompt {prompt}", trait]))
    try:
        yield
    except TgodError as error:
        raise TgodError(f"For {part}: {error}" if part else str(error)) from error
