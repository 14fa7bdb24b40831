"""One job of a sweep: a method on a prompt, over several draws, with a record of each."""

import logging
import math
import statistics
import time
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from tgod import __version__, settings
from tgod.errors import TgodError
from tgod.experiments.corpus import Corpus, Prompt
from tgod.experiments.designs import FOLDS, Design, draw_labels, draw_seed
from tgod.experiments.tracking import Tracking
from tgod.files import check_writable, digest, write_json
from tgod.pipeline import Cohort

RECORD_FORMAT = 1
METRICS = ("qwk", "teacher_qwk", "seconds")
# These say where results go or how many to get, and change none of them.
_BOOKKEEPING = ("out", "wandb", "draws", "cache_dir")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    data: Corpus
    prompt: str
    design: Design
    shots: PositiveInt
    labels: PositiveInt
    draws: PositiveInt
    seed: NonNegativeInt
    out: Path
    wandb: Tracking

    @property
    def size(self) -> int:
        return {"anchors": self.shots, "folds": FOLDS}.get(self.design, self.labels)

    @property
    def design_name(self) -> str:
        return f"{self.size}{'shot' if self.design == 'anchors' else self.design}"


def run_job(config: dict[str, Any]) -> dict[str, Any]:
    """Run every draw, write the records and return the summary."""
    experiment = settings.build(Experiment, {field.name: config[field.name] for field in fields(Experiment)}, "")
    method, runtime = settings.method_from(config), settings.runtime_from(config)
    prompt = experiment.data.prompt(experiment.prompt)
    basis = {
        "sources": method.sources_used(),
        "data_digest": digest([prompt.ids, prompt.texts, prompt.gold.levels.tolist()]),
        **runtime.describe(),
    }
    variant = method.student.variant if method.student else "teacher"
    group = f"{method.name}-{variant}"
    name = f"{group}-{experiment.data.name}{prompt.name}-{experiment.design_name}"
    identity = digest([{key: value for key, value in config.items() if key not in _BOOKKEEPING}, basis])
    folder = experiment.out / f"{name}-{identity[:8]}"
    check_writable(folder)
    write_json(folder / "config.json", {"format": RECORD_FORMAT, "tgod": __version__, **basis, "config": config})

    with experiment.wandb.job(name, group, config | basis, experiment.out) as tracker:
        started = time.perf_counter()
        cohort = Cohort(prompt.texts, method, runtime)
        summary: dict[str, Any] = {"draws": experiment.draws, "preparation_seconds": time.perf_counter() - started}
        results = []
        for number in range(experiment.draws):
            record = _run_draw(cohort, prompt, experiment, number)
            write_json(folder / f"draw-{number:03}.json", record)
            results.append({metric: record[metric] for metric in METRICS})
            tracker.draw(number, results[-1], record["curve"])
            log.info("%s, draw %d: QWK %.3f in %.1f s", name, number, record["qwk"], record["seconds"])
        for metric in METRICS:
            values = [result[metric] for result in results]
            summary[f"{metric}_mean"] = statistics.fmean(values)
            summary[f"{metric}_sd"] = statistics.stdev(values) if len(values) > 1 else None
        write_json(folder / "summary.json", summary)
        tracker.summary(summary)
    log.info("%s: mean QWK %.3f over %d draws. Records: %s", name, summary["qwk_mean"], experiment.draws, folder)
    return summary


def _run_draw(cohort: Cohort, prompt: Prompt, experiment: Experiment, number: int) -> dict[str, Any]:
    labels = draw_labels(prompt, cohort, experiment.design, experiment.size, experiment.seed, number)
    started = time.perf_counter()
    fit = cohort.fit(labels, seed=draw_seed(experiment.seed, number))
    seconds = time.perf_counter() - started

    tested = np.delete(np.arange(len(prompt.ids)), labels.rows)
    qwk, teacher_qwk = prompt.agreement(fit.scores, labels), prompt.agreement(fit.teacher_scores, labels)
    if math.isnan(qwk) or math.isnan(teacher_qwk):
        raise TgodError(f"QWK is undefined on prompt {prompt.name}: too few essays are left unlabelled. Label fewer.")
    return {
        "format": RECORD_FORMAT,
        "draw": number,
        "qwk": qwk,
        "teacher_qwk": teacher_qwk,
        "seconds": seconds,
        "labelled_ids": [prompt.ids[row] for row in labels.rows],
        "curve": fit.curve,
        "predictions": {prompt.ids[row]: float(fit.scores[row]) for row in tested},
    }
