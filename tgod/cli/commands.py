"""The command line. Commands import their own modules, so that help needs none of them."""

import importlib
import io
import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from tgod import __version__
from tgod.cli.keystroke_commands import app as keystrokes
from tgod.cli.options import (
    Adjudication,
    Anchors,
    Encoding,
    Essays,
    FinalCodes,
    GradebookFile,
    Groups,
    History,
    IdColumn,
    Into,
    Json,
    Judge,
    JudgeBudget,
    JudgeUrl,
    Key,
    KeyColumn,
    Language,
    Method,
    Overrides,
    Passage,
    PredictedColumn,
    PromptColumn,
    QuestionColumn,
    Report,
    Rubric,
    Scales,
    ScoreColumn,
    Seed,
    Sheet,
    Sheets,
    Signals,
    TextColumn,
    Traits,
    given,
)
from tgod.cli.review_commands import override, ratings, resolve, review
from tgod.errors import TgodError, naming_settings
from tgod.shadowing import check_not_shadowed

FLAGS = {
    "check_direction": "--set teacher.check_direction=false",
    "fast": "--method fast, or method=fast in `tgod run`",
    "glove": "--glove FILE, or glove=FILE in `tgod run`",
    "encoding": "--encoding NAME, or data.encoding=NAME in `tgod run`",
    "gradebook": "--gradebook FILE",
    "into": "--into COL",
    "levels": "--scale, as in --scale F,D,C,B,A",
    "judge": "--judge MODEL, or judge.model=MODEL in `tgod run`",
    "key": "--key FILE or --key-column NAME",
    "rubric": "--rubric FILE, or inputs.rubric=FILE in `tgod run`",
    "method": "--method NAME",
    "predicted_column": "--predicted-column NAME",
    "prompt": "--prompt FILE",
    "prompt_column": "--prompt-column NAME",
    "refit": "--refit, or score it afresh with --predicted-column NAME",
    "save": "--save DIR",
    "scale": "--scale MIN:MAX[:STEP]",
    "trust": "`tgod --trust MODULE COMMAND ...`",
    "zero_means": "--zero-means unscored or --zero-means score",
}


class _NamingFlags(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with naming_settings(FLAGS):
            return super().invoke(ctx)


app = typer.Typer(
    cls=_NamingFlags,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # those print local variables, which hold student text
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tgod {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
    trust: Annotated[
        list[str] | None, Option(metavar="MODULE", help="A Python module of your own that a saved model needs.")
    ] = None,
) -> None:
    """Score student writing from a handful of human scores."""
    for module in trust or []:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise TgodError(f"Cannot import {module}: {error}. Is its folder on PYTHONPATH?") from error


@app.command()
def score(
    essays: Essays,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the table with its new columns.")],
    sheets: Sheets = None,
    scales: Scales = None,
    traits: Traits = None,
    passage: Passage = None,
    question_column: QuestionColumn = None,
    key: Key = None,
    key_column: KeyColumn = None,
    signals: Signals = None,
    rubric: Rubric = None,
    judge: Judge = None,
    judge_url: JudgeUrl = None,
    judge_budget: JudgeBudget = None,
    anchors: Anchors = None,
    history: History = None,
    distribution: Annotated[
        str | None, Option(metavar="N,N,...", help="Last year's count or share of each score, lowest first.")
    ] = None,
    language: Language = None,
    method: Method = None,
    rewards: Annotated[
        str | None,
        Option(metavar="WORDS", help="What the rubric rewards: development, source, craft, language or facts."),
    ] = None,
    seed: Seed = None,
    save: Annotated[Path | None, Option(metavar="DIR", help="Save the model in this folder.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="Score with a saved model, without training.")] = None,
    refit: Annotated[
        bool, Option("--refit", help="The table is tgod's own output: learn from its human scores.")
    ] = False,
    review_share: Annotated[
        float | None, Option(metavar="SHARE", help="How much goes to review.  [default: 0.15]")
    ] = None,
    audit_share: Annotated[
        float | None, Option(metavar="SHARE", help="The random audit sample.  [default: 0.03]")
    ] = None,
    review_first: Annotated[int | None, Option(metavar="N", help="Also review the first N responses.")] = None,
    adjudication: Adjudication = None,
    final_codes: FinalCodes = None,
    zero_means: Annotated[
        str | None, Option(metavar="WORD", help="score, or unscored if the table has 0 where nobody has marked.")
    ] = None,
    into: Into = None,
    gradebook: GradebookFile = None,
    report: Report = None,
    groups: Groups = None,
    glove: Annotated[str | None, Option(metavar="FILE", help="GloVe vectors for --method paper.")] = None,
    overrides: Overrides = None,
    config_dir: Annotated[Path | None, Option(metavar="DIR", help="A folder of your own configurations.")] = None,
    text_column: TextColumn = "text",
    score_column: ScoreColumn = None,
    id_column: IdColumn = None,
    prompt_column: PromptColumn = None,
    predicted_column: PredictedColumn = "predicted",
    encoding: Encoding = None,
) -> None:
    """Score the essays in a table, from the few that a human scored."""
    from tgod.cli.inputs import Inputs
    from tgod.cli.outputs import Outputs
    from tgod.cli.score import fit_and_score
    from tgod.cli.score_saved import score_with_model
    from tgod.settings import Options
    from tgod.tables.essay_file import EssayFile
    from tgod.tables.materials import Materials
    from tgod.tables.responses import Columns

    training = {"scores": sheets, "scale": scales, "trait": traits, "prompt": passage, "refit": refit or None}
    choices = {"method": method, "seed": seed, "save": save, "distribution": distribution, "language": language}
    others: dict[str, Any] = {
        "glove": glove,
        "config-dir": config_dir,
        "rewards": rewards,
        "question-column": question_column,
    }
    others |= {"key": key, "key-column": key_column, "rubric": rubric, "anchors": anchors, "history": history}
    others |= {"judge": judge, "judge-url": judge_url, "judge-budget": judge_budget}
    if model and (extra := [name for name, value in (training | choices | others).items() if value is not None]):
        raise TgodError(f"--{extra[0]} is for training, and --model scores without training. Drop one of them.")
    if groups and not report:
        raise TgodError("--group breaks down the report. Add --report FILE.")
    if zero_means not in (None, "score", "unscored"):
        raise TgodError(f"--zero-means is score or unscored, not {zero_means!r}.")
    policy = given(share=review_share, audit_share=audit_share, first=review_first)
    policy |= given(adjudication=adjudication, final_codes=final_codes)
    overrides = [*(overrides or []), *(f"review.{name}={json.dumps(value)}" for name, value in policy.items())]
    names, scales = _traits(traits, scales, score_column)
    columns = Columns(
        text_column, score_column, id_column, prompt_column, names, predicted_column, tuple(signals or ())
    )
    outputs = Outputs(out, report, groups or [], into or [], gradebook)
    if model:
        score_with_model(essays, columns, outputs, model, overrides, cast(Any, zero_means))
    else:
        materials = Materials(passage, question_column, key, key_column, rubric, anchors, history)
        inputs = Inputs(sheets or [], scales, _numbers(distribution), cast(Any, zero_means), materials)
        judging = {"model": judge, "url": judge_url, "budget": judge_budget}
        options = Options(method, seed, language, glove, overrides, config_dir, rewards, judging, materials.not_kept)
        fit_and_score(EssayFile.read(essays, columns, refit, limited=True), inputs, options, outputs, save)


@app.command()
def pick(
    essays: Essays,
    out: Sheet,
    count: Annotated[int, Option("-n", "--count", metavar="N", help="How many essays to choose for each prompt.")] = 30,
    scales: Scales = None,
    traits: Traits = None,
    passage: Passage = None,
    question_column: QuestionColumn = None,
    key: Key = None,
    key_column: KeyColumn = None,
    signals: Signals = None,
    rubric: Rubric = None,
    judge: Judge = None,
    judge_url: JudgeUrl = None,
    judge_budget: JudgeBudget = None,
    anchors: Anchors = None,
    history: History = None,
    sheets: Sheets = None,
    language: Language = None,
    method: Method = None,
    seed: Seed = None,
    overrides: Overrides = None,
    text_column: TextColumn = "text",
    score_column: ScoreColumn = None,
    id_column: IdColumn = None,
    prompt_column: PromptColumn = None,
    encoding: Encoding = None,
) -> None:
    """Choose the essays most worth a human's score."""
    from tgod.cli.inputs import Inputs
    from tgod.cli.review import pick
    from tgod.settings import Options
    from tgod.tables.essay_file import EssayFile
    from tgod.tables.materials import Materials
    from tgod.tables.responses import Columns

    names, scales = _traits(traits, scales, score_column)
    columns = Columns(text_column, score_column, id_column, prompt_column, names, signals=tuple(signals or ()))
    materials = Materials(passage, question_column, key, key_column, rubric, anchors, history)
    options = Options(
        method,
        seed,
        language,
        overrides=overrides or [],
        judge={"model": judge, "url": judge_url, "budget": judge_budget},
    )
    pick(
        EssayFile.read(essays, columns, None, True),
        Inputs(sheets or [], scales, materials=materials),
        options,
        out,
        count,
    )


for command in (review, resolve, override, ratings):
    app.command(context_settings={"ignore_unknown_options": command is override})(command)  # a score can be negative


@app.command()
def evaluate(
    file: Annotated[Path, Argument(help="A table with a human's and any engine's scores.")],
    human: Annotated[str, Option(metavar="COL", help="The human scores.")],
    predicted: Annotated[str, Option(metavar="COL", help="The engine's scores, rounded or not.")],
    second: Annotated[list[str] | None, Option(metavar="COL", help="A second human's scores. Can be repeated.")] = None,
    groups: Groups = None,
    scale: Annotated[
        str | None, Option("--scale", metavar="SCALE", help="MIN:MAX[:STEP], or the levels from the lowest.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
    text_column: Annotated[str | None, Option(metavar="NAME", help="The essays, if any.  [default: text]")] = None,
    prompt_column: PromptColumn = None,
    one_prompt: Annotated[bool, Option("--one-prompt", help="All rows answer one prompt, on one scale.")] = False,
    encoding: Encoding = None,
) -> None:
    """Measure an engine's agreement with humans, against the acceptance thresholds."""
    from tgod.cli.evaluate import evaluate
    from tgod.tables.samples import Request

    request = Request(human, predicted, second or [], groups or [], scale, prompt_column, text_column, one_prompt)
    print(evaluate(file, request, report, as_json))


@app.command()
def explain(
    essays: Essays,
    ids: Annotated[list[str], Argument(metavar="ID [ID]", help="One response, or two to compare: an id, or 'row N'.")],
    model: Annotated[Path, Option(metavar="DIR", help="The saved model that gave the score.")],
    cohort: Annotated[Path | None, Option(metavar="FILE", help="The human-scored essays, if in another table.")] = None,
    as_json: Json = False,
    text_column: TextColumn = "text",
    id_column: IdColumn = None,
    prompt_column: PromptColumn = None,
    predicted_column: PredictedColumn = "predicted",
    encoding: Encoding = None,
) -> None:
    """Say why a response got its score."""
    from tgod.cli.explain import explain
    from tgod.tables.essay_file import Columns

    columns = Columns(text_column, None, id_column, prompt_column, predicted=predicted_column)
    print(explain(essays, ids, columns, model, cohort, as_json))


@app.command(add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run experiments on a fully scored corpus, through Hydra."""
    from tgod.experiments.launch import launch

    launch(context.args)


@app.command()
def table(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders of run records or of kept metrics.")],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For Markdown, CSV, LaTeX and plots.  [default: report, in the first DIR]"),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="ROW", help="The row to test the others against.  [default: the best]")
    ] = None,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Add the per-draw metrics, without ids or predictions, to this folder.")
    ] = None,
    wandb: Annotated[str, Option(metavar="MODE", help="offline or online logs the comparison to W&B.")] = "disabled",
    project: Annotated[str, Option(metavar="NAME", help="The W&B project.")] = "tgod",
    entity: Annotated[str | None, Option(metavar="NAME", help="The W&B team.")] = None,
) -> None:
    """Compare the methods in a folder of runs, by prompt."""
    from tgod.experiments.comparison.report import report
    from tgod.experiments.tracking import Tracking

    if wandb not in ("disabled", "offline", "online"):
        raise TgodError(f"--wandb is offline or online, not {wandb!r}.")
    print(report(folders, out or folders[0] / "report", against, keep, Tracking(cast(Any, wandb), project, entity)))


app.add_typer(keystrokes, name="keystrokes")


@app.command()
def example(out: Annotated[Path, Argument(help="Where to write the table.")] = Path("essays.csv")) -> None:
    """Write an example cohort of model-written essays to try."""
    from tgod.example import write_example

    write_example(out)


def _traits(
    traits: list[str] | None, scales: list[str] | None, score_column: str | None
) -> tuple[tuple[str, ...], list[str]]:
    """The traits' names, and the scale options with the traits' own."""
    names = tuple(trait.partition("=")[0].strip() for trait in traits or [])
    if names and score_column:
        raise TgodError("Each --trait names its own column of scores. Drop --score-column.")
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        raise TgodError("Give each --trait once, as NAME or NAME=SCALE.")
    return names or ("",), [*(trait for trait in traits or [] if "=" in trait), *(scales or [])]


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part.strip().removesuffix("%")) for part in text.split(",")]
    except ValueError as error:
        raise TgodError(f"{text!r} is not a list of numbers, such as 5,20,45,30.") from error


def main() -> None:
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="replace")  # not every console has ± or a student's script
    handler = logging.StreamHandler()
    for package in ("tgod", "teachers"):
        logging.getLogger(package).addHandler(handler)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        check_not_shadowed()
        app(prog_name="tgod")
    except TgodError as error:
        sys.exit(f"Error: {error}")
