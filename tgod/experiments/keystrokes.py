"""`tgod run experiment=keystrokes`: the blend's cross-validation as a Hydra job."""

from pathlib import Path
from typing import Any

from tgod import settings
from tgod.config import build
from tgod.experiments.comparison.tables import markdown
from tgod.experiments.corpus import Corpus
from tgod.experiments.identity import job_code
from tgod.experiments.records import JobFolder
from tgod.experiments.tracking import Tracking
from tgod.files import digest, file_digest
from tgod.keystrokes import check_installed
from tgod.keystrokes.blend import BLEND, BlendSettings, train_blend
from tgod.keystrokes.writers import scored_writers

RESULT = "result.json"


def run_blend(config: dict[str, Any], device: str | None) -> float:
    """The blend's RMSE. A job that has finished is not run again."""
    check_installed("rapidfuzz", "lightgbm", "tabm")
    chosen = build(BlendSettings, config["keystrokes"], "keystrokes")
    corpus, tracking = (
        build(Corpus, config["data"], "data"),
        build(Tracking, config["wandb"], "wandb"),
    )
    runtime = settings.runtime_from(config | {"device": device or config["device"]})
    labels, outside = config["scores"] and Path(config["scores"]), list(map(Path, config["outside"]))
    writers, scores, scale = scored_writers(corpus.path, labels, corpus.scale)
    paths = filter(None, (corpus.path, labels, *outside))
    inputs = [
        [own.name, file_digest(own)] for path in paths for own in sorted([path, *path.rglob("*")]) if own.is_file()
    ]
    identity = digest(
        [config["keystrokes"], job_code(config["keystrokes"], BlendSettings), inputs, str(scale), config["precision"]]
    )
    folder = JobFolder(Path(config["out"]) / f"blend-{identity[:12]}")
    if config["rerun"] or not (record := folder.read(RESULT)):
        with tracking.run(
            f"blend, {corpus.title}", corpus.title, "keystroke blend", config, Path(config["out"])
        ) as tracker:
            model, out_of_fold = train_blend(writers, scores, scale, outside, chosen, runtime)
            predictions = {
                writer: score for writer, score in zip(writers.ids, out_of_fold.tolist(), strict=True) if score == score
            }
            record = {"errors": model.errors, "table": model.error_rows(), "predictions": predictions}
            folder.write(RESULT, {**runtime.describe(), "config": config, **record})
            tracker.summary(
                {f"{name}/{key}": value for name, own in model.errors.items() for key, value in own.items()}
            )
    print(markdown(record["table"], aligned=True))
    return record["errors"][BLEND]["rmse"]
