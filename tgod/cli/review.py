"""The commands that send responses to raters and take their ratings back."""

import logging
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tgod.cells import number_in, plain_name
from tgod.cli.inputs import Inputs
from tgod.cli.outputs import Outputs
from tgod.engine.code_names import named_code
from tgod.errors import TgodError
from tgod.review.policy import DISPUTED
from tgod.review.queue import split
from tgod.tables.essay_file import EssayFile
from tgod.tables.score_cells import score_cells
from tgod.tables.scored_table import scored_table
from tgod.tables.sheets import sheet_table
from tgod.tables.table import Table

if TYPE_CHECKING:
    from tgod.settings import Options

log = logging.getLogger(__name__)


def pick(file: EssayFile, inputs: Inputs, options: Options, out: Path, count: int) -> None:
    """`count` for each prompt."""
    output, project = inputs.output(out, file), inputs.project(file, {}, training=True, needs_scores=False)
    if not file.stored and not all(all(group.task.scales.values()) for group in project.prompts()):
        raise TgodError(
            "Give the rubric's scale with --scale, as in 1:6 or F,D,C,B,A. The sheet carries it to the raters and back."
        )
    output.check()
    requests = project.pick(count, options.compose()[0])
    output.write(sheet_table(file, out, requests))
    log.info(
        "Wrote %d essays to %s. Fill in their scores, then run `tgod score` with --scores %s.", len(requests), out, out
    )


def write_queue(file: EssayFile, out: Path, raters: Sequence[str], overlap: float, second: bool) -> None:
    project = Inputs().project(file, {})
    requests = project.second_ratings() if second else project.queue()
    shares = split(requests, raters, overlap) if raters or overlap else {"": requests}
    names = [out.with_stem(out.stem + re.sub(r"\W+", "-", f"-{rater}")) if rater else out for rater in shares]
    if len({name.name.casefold() for name in names}) < len(raters) or not all(map(str.strip, raters)):
        raise TgodError("Give each --rater a name of their own.")
    sheets = [sheet_table(file, name, shares[rater], rater) for name, rater in zip(names, shares, strict=True)]
    _write(file, Inputs(), sheets)
    for sheet in sheets:
        log.info("Wrote %d responses to %s.", len(sheet.rows), sheet.path)
    log.info("Give each rater %s, then run `tgod resolve` with --ratings.", "their own" if raters else "a copy")
    if disputes := project.disputes():
        log.info("Another %d wait for a third rater. `tgod resolve --disagreements FILE` lists them.", len(disputes))


def resolve(
    file: EssayFile, inputs: Inputs, review: Mapping[str, Any], outputs: Outputs, disagreements: Path | None
) -> None:
    out = outputs.table
    if len({path.resolve() for path in inputs.sheets}) < len(inputs.sheets):
        raise TgodError("The same sheet is given twice. Give each rater's own copy once.")
    if disagreements and disagreements.resolve() == out.resolve():
        raise TgodError("--disagreements and --out name the same file. Choose two names.")
    project = inputs.project(file, review)
    disputes = project.disputes()
    third = [sheet_table(file, disagreements, disputes, resolving=True)] if disagreements and disputes else []
    results = project.results()
    if gradebook := outputs.find_gradebook(file):
        _check(file, inputs, third)
        gradebook.add(project, results).write(inputs.output(out, file, outputs.gradebook))
    _write(file, inputs, third if gradebook else [scored_table(file, project, results, out), *third])

    waiting = Counter(result.review for result in results.values() if result.review)
    log.info("Wrote %s. Responses still waiting for a first rating: %d.", out, waiting.total() - waiting[DISPUTED])
    if disputes:
        names = ", ".join(request.response.name for request in disputes[:10]) + " and others" * (len(disputes) > 10)
        advice = f"A third rater fills in {disagreements}" if third else "--disagreements FILE lists them for a third"
        log.info("The raters disagree on %d, which have no final score yet: %s. %s.", len(disputes), names, advice)


def override(file: EssayFile, name: str, value: str, trait: str | None, rater: str, reason: str, out: Path) -> None:
    project, key = Inputs().project(file, {}), file.responses[file.row_named(name)].key
    traits = [own for own in file.columns.traits if trait is None or plain_name(own) == plain_name(trait)]
    scales = [project.groups[project.responses[key].prompt].task.scales[own] for own in traits]
    read = (scale.read(value) if scale else number_in(value) for scale in scales)
    score = next((own for own in read if own is not None and not math.isnan(own)), None)
    if not traits or (len(traits) > 1 and score is not None):
        raise TgodError(
            f"Say which score it is with --trait: {', '.join(file.columns.traits) or 'this table has none'}."
        )
    code = "" if score is not None else named_code(value)
    if score is None and not code:
        raise TgodError(f"{value[:30]!r} is neither a score nor the name of a condition code.")
    for own in traits:
        project.override(key, own, score, code, rater, reason)
    _write(file, Inputs(), [scored_table(file, project, project.results(), out)])
    log.info("Wrote %s, in which %s has %s. Its earlier ratings stay on record.", out, name, code or value)


def write_ratings(file: EssayFile, out: Path) -> None:
    project = Inputs().project(file, {})
    ratings, results = project.ratings, project.results()
    responses = [project.responses[rating.response] for rating in ratings]
    columns: dict[str, Any] = {"id": [own.name for own in responses], "prompt": [own.prompt for own in responses]}
    for name in ("trait", "score", "code", "rater", "time", "kind", "note"):
        columns[name] = [getattr(rating, name) for rating in ratings]
    columns["score"] = score_cells(columns["score"], list(map(project.scale_of, ratings)))
    columns["role"] = [results[rating.response].traits[rating.trait].human_role for rating in ratings]
    _write(file, Inputs(), [Table(out, [], [[] for _ in ratings], []).bound_for(out).with_columns(columns)])
    log.info("Wrote %d ratings to %s.", len(ratings), out)


def _write(file: EssayFile, inputs: Inputs, tables: Sequence[Table]) -> None:
    """None of them, if any would replace someone's ratings."""
    _check(file, inputs, tables)
    for table in tables:
        table.write()


def _check(file: EssayFile, inputs: Inputs, tables: Sequence[Table]) -> None:
    for table in tables:
        inputs.output(table.path, file).check(table)
