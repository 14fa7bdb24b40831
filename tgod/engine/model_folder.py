"""A model on disk: JSON and safetensors, with a model card. No pickle and no student text."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors.numpy import load_file

from tgod import __version__
from tgod.config import build, describe
from tgod.engine.codes import Coder, CodeSettings
from tgod.engine.confidence import ConfidenceModel
from tgod.engine.key_check import KeyCheck
from tgod.engine.manifest import MANIFEST, Manifest, opened, saving, without_folders
from tgod.engine.model import Model, Provenance
from tgod.engine.template import Template
from tgod.engine.wordings import Wordings
from tgod.errors import TgodError
from tgod.files import digest, write_json
from tgod.runtime import Runtime
from tgod.scale import Scale
from tgod.training.carried_views import write_arrays
from tgod.training.linear_student import LinearPredictor, LinearStudent
from tgod.training.student import WEIGHTS_FILE, SavedPredictor, Student
from tgod.views.ngram_topics import NgramTopics
from tgod.views.signals import WritingSignals

CODES_FILE, CONFIDENCE_FILE, THRESHOLDS_FILE = "codes.safetensors", "confidence.safetensors", "routing.safetensors"
SECOND_OPINION_FILE, TRAINED_ON_FILE = "second_opinion.safetensors", "human_scores.json"
CHECK_FOLDER = "key-check"
_FORMAT_2_NAMES = {
    "words": "1.hashes",
    "uses": "1.uses",
    "pairs": "2.hashes",
    "pairs_used_by": "2.essays",
    "freed": "exempt",
    "chances": "probabilities",
}

Models = dict[str, dict[str, Model]]  # by prompt and then by trait, each "" if there is only one


def save_model(model: Model, folder: Path) -> None:
    check_can_save(model.student)
    with saving(folder, _card(model)) as (draft, manifest):
        cast(SavedPredictor, model.predictor).save(draft)
        write_arrays(draft / CONFIDENCE_FILE, model.confidence.state)
        write_arrays(draft / THRESHOLDS_FILE, model.thresholds)
        write_json(draft / TRAINED_ON_FILE, dict(sorted(model.trained_on.items())))
        manifest |= {
            "id": model.id,
            "scale": asdict(model.scale),
            "student": without_folders(describe(model.student)),
            "provenance": asdict(model.provenance),
            "settings": model.settings,
            "unfamiliar": model.unfamiliar,
            "template": asdict(model.template),
            "wordings": {name: sorted(levels.items()) for name, levels in vars(model.wordings).items()},
        }
        if model.key_check:
            model.key_check.matcher.save(draft / CHECK_FOLDER)
            manifest["key_check"] = without_folders(describe(model.key_check))
        if model.coder:
            write_arrays(draft / CODES_FILE, model.coder.state)
            manifest["codes"] = asdict(model.coder.settings)
        if model.second_opinion:
            model.second_opinion.save(draft, SECOND_OPINION_FILE)
            views: Any = {name: fitted.view for name, fitted in model.second_opinion.views.items()}
            manifest["second_opinion"] = describe(LinearStudent("linear", views, ridge=1))


def load_model(folder: Path, runtime: Runtime) -> Model:
    folder, manifest = opened(folder)
    if "members" in manifest:
        names = ", ".join(member["folder"] for member in manifest["members"])
        raise TgodError(f"{folder} holds a model for each prompt or trait. Open one of its folders: {names}.")
    if "student" not in manifest:
        raise TgodError(f"{folder} scores keystroke logs. Use it with `tgod keystrokes score`.")

    def part(kind: type, name: str) -> Any:
        return build(kind, manifest[name], name, trusted=False) if name in manifest else None

    def arrays(file: str) -> dict[str, np.ndarray]:
        return {_FORMAT_2_NAMES.get(name, name): array for name, array in load_file(folder / file).items()}

    scale, student = Scale(**manifest["scale"]), part(Student, "student")
    if manifest["format"] == 2 and isinstance(student, LinearStudent):  # its other views only taught
        read = {name: view for name, view in student.views.items() if isinstance(view, WritingSignals | NgramTopics)}
        student = replace(student, views=dict(read))
    codes, second = part(CodeSettings, "codes"), part(LinearStudent, "second_opinion")
    check = part(KeyCheck, "key_check")
    model = Model(
        scale,
        student,
        student.load(folder, scale.n_levels, runtime),
        Provenance(**manifest["provenance"]),
        codes and Coder(codes, arrays(CODES_FILE)),
        ConfidenceModel(arrays(CONFIDENCE_FILE)),
        runtime,
        key_check=check and replace(check, matcher=check.matcher.load(folder.absolute() / CHECK_FOLDER)),
        second_opinion=second and second.load(folder, scale.n_levels, runtime, SECOND_OPINION_FILE),
        trained_on={key: tuple(label) for key, label in json.loads((folder / TRAINED_ON_FILE).read_bytes()).items()},
    )
    if manifest["format"] == 2:
        return _from_format_2(model, manifest)
    later: Any = {
        "wordings": Wordings(**{name: dict(own) for name, own in manifest["wordings"].items()}),
        "thresholds": arrays(THRESHOLDS_FILE),
        "template": Template(**manifest["template"]),
    }
    return replace(model, id=manifest["id"], settings=manifest["settings"], unfamiliar=manifest["unfamiliar"], **later)


def _from_format_2(model: Model, manifest: Manifest) -> Model:
    """It has no thresholds, so they are taken from the gains that it would expect in a normal cohort."""
    linear, state = model.second_opinion or cast(LinearPredictor, model.predictor), model.confidence.state
    (mean,) = linear.merits(model.confidence.mean_views)
    added = {"length_column": np.array([linear.length_column]), "merit_mean_and_sd": np.array([mean, 1])}
    confidence = ConfidenceModel(state | added | {"signal_means": state["mean/signals"]})
    merits, novelty, gap = np.random.default_rng(0).standard_normal((3, 2000))
    probabilities = confidence.probabilities_at(mean + merits, novelty, gap)
    confidence = confidence.for_cohort(probabilities, levels := np.searchsorted(linear.cuts, mean + merits))
    thresholds = dict.fromkeys(["gains", "mean_gains"], np.sort(confidence.gain(probabilities, levels)))
    had_passage = model.coder and len(model.coder.state["passage"])
    return replace(
        model,
        id="m" + digest(manifest)[:11],
        confidence=confidence,
        thresholds=thresholds | {"responses": np.array([len(merits)]), "audit": np.empty(0, "<u8")},
        settings={"task": {"passage": None if had_passage else ""}, "options": {"seed": model.provenance.seed}},
    )


def save_models(models: Models, prompt_column: str | None, folder: Path) -> None:
    """Several go in a folder each, under a manifest that lists them."""
    each = {(prompt, trait): model for prompt, own in models.items() for trait, model in own.items()}
    if list(each) == [("", "")]:
        save_model(each["", ""], folder)
        return
    card = "# Essay scoring models\n\nEach folder holds the model of one prompt and trait, with its own card.\n"
    with saving(folder, card) as (draft, manifest):
        manifest |= {"prompt_column": prompt_column, "members": []}
        for number, ((prompt, trait), model) in enumerate(each.items(), 1):
            name = re.sub(r"\W+", "-", f"{number} {prompt} {trait}").strip("-")[:60]
            save_model(model, draft / name)
            manifest["members"].append({"prompt": prompt, "trait": trait, "folder": name})


def load_models(folder: Path, runtime: Runtime) -> tuple[Models, str | None]:
    """The models, and the column that named their prompts."""
    folder, manifest = opened(folder)
    models: Models = {}
    for member in manifest.get("members", [{"prompt": "", "trait": "", "folder": ""}]):
        model = load_model(folder / Path(member["folder"]).name, runtime)
        models.setdefault(member["prompt"], {})[member["trait"]] = model
    return models, manifest.get("prompt_column")


def check_can_save(student: Student | None) -> None:
    if student is None or not student.can_save:
        advice = "Give it a method `load`" if student else "Add a student, such as student=linear"
        raise TgodError(f"With student={student.name if student else 'none'} there is no model to save. {advice}.")


def _card(model: Model) -> str:
    made = model.provenance
    sources = "\n".join(f"| {part} | {source} |" for part, source in made.sources.items())
    expected = borrowed = ""
    if model.key_check and not model.settings.get("task", {}).get("key"):
        borrowed = f"\nIn place of a key, `{MANIFEST}` holds a few sentences from good answers, made of such words."
    if made.expected_qwk:
        expected = " The fit expects a QWK of {:.2f} (90% interval {:.2f} to {:.2f}).".format(*made.expected_qwk)
    return f"""\
# Essay scoring model

Scores responses to one prompt on the scale {model.scale}. Made with tgod {__version__}. Its id is `{model.id}`.

    tgod score new.csv --model THIS_FOLDER --out scored.csv

## Training

Method `{made.method}`, student `{model.student.variant}`, seed {made.seed}.
The cohort had {made.essays} essays, of which {made.human_scores} had a human score. A teacher labelled the others,
and the student learnt from those labels.

| Part | Source |
|---|---|
{sources}

## Limits

- Agreement with human raters has not been measured for this model.{expected}
  Check it on essays that people scored and that it did not train on, before any decision rests on it.
- It is for the prompt, rubric and population that it was fitted to. Its condition codes catch most other text,
  but not all.
- It measures length, language and wording. Beyond any comparison with a key, it does not check facts or reasoning.

## Contents

`{MANIFEST}` has the scale, the settings, any reading passage, key and rubric, and each file's SHA-256.
`{WEIGHTS_FILE}` has the weights, and each `view-N` folder is a copy of a pretrained model that it reads.
The folder holds no essay: `{TRAINED_ON_FILE}` knows them by a hash. A vocabulary built from the cohort
keeps only words found in three essays or more.{borrowed}
"""
