"""A model on disk: JSON and safetensors, with a model card. No pickle and no student text."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

from safetensors.numpy import load_file

from tgod import __version__
from tgod.errors import TgodError
from tgod.files import write_json
from tgod.manifest import MANIFEST, opened, saving, without_folders
from tgod.model import Model, Provenance
from tgod.operations.codes import Coder, CodeSettings
from tgod.operations.confidence import Assessor
from tgod.runtime import Runtime
from tgod.scale import Scale
from tgod.settings import build, describe
from tgod.training.linear_student import LinearPredictor, LinearStudent, write_arrays
from tgod.training.student import WEIGHTS_FILE, SavedPredictor, Student

CODES_FILE, CONFIDENCE_FILE = "codes.safetensors", "confidence.safetensors"
SECOND_OPINION_FILE, TRAINED_ON_FILE = "second_opinion.safetensors", "human_scores.json"

Models = dict[tuple[str, str], Model]  # by prompt and trait, each "" if there is only one


def save_model(model: Model, folder: Path) -> None:
    check_can_save(model.student)
    with saving(folder, _card(model)) as (draft, manifest):
        cast(SavedPredictor, model.predictor).save(draft)
        manifest |= {
            "scale": asdict(model.scale),
            "student": without_folders(describe(model.student)),
            "provenance": asdict(model.provenance),
            **_save_operations(model, draft),
        }


def load_model(folder: Path, runtime: Runtime) -> Model:
    folder, manifest = opened(folder)
    if "members" in manifest:
        names = ", ".join(member["folder"] for member in manifest["members"])
        raise TgodError(f"{folder} holds a model for each prompt or trait. Open one of its folders: {names}.")
    if "student" not in manifest:
        raise TgodError(f"{folder} scores keystroke logs. Use it with `tgod keystrokes score`.")
    scale = Scale(**manifest["scale"])
    student = build(Student, manifest["student"], "student", trusted=False)
    model = Model(scale, student, student.load(folder, scale.n_levels, runtime), Provenance(**manifest["provenance"]))
    if "codes" in manifest:
        settings = build(CodeSettings, manifest["codes"], "codes", trusted=False)
        model = replace(model, coder=Coder(settings, load_file(folder / CODES_FILE)))
    if CONFIDENCE_FILE in manifest["files"]:
        judge = cast(LinearPredictor, model.predictor)
        if "second_opinion" in manifest:
            second = build(LinearStudent, manifest["second_opinion"], "second_opinion", trusted=False)
            judge = second.load(folder, scale.n_levels, runtime, SECOND_OPINION_FILE)
        trained_on = {key: tuple(rating) for key, rating in json.loads((folder / TRAINED_ON_FILE).read_bytes()).items()}
        model = replace(model, assessor=Assessor(judge, load_file(folder / CONFIDENCE_FILE)), trained_on=trained_on)
    return model


def _save_operations(model: Model, folder: Path) -> dict[str, Any]:
    """Write the codes' and the confidence's statistics, and return their part of the manifest."""
    manifest = {}
    if model.coder:
        write_arrays(folder / CODES_FILE, model.coder.state)
        manifest["codes"] = asdict(model.coder.settings)
    if model.assessor:
        write_arrays(folder / CONFIDENCE_FILE, model.assessor.state)
        write_json(folder / TRAINED_ON_FILE, dict(sorted(model.trained_on.items())))
        if (judge := model.assessor.predictor) is not model.predictor:
            judge.save(folder, SECOND_OPINION_FILE)
            manifest["second_opinion"] = describe(LinearStudent("linear", dict(judge.views), ridge=1))
    return manifest


def save_models(models: Models, prompt_column: str | None, folder: Path) -> None:
    """Several go in a folder each, under a manifest that lists them."""
    if list(models) == [("", "")]:
        save_model(models["", ""], folder)
        return
    card = "# Essay scoring models\n\nEach folder holds the model of one prompt and trait, with its own card.\n"
    with saving(folder, card) as (draft, manifest):
        manifest |= {"prompt_column": prompt_column, "members": []}
        for number, ((prompt, trait), model) in enumerate(models.items(), 1):
            name = re.sub(r"\W+", "-", f"{number} {prompt} {trait}").strip("-")[:60]
            save_model(model, draft / name)
            manifest["members"].append({"prompt": prompt, "trait": trait, "folder": name})


def load_models(folder: Path, runtime: Runtime) -> tuple[Models, str | None]:
    """The models, and the column that named their prompts."""
    folder, manifest = opened(folder)
    members = manifest.get("members", [{"prompt": "", "trait": "", "folder": ""}])
    models = {(m["prompt"], m["trait"]): load_model(folder / Path(m["folder"]).name, runtime) for m in members}
    return models, manifest.get("prompt_column")


def check_can_save(student: Student | None) -> None:
    if student is None or not student.can_save:
        raise TgodError(f"With student={student.name if student else 'none'} there is no model to save.")


def _card(model: Model) -> str:
    made = model.provenance
    sources = "\n".join(f"| {part} | {source} |" for part, source in made.sources.items())
    return f"""\
# Essay scoring model

Scores responses to one prompt on the scale {model.scale}. Made with tgod {__version__}.

    tgod score new.csv --model THIS_FOLDER --out scored.csv

## Training

Method `{made.method}`, student `{model.student.variant}`, seed {made.seed}.
The cohort had {made.essays} essays, of which {made.human_scores} had a human score. A teacher labelled the others,
and the student learnt from those labels.

| Part | Source |
|---|---|
{sources}

## Limits

- Agreement with human raters has not been measured for this model. Check it on essays that people scored and
  that it did not train on, before any decision rests on it.
- It is for the prompt, rubric and population that it was fitted to. Its condition codes catch most other text,
  but not all.
- It measures the surface of the writing, in which length counts for much. It does not check facts or reasoning.

## Contents

`{MANIFEST}` has the scale, the settings and each file's SHA-256, and `{WEIGHTS_FILE}` has the weights.
The folder holds no essay: `{TRAINED_ON_FILE}` knows them by a hash. A vocabulary built from the cohort
keeps only words found in three essays or more.
"""
