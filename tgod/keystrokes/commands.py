"""What the `tgod keystrokes` commands do."""

import importlib.util
import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tgod import settings
from tgod.comparison.tables import markdown
from tgod.data.labels import check_labels
from tgod.data.table import Table, check_format
from tgod.errors import TgodError
from tgod.files import check_output
from tgod.keystrokes.blend import Blend, BlendSettings, train_blend
from tgod.keystrokes.view import writers_in
from tgod.keystrokes.writers import Writers, read_scores, read_writers, replayed
from tgod.manifest import check_destination
from tgod.pipeline import Cohort
from tgod.scale import Scale

log = logging.getLogger(__name__)


def check_installed(*packages: str) -> None:
    if missing := [package for package in packages if importlib.util.find_spec(package) is None]:
        raise TgodError(f"This needs {missing[0]}: install tgod with the keystrokes extra.")


def reconstruct(logs: Path, out: Path) -> None:
    _check(out, logs)
    rows = [(writer, text) for writer, _, text in replayed(logs)]
    _write(out, {"id": [writer for writer, _ in rows], "text": [text for _, text in rows]})


def features(logs: Path, out: Path) -> None:
    _check(out, logs)
    writers = read_writers(logs)
    _write(out, {"id": writers.ids, **({} if writers.texts is None else {"text": writers.texts}), **writers.features})


def train(
    data: Path,
    scores: Path | None,
    scale: str | None,
    outside: Sequence[Path],
    save: Path,
    out: Path | None,
    overrides: Sequence[str],
) -> str:
    check_installed("rapidfuzz", "lightgbm", "tabm")
    check_destination(save, out)
    if out:
        _check(out, data, scores, *outside)
    config = settings.resolve(settings.composed("keystroke_model", overrides))
    chosen, runtime = settings.build(BlendSettings, config["keystrokes"], "keystrokes"), settings.runtime_from(config)
    writers, human, on_scale = scored_writers(data, scores, scale)
    model, out_of_fold = train_blend(writers, human, on_scale, outside, chosen, runtime)
    model.save(save)
    log.info("Saved the model in %s", save)
    if out:
        _write(out, {"id": writers.ids, "score": human, "predicted": out_of_fold.round(6)})
    return markdown(model.error_rows(), aligned=True)


def scored_writers(data: Path, scores: Path | None, scale: str | None) -> tuple[Writers, np.ndarray, Scale]:
    read_scores(scores or data, None)  # fails before the long work
    writers = read_writers(data)
    human, places = read_scores(scores or data, writers.ids)
    given = human[~np.isnan(human)]
    stated = Scale.parse(scale) if scale else Scale.infer(given, whole_cohort=True) if len(given) else None
    return writers, human, check_labels(writers.ids, human.tolist(), stated, places.__getitem__).scale


def score_with_model(data: Path, folder: Path, out: Path, submission: bool, overrides: Sequence[str]) -> None:
    check_installed("lightgbm", "tabm")
    _check(out, data)
    model, writers = Blend.load(folder, settings.for_saved_model(overrides)[0]), read_writers(data)
    _write_scores(out, writers, model.predict(writers).round(6), submission)


def score_from_few(
    data: Path, scores: Path, scale: str | None, out: Path, submission: bool, overrides: Sequence[str]
) -> None:
    _check(out, data, scores)
    config = settings.compose("keystrokes", [f"logs={json.dumps(str(data), ensure_ascii=False)}", *overrides])
    method, runtime = settings.method_from(config), settings.runtime_from(config)
    method.sources_used()
    writers = writers_in(data)
    (human, places), rows = read_scores(scores, writers.ids), writers.usable
    ids, predicted = writers.only(rows).ids, np.full(len(writers.ids), np.nan)
    labels = check_labels(
        ids, human[rows].tolist(), Scale.parse(scale) if scale else None, lambda row: places[rows[row]]
    )
    predicted[rows] = Cohort(ids, method, runtime).fit(labels, 0).scores
    _write_scores(out, writers, predicted, submission)


def _check(out: Path, *inputs: Path | None) -> None:
    check_installed("rapidfuzz")
    check_format(out)
    check_output(out, *inputs)


def _write_scores(out: Path, writers: Writers, scores: np.ndarray, submission: bool) -> None:
    if blank := int(np.isnan(scores).sum()):
        log.warning(
            "Left blank, because the log is damaged or has no text: %d.%s",
            blank,
            " Kaggle refuses blanks." * submission,
        )
    _write(out, {"id": writers.ids, "score" if submission else "predicted": scores})


def _write(out: Path, columns: Mapping[str, Any]) -> None:
    Table(out, [], [[] for _ in columns["id"]], []).bound_for(out).with_columns(columns).write()
    log.info("Wrote %d writers to %s", len(columns["id"]), out)
