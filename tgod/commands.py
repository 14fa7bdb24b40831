"""`tgod score` and `tgod pick`. Files are checked before torch is imported, so that bad input fails at once."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tgod.data.essay_file import EssayFile
from tgod.data.labels import check_labels, check_on_scale
from tgod.data.sheets import protect_ratings, write_sheet
from tgod.errors import TgodError
from tgod.scale import Scale

log = logging.getLogger(__name__)


def fit_and_score(
    essays: EssayFile, out: Path, column: str, scale: str | None, save: Path | None, **parameters: Any
) -> None:
    """`parameters` are those of `Scorer`."""
    _check_scored_output(essays, out, column, *([Path(parameters["glove"])] if parameters["glove"] else []))
    human = essays.human_scores(scale, required=True)
    labels = check_labels(essays.texts, human.scores, human.scale, human.places.__getitem__, human.roles)

    from tgod.model_folder import check_can_save, check_destination
    from tgod.scorer import Scorer

    scorer = Scorer(scale=labels.scale, **parameters)
    if save:
        check_destination(save)
        if save.resolve() == out.resolve():
            raise TgodError("--save and --out name the same path. The model needs a folder of its own.")
        check_can_save(scorer.compose()[0].student)
    scorer.fit(essays.texts, human.scores, human.roles)
    if save:
        scorer.save(save)
        log.info("Saved the model in %s", save)
    _write_scores(essays, out, column, scorer.transduction_.tolist(), labels.scale)


def score_with_model(essays: EssayFile, out: Path, column: str, model: Path, overrides: list[str]) -> None:
    _check_scored_output(essays, out, column)
    from tgod.scorer import Scorer

    scorer = Scorer.load(model, overrides=overrides)
    _write_scores(essays, out, column, scorer.predict(essays.texts).tolist(), scorer.scale_)


def pick(essays: EssayFile, out: Path, count: int, scale: str | None, **parameters: Any) -> None:
    essays.check_output(out)
    protect_ratings(out, only_sheets=True)
    human = essays.human_scores(scale, required=False)
    if human.scale is None:
        raise TgodError(
            "Give the rubric's scale with --scale MIN:MAX[:STEP]. The sheet carries it to the raters and back."
        )
    check_on_scale(human.scores, range(len(human.scores)), human.scale, human.places.__getitem__)

    from tgod.scorer import Scorer

    rows = Scorer(**parameters).pick(essays.texts, count, human.scores).tolist()
    ids = [essays.ids[row] or f"row {essays.table.row_numbers[row]}" for row in rows]
    write_sheet(essays.table, out, ids, [essays.texts[row] for row in rows], human.scale)
    log.info("Wrote %d essays to %s. Fill in their scores, then run `tgod score` with --scores %s.", count, out, out)


def _check_scored_output(essays: EssayFile, out: Path, column: str, *other_inputs: Path) -> None:
    essays.check_output(out, *other_inputs)
    protect_ratings(out, only_sheets=False)
    if essays.table.has_column(column):
        raise TgodError(
            f"{essays.table.path} already has a column {column!r}. Name the new one with --predicted-column NAME."
        )


def _write_scores(essays: EssayFile, out: Path, column: str, predicted: Sequence[float], scale: Scale) -> None:
    essays.table.bound_for(out).with_numbers(column, predicted).write()
    empty = sum(map(math.isnan, predicted))
    note = f" Rows left blank because they have no text: {empty}." if empty else ""
    log.info("Wrote %d scores on the scale %s to %s.%s", len(predicted) - empty, scale, out, note)
