"""The command line. Commands import their own modules, so that help needs none of them."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option

from tgod import __version__
from tgod.errors import TgodError

app = typer.Typer(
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
) -> None:
    """Score student writing from a handful of human scores."""


Essays = Annotated[Path, Argument(help="A CSV or TSV table with one essay in each row.")]
Sheets = Annotated[
    list[Path] | None, Option("--scores", metavar="FILE", help="A filled-in sheet from `tgod pick`. Can be repeated.")
]
ScaleText = Annotated[str | None, Option(metavar="MIN:MAX[:STEP]", help="The rubric's scale.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as en or de.  [default: judged from the essays]")]
Seed = Annotated[int | None, Option(metavar="N", help="Random seed.  [default: 0]")]
Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Can be repeated.")]
TextColumn = Annotated[str, Option(metavar="NAME", help="The essays.")]
ScoreColumn = Annotated[str | None, Option(metavar="NAME", help="Human scores, blank if unscored.  [default: score]")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The essays' ids, if any.  [default: id]")]


@app.command()
def score(
    essays: Essays,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the table with its new column.")],
    sheets: Sheets = None,
    scale: ScaleText = None,
    distribution: Annotated[
        str | None, Option(metavar="N,N,...", help="Last year's count or share of each score, lowest first.")
    ] = None,
    language: Language = None,
    method: Annotated[str | None, Option(metavar="NAME", help="default, paper, or a baseline such as length.")] = None,
    seed: Seed = None,
    save: Annotated[Path | None, Option(metavar="DIR", help="Save the model in this folder.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="Score with a saved model, without training.")] = None,
    glove: Annotated[str | None, Option(metavar="FILE", help="GloVe vectors for --method paper.")] = None,
    overrides: Overrides = None,
    config_dir: Annotated[Path | None, Option(metavar="DIR", help="A folder of your own configurations.")] = None,
    text_column: TextColumn = "text",
    score_column: ScoreColumn = None,
    id_column: IdColumn = None,
    predicted_column: Annotated[str, Option(metavar="NAME", help="The column to add.")] = "predicted",
) -> None:
    """Score the essays in a table, from the few that a human scored."""
    from tgod import commands
    from tgod.data.essay_file import Columns, EssayFile

    choices = {"distribution": _numbers(distribution), "language": language, "glove": glove, "config_dir": config_dir}
    training = {"scores": sheets or None, "scale": scale, "method": method, "seed": seed, "save": save, **choices}
    if model and (given := [name for name, value in training.items() if value is not None]):
        raise TgodError(
            f"--{given[0].replace('_', '-')} is for training, and --model scores without training. Drop one of them."
        )
    file = EssayFile(essays, Columns(text_column, score_column, id_column), sheets or [])
    if model:
        commands.score_with_model(file, out, predicted_column, model, overrides or [])
    else:
        parameters = {"method": method or "default", "seed": seed or 0, "overrides": overrides or [], **choices}
        commands.fit_and_score(file, out, predicted_column, scale, save, **parameters)


@app.command()
def pick(
    essays: Essays,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the sheet for the raters.")],
    count: Annotated[int, Option("-n", "--count", metavar="N", help="How many essays to choose.")] = 30,
    scale: ScaleText = None,
    sheets: Sheets = None,
    language: Language = None,
    seed: Seed = None,
    overrides: Overrides = None,
    text_column: TextColumn = "text",
    score_column: ScoreColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Choose the essays most worth a human's score."""
    from tgod import commands
    from tgod.data.essay_file import Columns, EssayFile

    file = EssayFile(essays, Columns(text_column, score_column, id_column), sheets or [])
    commands.pick(file, out, count, scale, language=language, seed=seed or 0, overrides=overrides or [])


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
    from tgod.comparison.report import report
    from tgod.experiments.tracking import Tracking

    if wandb not in ("disabled", "offline", "online"):
        raise TgodError(f"--wandb is offline or online, not {wandb!r}.")
    print(report(folders, out or folders[0] / "report", against, keep, Tracking(cast(Any, wandb), project, entity)))


@app.command()
def example(out: Annotated[Path, Argument(help="Where to write the table.")] = Path("essays.csv")) -> None:
    """Write an example cohort of model-written essays to try."""
    from tgod.example import write_example

    write_example(out)


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part.strip().removesuffix("%")) for part in text.split(",")]
    except ValueError as error:
        raise TgodError(f"{text!r} is not a list of numbers, such as 5,20,45,30.") from error


def main() -> None:
    handler = logging.StreamHandler()
    for package in ("tgod", "teachers"):
        logging.getLogger(package).addHandler(handler)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app(prog_name="tgod")
    except TgodError as error:
        sys.exit(f"Error: {error}")
