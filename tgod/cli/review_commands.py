"""The commands of the review loop. Each imports its own modules, so that help needs none of them."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tgod.cli.options import (
    Adjudication,
    Encoding,
    Final,
    FinalCodes,
    GradebookFile,
    IdColumn,
    Into,
    PredictedColumn,
    Scored,
    Sheet,
    TextColumn,
    given,
)


def review(
    scored: Scored,
    out: Sheet,
    raters: Annotated[
        list[str] | None, Option("--rater", metavar="NAME", help="Split it, with a sheet for each. Can be repeated.")
    ] = None,
    overlap: Annotated[float, Option(metavar="SHARE", help="How much of a split queue goes to two raters.")] = 0,
    second: Annotated[bool, Option("--second", help="Those that have one rating, for a second rater.")] = False,
    text_column: TextColumn = "text",
    id_column: IdColumn = None,
    predicted_column: PredictedColumn = "predicted",
    encoding: Encoding = None,
) -> None:
    """Write the responses that wait for a human, without the engine's scores."""
    from tgod.cli.review import write_queue

    write_queue(_scored(scored, text_column, id_column, predicted_column), out, raters or [], overlap, second)


def resolve(
    scored: Scored,
    out: Final,
    ratings: Annotated[
        list[Path] | None, Option(metavar="FILE", help="One rater's filled-in sheet. Can be repeated.")
    ] = None,
    disagreements: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write the sheet for a third rater.")
    ] = None,
    adjudication: Adjudication = None,
    final_codes: FinalCodes = None,
    into: Into = None,
    gradebook: GradebookFile = None,
    text_column: TextColumn = "text",
    id_column: IdColumn = None,
    predicted_column: PredictedColumn = "predicted",
    encoding: Encoding = None,
) -> None:
    """Take the raters' scores into the table, and list those on which they disagree."""
    from tgod.cli.inputs import Inputs
    from tgod.cli.outputs import Outputs
    from tgod.cli.review import resolve

    file = _scored(scored, text_column, id_column, predicted_column)
    review = given(adjudication=adjudication, final_codes=final_codes)
    resolve(file, Inputs(ratings or []), review, Outputs(out, into=into or [], gradebook=gradebook), disagreements)


def override(
    scored: Scored,
    response: Annotated[str, Argument(metavar="ID", help="The response: an id, or 'row N'.")],
    score: Annotated[str, Argument(metavar="SCORE", help="Its final score, or the name of a condition code.")],
    rater: Annotated[str, Option(metavar="NAME", help="Who decided it.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why, such as an appeal or a typo.")],
    out: Final,
    trait: Annotated[str | None, Option(metavar="NAME", help="Which trait, if there are several.")] = None,
    text_column: TextColumn = "text",
    id_column: IdColumn = None,
    predicted_column: PredictedColumn = "predicted",
    encoding: Encoding = None,
) -> None:
    """Correct one response's final score. The earlier ratings stay on record."""
    from tgod.cli.review import override

    override(_scored(scored, text_column, id_column, predicted_column), response, score, trait, rater, reason, out)


def ratings(
    scored: Scored,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the list.")],
    text_column: TextColumn = "text",
    id_column: IdColumn = None,
    predicted_column: PredictedColumn = "predicted",
    encoding: Encoding = None,
) -> None:
    """List every human rating on record, with its rater and time."""
    from tgod.cli.review import write_ratings

    write_ratings(_scored(scored, text_column, id_column, predicted_column), out)


def _scored(path: Path, text_column: str, id_column: str | None, predicted_column: str) -> Any:
    from tgod.tables.essay_file import EssayFile
    from tgod.tables.responses import Columns

    return EssayFile.read(path, Columns(text_column, id=id_column, predicted=predicted_column), scored=True)
