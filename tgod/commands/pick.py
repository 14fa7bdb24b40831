"""`tgod pick`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tgod.data.essay_file import EssayFile
from tgod.data.labels import SAMPLE, check_on_scale
from tgod.data.sheets import protect_ratings, write_sheet
from tgod.errors import TgodError
from tgod.operations.fitting import ScoringCohort, Setup

log = logging.getLogger(__name__)


def pick(
    essays: EssayFile, out: Path, count: int, scales: Sequence[str], passage: Path | None, **parameters: Any
) -> None:
    """`count` for each prompt. `parameters` are those of `Scorer`."""
    essays.check_output(out, passage)
    protect_ratings(out, only_sheets=True)
    human = {trait: essays.human_scores(trait, required=False) for trait in essays.traits}
    stated, passages = essays.scales(scales), essays.passages(passage)
    for (prompt, trait), scale in stated.items():
        if scale is None:
            raise TgodError(
                "Give the rubric's scale with --scale MIN:MAX[:STEP]. The sheet carries it to the raters and back."
            )
        check_on_scale(
            human[trait].scores, essays.rows_by_prompt[prompt].tolist(), scale, human[trait].places.__getitem__
        )

    setup, requests = Setup.compose(**parameters), []
    for prompt, rows in essays.rows_by_prompt.items():
        scores, codes = [own.only(rows).scores for own in human.values()], essays.human_codes[0][rows].tolist()
        cohort = ScoringCohort(
            [essays.texts[row] for row in rows], replace(setup, passage=passages[prompt]), scores, codes
        )
        wanted = {trait: stated[prompt, trait] for trait in essays.traits}
        requests += [essays.request(row, SAMPLE, wanted) for row in rows[cohort.pick(count)]]
    write_sheet(essays.table, out, requests, essays.traits)
    log.info(
        "Wrote %d essays to %s. Fill in their scores, then run `tgod score` with --scores %s.", len(requests), out, out
    )
