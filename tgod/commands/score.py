"""`tgod score`."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tgod.data.codes import NO_RESPONSE
from tgod.data.essay_file import Columns, EssayFile, HumanScores
from tgod.data.labels import AUDIT, OTHER, ROUTED, Labels, check_labels, check_on_scale, settled_roles
from tgod.data.scored_table import UNRESOLVED, Layout, ScoredTable
from tgod.data.sheets import protect_ratings
from tgod.errors import TgodError
from tgod.files import check_report
from tgod.operations.routing import DISPUTED, Review
from tgod.scale import Scale

if TYPE_CHECKING:
    from tgod.model import Assessment
    from tgod.model_folder import Models

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    table: Path
    predicted_column: str
    report: Path | None
    groups: Sequence[str]  # columns to break the report down by


def fit_and_score(
    essays: EssayFile,
    outputs: Outputs,
    scales: Sequence[str],
    passage: Path | None,
    save: Path | None,
    **parameters: Any,
) -> None:
    """`parameters` are those of `Scorer`."""
    scored = _blank_output(essays, outputs, passage, parameters["glove"] and Path(parameters["glove"]))
    human = {trait: essays.human_scores(trait, required=True) for trait in essays.traits}
    passages, stated = essays.passages(passage), essays.scales(scales)
    if parameters["distribution"] and len(stated) > 1:
        raise TgodError("--distribution describes one prompt on one scale. Score each on its own to use it.")
    plans = {prompt: _plan(essays, prompt, human, stated) for prompt in essays.rows_by_prompt}

    from tgod.model_folder import check_can_save, check_destination, save_models
    from tgod.operations.fitting import ScoringCohort
    from tgod.scorer import Scorer

    setup = Scorer(**parameters).setup()
    if save:
        check_can_save(setup.method.student)
        check_destination(save)
        if any(
            path and save.resolve() in (path.resolve(), *path.resolve().parents)
            for path in (outputs.table, outputs.report)
        ):
            raise TgodError(
                "--save and --out name the same path, or one lies in the other. The model needs its own folder."
            )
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
                _record(scored, essays, rows, trait, result, own.scores, roles, labels.scale)
                # Ratings that came straight from a sheet have no earlier score on record.
                lacking = np.isin(roles, [ROUTED, AUDIT]) & np.isnan(scored.traits[trait].before_review[rows])
                if lacking.any() and not essays.earlier:
                    scored.traits[trait].before_review[rows[lacking]] = cohort.before_review(labels)[lacking]
            models |= {(prompt, trait): model} if model else {}
    scored.protect_ratings_in(outputs.table, essays.columns.text)
    if save:
        save_models(models, essays.prompt_column, save)
        log.info("Saved the model in %s", save)
    _finish(scored, essays, outputs, setup.review, setup.seed, [])


def score_with_model(path: Path, columns: Columns, outputs: Outputs, folder: Path, overrides: Sequence[str]) -> None:
    protect_ratings(outputs.table, only_sheets=False)
    essays, models, review = open_with_model(path, columns, folder, overrides)
    scored, warnings = _blank_output(essays, outputs), []
    human = {trait: _scores_beside(essays, trait, models) for trait in essays.traits}
    human_scored = np.asarray(~np.isnan([own.scores for own in human.values()]).all(axis=0))
    for (prompt, trait), model in models.items():
        if (rows := essays.rows_by_prompt.get(prompt)) is None:
            continue
        texts, own = [essays.texts[row] for row in rows], human[trait].only(rows)
        result = model.assess(texts, np.flatnonzero(human_scored[rows]).tolist())
        if result.warning:
            warnings.append(f"Prompt {prompt}: {result.warning}" if prompt else result.warning)
        result.abide_by(human_scored[rows], essays.human_codes[0][rows])
        _record(scored, essays, rows, trait, result, own.scores, model.roles(texts, own.scores, own.roles), model.scale)
    scored.protect_ratings_in(outputs.table, essays.columns.text)
    if any(model.assessor is None for model in models.values()):
        log.info("This model was saved without confidence or condition codes. Fit it again to get them.")
    seed = next(iter(models.values())).provenance.seed
    _finish(scored, essays, outputs, review, seed, list(dict.fromkeys(warnings)))


def open_with_model(
    path: Path, columns: Columns, folder: Path, overrides: Sequence[str]
) -> "tuple[EssayFile, Models, Review]":
    """The essays, read with the prompts and traits that the saved model has."""
    EssayFile(path, columns)  # fails before the slow imports
    from tgod import settings
    from tgod.model_folder import load_models

    runtime, review = settings.for_saved_model(overrides)
    models, prompt_column = load_models(folder, runtime)
    prompts, traits = ({key[part]: None for key in models} for part in (0, 1))
    if "" not in prompts and not (columns.prompt or prompt_column):
        raise TgodError(f"{folder} has a model for each prompt. Name their column with --prompt-column.")
    essays = EssayFile(path, replace(columns, prompt=columns.prompt or prompt_column, traits=tuple(traits)))
    if unknown := [prompt for prompt in essays.rows_by_prompt if prompt not in prompts]:
        raise TgodError(f"{folder} has no model for the prompt {unknown[0]!r}.")
    return essays, models, review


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


def _scores_beside(essays: EssayFile, trait: str, models: "Models") -> HumanScores:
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
        return HumanScores([np.nan] * len(essays.texts), [""] * len(essays.texts), [""] * len(essays.texts))
    return human


@contextmanager
def _naming(prompt: str, trait: str) -> Iterator[None]:
    part = ", ".join(filter(None, [prompt and f"prompt {prompt}", trait]))
    try:
        yield
    except TgodError as error:
        raise TgodError(f"For {part}: {error}" if part else str(error)) from error


def _blank_output(essays: EssayFile, outputs: Outputs, *other_inputs: Path | None) -> ScoredTable:
    essays.check_output(outputs.table, *other_inputs)
    protect_ratings(outputs.table, only_sheets=False)
    if outputs.report:
        check_report(outputs.report, essays.table.path, *other_inputs)
        if outputs.report.resolve() == outputs.table.resolve():
            raise TgodError("--report and --out name the same file. Choose two names.")
    for group in outputs.groups:
        essays.table.column(group)
    layout = (
        essays.earlier.layout if essays.earlier else Layout.new(essays.table, outputs.predicted_column, essays.traits)
    )
    scored = ScoredTable.blank(essays.table, layout, essays.prompts)
    scored.code[:] = NO_RESPONSE
    for trait, earlier in essays.earlier.traits.items() if essays.earlier else []:
        kept = ("before_review", "first_rating", "second_rating", "role", "outcome")
        scored.traits[trait] = replace(
            scored.traits[trait], **{field: getattr(earlier, field).copy() for field in kept}
        )
    return scored


def _record(
    scored: ScoredTable,
    essays: EssayFile,
    rows: np.ndarray,
    trait: str,
    result: "Assessment",
    human: list[float],
    roles: np.ndarray,
    scale: Scale,
) -> None:
    scores, (codes, code_roles) = scored.traits[trait], (column[rows] for column in essays.human_codes)
    for field in ("predicted", "confidence", "low", "high"):
        getattr(scores, field)[rows] = getattr(result, field)
    scored.code[rows], scored.human_coded[rows] = result.code, (codes != "") & (result.code != "")
    others = np.where(scored.human_coded[rows], np.where(code_roles == "", OTHER, code_roles), scores.role[rows])
    scores.human[rows], scores.role[rows] = human, np.where(roles == "", others, roles)
    for row in rows:
        scores.scale[row] = scale


def _finish(
    scored: ScoredTable, essays: EssayFile, outputs: Outputs, review: Review, seed: int, warnings: list[str]
) -> None:
    confidences = np.array([scores.confidence for scores in scored.traits.values()])
    confidence = np.ma.masked_invalid(confidences).mean(axis=0).filled(np.nan)
    roles = scored.roles
    for rows in essays.rows_by_prompt.values():
        in_audit = review.in_audit([essays.texts[row] for row in rows], seed)
        scored.review[rows] = review.reasons(in_audit, scored.code[rows], confidence[rows], roles[rows])
    for scores in scored.traits.values():
        scored.review[(scores.outcome == UNRESOLVED) & np.isnan(scores.human)] = DISPUTED
    scored.write(outputs.table)

    scales = {str(scale) for scores in scored.traits.values() for scale in scores.scale if scale}
    count = (~np.isnan([scores.predicted for scores in scored.traits.values()])).sum()
    log.info("Wrote %d scores on the scale %s to %s.", count, " or ".join(sorted(scales)), outputs.table)
    for label, column in (("With a code instead of a score", scored.code), ("For a human to review", scored.review)):
        if counts := Counter(filter(None, column)):
            log.info("%s: %s.", label, ", ".join(f"{number} {name}" for name, number in counts.most_common()))
    for warning in warnings:
        log.warning("Warning: %s", warning)
    if outputs.report:
        from tgod.evaluation.report import write_report
        from tgod.evaluation.samples import own_samples

        write_report(own_samples(scored, essays.texts, outputs.groups), outputs.table.name, outputs.report, warnings)
