"""`tgod keystrokes`. Commands import their own modules, so that help needs none of them."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tgod.cli.options import Encoding, Overrides
from tgod.errors import TgodError

app = typer.Typer(no_args_is_help=True, help="Score writing from keystroke logs.")

Logs = Annotated[Path, Argument(help="Keystroke logs, in Kaggle's eleven columns.")]
Data = Annotated[Path, Argument(help="Keystroke logs, a table of their features, or a table of id and text.")]
Out = Annotated[Path, Option(metavar="FILE", help="Where to write the table.")]
Scores = Annotated[Path | None, Option(metavar="FILE", help="A table of id and score.")]
ScaleText = Annotated[str | None, Option(metavar="MIN:MAX[:STEP]", help="The rubric's scale.")]


@app.command()
def reconstruct(logs: Logs, out: Out, encoding: Encoding = None) -> None:
    """Replay the logs, and write each writer's id and text."""
    from tgod.cli import keystrokes as commands

    commands.reconstruct(logs, out)


@app.command()
def features(logs: Logs, out: Out, encoding: Encoding = None) -> None:
    """Write each writer's masked text and features."""
    from tgod.cli import keystrokes as commands

    commands.features(logs, out)


@app.command()
def train(
    data: Data,
    save: Annotated[Path, Option(metavar="DIR", help="Save the model in this folder.")],
    scores: Scores = None,
    scale: ScaleText = None,
    outside: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Other essays, with text and score. Can be repeated.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Where to write the out-of-fold predictions.")] = None,
    overrides: Overrides = None,
    encoding: Encoding = None,
) -> None:
    """Train the blend on many scored writers, and print its cross-validated error."""
    from tgod.cli import keystrokes as commands

    print(commands.train(data, scores, scale, outside or [], save, out, overrides or []))


@app.command()
def score(
    data: Data,
    out: Out,
    model: Annotated[Path | None, Option(metavar="DIR", help="A model from `tgod keystrokes train`.")] = None,
    scores: Scores = None,
    scale: ScaleText = None,
    submission: Annotated[bool, Option("--submission", help="Write Kaggle's columns, id and score.")] = False,
    overrides: Overrides = None,
    encoding: Encoding = None,
) -> None:
    """Score logs with a saved model, or from a handful of human scores."""
    from tgod.cli import keystrokes as commands

    if model and not (scores or scale):
        commands.score_with_model(data, model, out, submission, overrides or [])
    elif scores and not model:
        commands.score_from_few(data, scores, scale, out, submission, overrides or [])
    else:
        raise TgodError("Give either --model DIR, or --scores FILE with any --scale.")
