"""The keystroke model: every member on every fold, and the weights that join them."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from tgod.config import build, describe
from tgod.engine.manifest import opened, saving, without_folders
from tgod.errors import TgodError
from tgod.evaluation.statistics import agreement
from tgod.keystrokes.members import Fitted, Member, Scored, Task
from tgod.keystrokes.text_features import TextFeatures
from tgod.keystrokes.weights import Blending, blended
from tgod.keystrokes.writers import Writers, from_essays
from tgod.limits import check_lengths
from tgod.runtime import Runtime, explaining_full_gpu
from tgod.scale import Scale
from tgod.tables.table import read_table
from tgod.text.essays import hash_strings

BLEND = "blend"
LEAST_PER_FOLD = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BlendSettings:
    members: dict[str, Member]
    outside_members: dict[str, Member]  # trained on each file of outside essays
    svd_dimensions: PositiveInt
    folds: Annotated[int, Field(ge=2)]
    blending: Blending
    seed: NonNegativeInt

    def __post_init__(self) -> None:
        names = [*self.members, *self.outside_members]
        if not self.members or BLEND in names or not all(name.isidentifier() for name in names):
            raise ValueError(f"it needs members, each named by one word other than {BLEND}")
        if any(member.family not in ("trees", "linear") for member in self.outside_members.values()):
            raise ValueError("outside_members must be trees or linear")


@dataclass(frozen=True)
class Blend:
    settings: BlendSettings
    scale: Scale
    features: list[str]
    text_features: TextFeatures | None
    models: dict[str, list[Fitted]]  # by member, one for each fold
    weights: np.ndarray
    errors: dict[str, dict[str, float]]  # out of fold, by member and for the blend

    @explaining_full_gpu()
    def predict(self, writers: Writers) -> np.ndarray:
        """Unrounded scores within the scale, and NaN for a log that is damaged or left no text."""
        scores, usable = np.full(len(writers.ids), np.nan), writers.only(writers.usable)
        if usable.ids:
            usable = self.text_features.added_to(usable) if self.text_features else usable
            columns = [np.mean([model.predict(usable) for model in folds], axis=0) for folds in self.models.values()]
            scores[writers.usable] = _points(
                blended(self.weights, np.array(columns).T, self.scale.n_levels), self.scale
            )
        return scores

    def save(self, folder: Path) -> None:
        with saving(folder, self._card()) as (draft, manifest):
            for name, folds in self.models.items():
                for fold, model in enumerate(folds):
                    (draft / f"{name}-{fold}").mkdir()
                    model.save(draft / f"{name}-{fold}")
            if self.text_features:
                self.text_features.save(draft)
            manifest |= {"keystrokes": without_folders(describe(self.settings)), "scale": asdict(self.scale)}
            manifest |= {"features": self.features, "reads_text": bool(self.text_features)}
            manifest |= {"weights": self.weights.tolist(), "errors": self.errors}

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Blend:
        folder, manifest = opened(folder)
        if "keystrokes" not in manifest:
            raise TgodError(f"{folder} scores essays, and not keystroke logs. Use it with `tgod score`.")
        settings = build(BlendSettings, manifest["keystrokes"], "keystrokes", trusted=False)
        scale = Scale(**manifest["scale"])
        task = Task(manifest["features"], scale.n_levels, runtime)
        models = {
            name: [member.load(folder / f"{name}-{fold}", task) for fold in range(settings.folds)]
            for name, member in settings.members.items()
        }
        text = TextFeatures.load(folder, settings.outside_members, runtime) if manifest["reads_text"] else None
        return cls(settings, scale, task.features, text, models, np.array(manifest["weights"]), manifest["errors"])

    def error_rows(self) -> list[list[str]]:
        weights = dict(zip(self.models, map("{:.2f}".format, self.weights), strict=False))
        rows = [
            [name, f"{own['rmse']:.4f}", f"{own['qwk']:.3f}", weights.get(name, "")]
            for name, own in self.errors.items()
        ]
        return [["Model", "RMSE", "QWK", "Weight"], *rows]

    def _card(self) -> str:
        return f"""\
# Keystroke scoring model

Scores keystroke logs on the scale {self.scale}, with an out-of-fold RMSE of {self.errors[BLEND]["rmse"]:.3f}.

    tgod keystrokes score logs.csv --model THIS_FOLDER --out scores.csv

It sees no words, only their lengths and how they were typed. So it cannot judge what was said, and it holds
slow typing against a writer. It is for the task, time limit and population that it was trained on.
"""


@explaining_full_gpu()
def train_blend(
    writers: Writers,
    scores: np.ndarray,
    scale: Scale,
    outside: Sequence[Path],
    settings: BlendSettings,
    runtime: Runtime,
) -> tuple[Blend, np.ndarray]:
    """The model, and each writer's out-of-fold score. `scores` are on the scale, or NaN."""
    rows = np.intersect1d(writers.usable, np.flatnonzero(~np.isnan(scores)))
    if len(rows) < LEAST_PER_FOLD * settings.folds or len(set(scores[rows])) < 2:
        raise TgodError(
            f"Training needs {LEAST_PER_FOLD * settings.folds} scored writers with at least two different scores, and "
            f"there are {len(rows)}. With a handful of scores, use `tgod keystrokes score`."
        )
    rows = rows[np.argsort([writers.ids[row] for row in rows])]  # so that the order of the file changes no score
    own, others = writers.only(rows), list(map(read_outside, outside))
    text = None
    if own.texts is not None or others:
        text = TextFeatures.fit(own, settings.svd_dimensions, others, settings.outside_members, runtime)
        own = text.added_to(own)
    levels = np.array([scale.level(score) for score in scores[rows]])
    task, folds = (
        Task(list(own.features), scale.n_levels, runtime),
        stratified_folds(own.ids, levels, settings.folds, settings.seed),
    )

    models, held_out = dict[str, list[Fitted]](), np.zeros((len(rows), len(settings.members)))
    for column, (name, member) in enumerate(settings.members.items()):
        log.info("Training %s on %d folds", name, settings.folds)
        learn = member.prepare(Scored(own, levels, scale.n_levels), others, task)
        models[name] = [learn(np.flatnonzero(~fold), settings.seed + number) for number, fold in enumerate(folds)]
        for model, fold in zip(models[name], folds, strict=True):
            held_out[fold, column] = model.predict(own.only(np.flatnonzero(fold)))

    # The weights that blend a fold have not seen it either.
    families, joined = [member.family for member in settings.members.values()], np.zeros(len(rows))
    for fold in folds:
        weights = settings.blending.weights(held_out[~fold], families, levels[~fold])
        joined[fold] = blended(weights, held_out[fold], scale.n_levels)
    columns = dict(zip(models, held_out.clip(0, scale.n_levels - 1).T, strict=True)) | {BLEND: joined}
    errors = {name: _errors(scores[rows], _points(column, scale), scale) for name, column in columns.items()}
    out_of_fold = np.full(len(scores), np.nan)
    out_of_fold[rows] = _points(joined, scale)
    weights = settings.blending.weights(held_out, families, levels)
    return Blend(settings, scale, task.features, text, models, weights, errors), out_of_fold


def read_outside(path: Path) -> Scored:
    """Scored essays on one scale, masked as the logs are."""
    table = read_table(path, "text", limited=True)
    check_lengths(table.column("text"), table.place)
    writers, scores = from_essays([""] * len(table.rows), table.column("text")), np.array(table.numbers("score"))
    rows = np.intersect1d(writers.usable, np.flatnonzero(~np.isnan(scores)))
    if len(rows) < LEAST_PER_FOLD or not (scale := Scale.infer(scores[rows], wide_steps=True)):
        raise TgodError(
            f"{path} needs at least {LEAST_PER_FOLD} essays, scored on one scale. Give a file for each scale."
        )
    return Scored(writers.only(rows), np.array([scale.level(score) for score in scores[rows]]), scale.n_levels)


def stratified_folds(ids: list[str], levels: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Each fold's rows, with the levels spread evenly. They depend on the ids, and not on the order of the file."""
    place = np.argsort(np.lexsort((hash_strings(f"{seed} {writer}" for writer in ids), levels)))
    return [place % count == fold for fold in range(count)]


def _errors(human: np.ndarray, machine: np.ndarray, scale: Scale) -> dict[str, float]:
    found = agreement(np.ones((1, len(human))), human, machine, scale)
    return {name: float(found[name][0]) for name in ("rmse", "qwk")}


def _points(levels: np.ndarray, scale: Scale) -> np.ndarray:
    return scale.minimum + scale.step * levels
