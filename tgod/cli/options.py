"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

Essays = Annotated[Path, Argument(help="A table with one essay in each row, or a folder or zip of documents.")]
Sheets = Annotated[
    list[Path] | None,
    Option("--scores", metavar="FILE", help="A sheet from `tgod pick`, or a table of id and score. Can be repeated."),
]
Scales = Annotated[
    list[str] | None,
    Option(
        "--scale",
        metavar="[NAME=]SCALE",
        help="MIN:MAX[:STEP], or the levels from the lowest: F,D,C,B,A. NAME is a prompt, a trait or PROMPT/TRAIT.",
    ),
]
Traits = Annotated[
    list[str] | None, Option("--trait", metavar="NAME[=SCALE]", help="A column of scores. Can be repeated.")
]
Passage = Annotated[
    Path | None, Option("--prompt", metavar="FILE", help="The task and its passage, so that copies get a code.")
]
QuestionColumn = Annotated[
    str | None, Option(metavar="NAME", help="A column with each prompt's question, for --prompt.")
]
Key = Annotated[Path | None, Option(metavar="FILE", help="An answer key, with a point or an answer on each line.")]
KeyColumn = Annotated[str | None, Option(metavar="NAME", help="A column with each prompt's answer key.")]
Signals = Annotated[
    list[str] | None,
    Option("--signal-column", metavar="NAME", help="An outside score, in which higher is better. Can be repeated."),
]
Rubric = Annotated[Path | None, Option(metavar="FILE", help="The rubric in words, for the judge.")]
Judge = Annotated[str | None, Option(metavar="MODEL", help="A language model that scores by the rubric, as a signal.")]
JudgeUrl = Annotated[
    str | None, Option(metavar="URL", help="An OpenAI-compatible server for the judge. The responses are sent there.")
]
JudgeBudget = Annotated[int | None, Option(metavar="N", help="The most responses to each prompt that the judge reads.")]
Anchors = Annotated[
    Path | None, Option(metavar="FILE", help="Scored responses to this prompt from outside the cohort.")
]
History = Annotated[Path | None, Option(metavar="FILE", help="Scored responses to other prompts.")]
PromptColumn = Annotated[str | None, Option(metavar="NAME", help="Each response's prompt, if there are several.")]
PredictedColumn = Annotated[str, Option(metavar="NAME", help="The column of the engine's scores.")]
Scored = Annotated[Path, Argument(help="A table that `tgod score` or `tgod resolve` wrote.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Write a report as one HTML page.")]
Groups = Annotated[list[str] | None, Option("--group", metavar="COL", help="A column of groups. Can be repeated.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as en or de.  [default: judged from the essays]")]
Method = Annotated[
    str | None, Option(metavar="NAME", help="default, fast (no download), paper, or a baseline such as length.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Random seed.  [default: 0]")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Can be repeated.")]
TextColumn = Annotated[str, Option(metavar="NAME", help="The essays. Any column can also be given by its number.")]
ScoreColumn = Annotated[str | None, Option(metavar="NAME", help="Human scores, blank if unscored.  [default: score]")]
Sheet = Annotated[Path, Option(metavar="FILE", help="Where to write the sheet for the raters.")]
Final = Annotated[Path, Option(metavar="FILE", help="Where to write the table with its final scores.")]
Adjudication = Annotated[
    str | None, Option(metavar="RULE", help="exact, or mean or higher to settle adjacent ratings.  [default: exact]")
]
FinalCodes = Annotated[
    list[str] | None, Option("--final-code", metavar="CODE", help="A code that stands without review. Can be repeated.")
]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The essays' ids, if any.  [default: id]")]

Into = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Make --out a copy of your own file, with the final scores in this column's blanks."),
]
GradebookFile = Annotated[
    Path | None, Option("--gradebook", metavar="FILE", help="The file that --into copies, if it is another one.")
]


def _decoding(context: Context, encoding: str | None) -> None:
    if encoding:
        from tgod.tables.formats.text import decoding_as

        context.with_resource(decoding_as(encoding))


# It acts on every file of the command, so the commands do not pass it on.
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME", callback=_decoding, help="Of text files that are not in Unicode.  [default: judged from each]"
    ),
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
