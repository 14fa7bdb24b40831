"""`tgod review` and `tgod resolve`: the queue for the raters, and their ratings coming back."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np

from tgod.data.essay_file import EssayFile
from tgod.data.labels import AUDIT, ROUTED
from tgod.data.scored_table import UNRESOLVED, reviews_in
from tgod.data.sheets import protect_ratings, write_sheet
from tgod.errors import TgodError
from tgod.operations.ratings import take_ratings
from tgod.operations.routing import DISPUTED

log = logging.getLogger(__name__)


def write_queue(essays: EssayFile, out: Path) -> None:
    scored = essays.earlier
    assert scored
    essays.check_output(out)
    protect_ratings(out, only_sheets=True)
    rows = np.flatnonzero((scored.review != "") & (scored.roles == "")).tolist()
    requests = [
        essays.request(
            row,
            AUDIT if scored.review[row] == AUDIT else ROUTED,
            {trait: scores.scale[row] for trait, scores in scored.traits.items()},
        )
        for row in rows
    ]
    write_sheet(essays.table, out, requests, essays.traits)
    log.info(
        "Wrote %d responses to %s. Give each rater a copy, then run `tgod resolve` with --ratings.", len(rows), out
    )


def resolve(essays: EssayFile, out: Path, disagreements: Path | None) -> None:
    scored = essays.earlier
    assert scored
    paths = [sheet.table.path.resolve() for sheet in essays.sheets]
    if len(set(paths)) < len(paths):
        raise TgodError("The same sheet is given twice. Give each rater's own copy once.")
    essays.check_output(out)
    protect_ratings(out, only_sheets=False)
    take_ratings(scored, essays.sheet_rows)
    if reviews_in(out, essays.columns.text, scored.layout.predicted) - scored.reviews(essays.columns.text):
        raise TgodError(f"{out} has human scores that the new table would lose. Choose another name.")
    disputed = np.flatnonzero(scored.review == DISPUTED).tolist()
    if disagreements and disputed:
        essays.check_output(disagreements)
        if disagreements.resolve() == out.resolve():
            raise TgodError("--disagreements and --out name the same file. Choose two names.")
        protect_ratings(disagreements, only_sheets=True)
        roles, requests = scored.roles, []
        for row in disputed:
            scales = {t: s.scale[row] if s.outcome[row] == UNRESOLVED else None for t, s in scored.traits.items()}
            requests.append(essays.request(row, roles[row], scales))
        write_sheet(essays.table, disagreements, requests, essays.traits, resolving=True)
    scored.as_table(out).write()

    waiting = Counter(filter(None, scored.review))
    log.info("Wrote %s. Responses still waiting for a first rating: %d.", out, waiting.total() - len(disputed))
    if disputed:
        names = ", ".join(map(essays.name, disputed[:10])) + (", ..." if len(disputed) > 10 else "")
        advice = (
            f"A third rater fills in {disagreements}"
            if disagreements
            else "--disagreements FILE lists them for a third"
        )
        log.info("The raters disagree on %d, which have no final score yet: %s. %s.", len(disputed), names, advice)
