"""What the `tgod keystrokes` commands do."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tgod import settings
from tgod.config import build
from tgod.engine.cohort import Cohort
from tgod.engine.labels import check_labels
from tgod.engine.manifest import check_destination
from tgod.experiments.comparison.tables import markdown
from tgod.keystrokes import check_installed
from tgod.keystrokes.blend import Blend, BlendSettings, train_blend
from tgod.keystrokes.features import feature_names
from tgod.keystrokes.view import writers_in
from tgod.keystrokes.writers import Writers, read_scores, read_writers, replayed, scored_writers
from tgod.scale import Scale
from tgod.tables.overwrite import Output
from tgod.tables.table import Table

log = logging.getLogger(__name__)


def reconstruct(logs: Path, out: Path) -> None:
    output = _output(out, logs)
    rows = [(writer, text) for writer, _, text in replayed(logs)]
    _write(output, {"id": [writer for writer, _ in rows], "text": [text for _, text in rows]})


def features(logs: Path, out: Path) -> None:
    output = _output(out, logs)
    writers = read_writers(logs)
    _write(
        output, {"id": writers.ids, **({} if writers.texts is None else {"text": writers.texts}), **writers.features}
    )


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
    output = out and _output(out, data, scores, *outside)
    config = settings.resolve(settings.composed("keystroke_model", overrides))
    chosen, runtime = build(BlendSettings, config["keystrokes"], "keystrokes"), settings.runtime_from(config)
    writers, human, on_scale = scored_writers(data, scores, scale)
    model, out_of_fold = train_blend(writers, human, on_scale, outside, chosen, runtime)
    model.save(save)
    log.info("Saved the model in %s", save)
    if output:
        _write(output, {"id": writers.ids, "score": human, "predicted": out_of_fold.round(6)})
    return markdown(model.error_rows(), aligned=True)


def score_with_model(data: Path, folder: Path, out: Path, submission: bool, overrides: Sequence[str]) -> None:
    check_installed("lightgbm", "tabm")
    output = _output(out, data)
    model, writers = Blend.load(folder, settings.for_saved_model(overrides)[0]), read_writers(data)
    _write_scores(output, writers, model.predict(writers).round(6), submission)


def score_from_few(
    data: Path, scores: Path, scale: str | None, out: Path, submission: bool, overrides: Sequence[str]
) -> None:
    output = _output(out, data, scores)
    config = settings.compose("keystrokes", [f"logs={settings.literal(data)}", *overrides])
    method, runtime = settings.method_from(config), settings.runtime_from(config)
    method.sources_used()
    writers = writers_in(data)
    (human, places), rows = read_scores(scores, writers.ids), writers.usable
    ids, predicted = writers.only(rows).ids, np.full(len(writers.ids), np.nan)
    labels = check_labels(
        ids, human[rows].tolist(), Scale.parse(scale) if scale else None, lambda row: places[rows[row]]
    )
    predicted[rows] = Cohort(ids, method, runtime).fit(labels, 0).scores
    _write_scores(output, writers, predicted, submission)


def _output(out: Path, *inputs: Path | None) -> Output:
    check_installed("rapidfuzz")
    return Output(out, *inputs, generated=["id", "text", "score", "predicted"], measured=feature_names())


def _write_scores(out: Output, writers: Writers, scores: np.ndarray, submission: bool) -> None:
    if blank := int(np.isnan(scores).sum()):
        log.warning(
            "Left blank, because the log is damaged or has no text: %d.%s",
            blank,
            " Kaggle refuses blanks." * submission,
        )
    _write(out, {"id": writers.ids, "score" if submission else "predicted": scores})


def _write(out: Output, columns: Mapping[str, Any]) -> None:
    out.write(_table(out, columns))
    log.info("Wrote %d writers to %s", len(columns["id"]), out.path)


def _table(out: Output, columns: Mapping[str, Any]) -> Table:
    return Table(out.path, [], [[] for _ in columns["id"]], []).bound_for(out.path).with_columns(columns)
