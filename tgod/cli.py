"""The command line. Commands import their own modules, so that help needs none of them."""

import logging
import sys
from pathlib import Path
from typing import Annotated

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
def commands(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Score student writing from a handful of human scores."""


@app.command()
def score(
    essays: Annotated[Path, Argument(help="A CSV or TSV table with the columns text and score.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the table with its new column.")],
    method: Annotated[str | None, Option(metavar="NAME", help="default, or paper for the TGOD paper's.")] = None,
    scale: Annotated[
        str | None, Option(metavar="MIN:MAX[:STEP]", help="The rubric's scale. Inferred where the scores show it.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Random seed.  [default: 0]")] = None,
    save: Annotated[Path | None, Option(metavar="DIR", help="Save the model in this folder.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="Score with a saved model, without training.")] = None,
    glove: Annotated[str | None, Option(metavar="FILE", help="GloVe vectors for --method paper.")] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Can be repeated.")
    ] = None,
    text_column: Annotated[str, Option(metavar="NAME", help="The essays.")] = "text",
    score_column: Annotated[str, Option(metavar="NAME", help="Human scores, blank where unscored.")] = "score",
    id_column: Annotated[str | None, Option(metavar="NAME", help="Names rows in messages.  [default: id]")] = None,
    predicted_column: Annotated[str, Option(metavar="NAME", help="The column to add.")] = "predicted",
) -> None:
    """Score the essays in a table, from the few that a human scored."""
    from tgod.score_file import Columns, ScoringJob

    training = {"--method": method, "--scale": scale, "--seed": seed, "--save": save, "--glove": glove}
    if model and (given := [name for name, value in training.items() if value is not None]):
        raise TgodError(f"{given[0]} is for training, and --model scores without training. Drop one of them.")
    job = ScoringJob(essays, out, Columns(text_column, score_column, id_column, predicted_column))
    if model:
        job.apply(model, overrides or [])
    else:
        job.fit(method or "default", scale, seed or 0, glove, overrides or [], save)


@app.command(add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run experiments on a fully scored corpus, through Hydra."""
    from tgod.experiments.launch import launch

    launch(context.args)


@app.command()
def example(out: Annotated[Path, Argument(help="Where to write the table.")] = Path("essays.csv")) -> None:
    """Write an example cohort of model-written essays to try."""
    from tgod.example import write_example

    write_example(out)


def main() -> None:
    handler = logging.StreamHandler()
    for package in ("tgod", "teachers"):
        logging.getLogger(package).addHandler(handler)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app(prog_name="tgod")
    except TgodError as error:
        sys.exit(f"Error: {error}")
