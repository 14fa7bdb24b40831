"""A model on disk: JSON and safetensors, with a model card. No pickle and no student text."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

from safetensors.numpy import load_file

from tgod import __version__
from tgod.errors import TgodError, first_line
from tgod.files import check_writable, current, digest, file_digest, replacing, write_json
from tgod.model import Model, Provenance
from tgod.operations.codes import Coder, CodeSettings
from tgod.operations.confidence import Assessor
from tgod.runtime import Runtime
from tgod.scale import Scale
from tgod.settings import build, describe
from tgod.training.linear_student import LinearPredictor, LinearStudent, write_arrays
from tgod.training.student import WEIGHTS_FILE, SavedPredictor, Student

FORMAT = 2
MANIFEST = "model.json"
CARD = "README.md"
CODES_FILE, CONFIDENCE_FILE = "codes.safetensors", "confidence.safetensors"
SECOND_OPINION_FILE, TRAINED_ON_FILE = "second_opinion.safetensors", "human_scores.json"

Models = dict[tuple[str, str], Model]  # by prompt and trait, each "" if there is only one


def save_model(model: Model, folder: Path) -> None:
    check_can_save(model.student)
    check_destination(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        cast(SavedPredictor, model.predictor).save(draft)
        manifest = {
            "format": FORMAT,
            "tgod": __version__,
            "scale": asdict(model.scale),
            "student": _without_folders(describe(model.student)),
            "provenance": asdict(model.provenance),
            **_save_operations(model, draft),
            "files": {file.name: file_digest(file) for file in sorted(draft.iterdir())},
        }
        write_json(draft / MANIFEST, manifest | {"checksum": digest(manifest)})
        (draft / CARD).write_text(_card(model), encoding="utf-8")


def load_model(folder: Path, runtime: Runtime) -> Model:
    manifest = _manifest(folder := current(folder))
    if "members" in manifest:
        names = ", ".join(member["folder"] for member in manifest["members"])
        raise TgodError(f"{folder} holds a model for each prompt or trait. Open one of its folders: {names}.")
    for name, expected in manifest["files"].items():
        if not (folder / name).is_file() or file_digest(folder / name) != expected:
            raise TgodError(f"{folder / name} is missing or damaged. Copy the model again, or fit it again.")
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
        return save_model(models["", ""], folder)
    check_destination(folder)
    with replacing(folder) as draft:
        members = []
        for number, ((prompt, trait), model) in enumerate(models.items(), 1):
            name = re.sub(r"\W+", "-", f"{number} {prompt} {trait}").strip("-")[:60]
            save_model(model, draft / name)
            members.append({"prompt": prompt, "trait": trait, "folder": name})
        manifest = {
            "format": FORMAT,
            "tgod": __version__,
            "prompt_column": prompt_column,
            "members": members,
            "files": {},
        }
        return write_json(draft / MANIFEST, manifest | {"checksum": digest(manifest)})


def load_models(folder: Path, runtime: Runtime) -> tuple[Models, str | None]:
    """The models, and the column that named their prompts."""
    manifest = _manifest(folder := current(folder))
    members = manifest.get("members", [{"prompt": "", "trait": "", "folder": ""}])
    models = {(m["prompt"], m["trait"]): load_model(folder / Path(m["folder"]).name, runtime) for m in members}
    return models, manifest.get("prompt_column")


def check_can_save(student: Student | None) -> None:
    if student is None or not student.can_save:
        raise TgodError(f"With student={student.name if student else 'none'} there is no model to save.")


def check_destination(folder: Path) -> None:
    """Saving replaces the folder, so it may hold an earlier model and nothing else."""
    check_writable(folder)
    if not folder.exists():
        return
    if not folder.is_dir():
        raise TgodError(f"{folder} is a file. A model is saved as a folder.")
    ours: set[str] = set()
    with suppress(TgodError):
        manifest = _manifest(folder)
        ours = {MANIFEST, CARD, *manifest["files"], *(member["folder"] for member in manifest.get("members", []))}
        members = [folder / member["folder"] for member in manifest.get("members", [])]
    for member in members if ours else []:
        check_destination(member)
    if others := sorted(entry.name for entry in folder.iterdir() if entry.name not in ours):
        raise TgodError(f"{folder} holds {others[0]}, which is not part of a saved model. Choose a new folder.")


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise TgodError(f"{folder} is not a saved model: it has no {MANIFEST}. Make one with --save DIR.")
    try:
        manifest = json.loads(path.read_bytes())
        version, checksum = manifest["format"], manifest.pop("checksum", None)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TgodError(f"{path} is damaged ({first_line(error)}). Copy the model again.") from error
    if version not in range(1, FORMAT + 1):
        raise TgodError(f"{folder} has model format {version}, and this tgod reads up to {FORMAT}. Upgrade tgod.")
    if checksum != digest(manifest):
        raise TgodError(f"{path} was changed after it was saved. Copy the model again, or fit it again.")
    return manifest


def _without_folders(settings: Any) -> Any:
    """Models get shared, and a path can name its owner. Loading needs none of them."""
    if isinstance(settings, dict):
        return {key: _without_folders(value) for key, value in settings.items()}
    return Path(settings).name if isinstance(settings, str) and Path(settings).is_absolute() else settings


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
