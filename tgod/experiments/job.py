"""One job of a sweep: a method on a prompt, over several draws, each recorded as soon as it is done."""

import logging
import math
import re
import time
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from tgod import __version__, settings
from tgod.comparison.titles import title_of
from tgod.data.essays import Essays
from tgod.errors import TgodError, first_line
from tgod.experiments.corpus import Corpus
from tgod.experiments.designs import Design, draw_cohort, draw_labels, draw_seed
from tgod.experiments.identity import FOLDS, code_digest, design_name, method_settings
from tgod.experiments.records import CONFIG, FAILURE, METRICS, SUMMARY, JobFolder, Record, summarise
from tgod.experiments.tracking import Tracking
from tgod.files import check_writable, digest, locked
from tgod.pipeline import Cohort, ScoredPrompt

# These say where results go or how many to get, and change none of them.
_BOOKKEEPING = ("out", "wandb", "draws", "cache_dir", "plot_view", "review")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    data: Corpus
    prompt: str
    design: Design
    shots: PositiveInt
    labels: PositiveInt
    unlabelled_share: Annotated[float, Field(gt=0, le=1)]
    draws: PositiveInt
    seed: NonNegativeInt
    out: Path
    wandb: Tracking

    @property
    def size(self) -> int:
        return {"anchors": self.shots, "folds": FOLDS}.get(self.design, self.labels)


def run_job(config: dict[str, Any], device: str | None = None) -> Record:
    """Run the draws that have no record yet, and return the summary. A failure is recorded, and then raised."""
    experiment = settings.build(Experiment, {field.name: config[field.name] for field in fields(Experiment)}, "")
    check_writable(experiment.out / FAILURE)
    # A job can fail before its embeddings or essays are known, so a failure is filed by the settings as typed.
    typed = digest({key: value for key, value in config.items() if key not in _BOOKKEEPING})
    failed = JobFolder(experiment.out / "failed" / typed[:16])
    try:
        summary = _Job(experiment, config, device).run()
    except Exception as error:  # a user's own method can raise anything
        reason = first_line(error) if isinstance(error, TgodError) else f"{type(error).__name__}: {first_line(error)}"
        place = {"corpus": experiment.data.title, "prompt": experiment.prompt, "time": _now()}
        failed.write(FAILURE, {**place, "error": reason, "config": config})
        raise
    (failed.path / FAILURE).unlink(missing_ok=True)
    return summary


class _Job:
    def __init__(self, experiment: Experiment, config: dict[str, Any], device: str | None) -> None:
        self.experiment, self.config = experiment, config
        self.method = settings.method_from(config)
        self.runtime = settings.runtime_from(config | {"device": device or config["device"]})
        self.prompt = experiment.data.prompt(experiment.prompt)
        self.history = experiment.data.paired_with(self.prompt.name) if self.method.history else None
        self.passage = experiment.data.passage(self.prompt.name) if self.method.reads_passage else ""
        if experiment.unlabelled_share < 1 and (not self.method.student or experiment.design == "picked"):
            raise TgodError(
                "unlabelled_share needs a student to score the other essays, and a design that is not picked."
            )

        self.sources = self.method.sources_used()
        self.settings = method_settings(config, self.sources, bool(self.passage))
        self.title, self.task = (
            title_of(self.settings),
            f"{experiment.data.title}{self.prompt.name}-{design_name(config)}",
        )
        self.name = f"{self.title}, {self.task}"
        self.basis = {
            "sources": self.sources,
            "corpus": experiment.data.title,
            "prompt": self.prompt.name,
            "data_digest": self.prompt.digest,
            "scale": str(self.prompt.gold.scale),
            "history_digest": self.history and digest([self.history.digest, str(self.history.gold.scale)]),
            "passage_digest": self.passage and digest(self.passage),
            "code": code_digest(self.settings),
        }
        variant = self.method.student.variant if self.method.student else "teacher"
        identity = digest([self.settings, self.basis, self.task, experiment.seed])
        readable = re.sub(r"[^\w.-]+", "_", f"{self.method.name}-{variant}-{self.task}")[:120]
        self.folder = JobFolder(experiment.out / f"{readable}-{identity[:12]}")
        self.preparation_seconds = 0.0

    def run(self) -> Record:
        experiment, folder = self.experiment, self.folder
        with locked(folder.path):
            about = {"tgod": __version__, "time": _now(), "rater_qwk": self.prompt.rater_qwk, **self.runtime.describe()}
            folder.write(CONFIG, {**about, **self.basis, "config": self.config})
            draws, earlier = folder.draws(), folder.read(SUMMARY)
            if done := len(draws.keys() & range(experiment.draws)):
                log.info("%s: %d of %d draws are already done", self.name, done, experiment.draws)
            sent = earlier.get("sent_to_wandb", {})
            tracking = experiment.wandb
            if sent.get(tracking.destination, 0) >= experiment.draws:
                tracking = replace(tracking, mode="disabled")
            shown = self.config | self.basis | about | {"row": self.title, "task": self.task}
            with tracking.run(self.name, self.task, self.title, shown, experiment.out) as tracker:
                for number in range(experiment.draws):
                    if number not in draws:
                        draws[number] = record = self._run_draw(number)
                        folder.write_draw(record)
                        log.info("%s, draw %d: QWK %.3f in %.1f s", self.name, number, record["qwk"], record["seconds"])
                    tracker.draw(number, {metric: draws[number][metric] for metric in METRICS}, draws[number]["curve"])
                summary = summarise([draws[number] for number in range(experiment.draws)])
                summary["preparation_seconds"] = self.preparation_seconds or earlier.get("preparation_seconds")
                tracker.summary(summary)
            if tracking.destination:
                sent[tracking.destination] = experiment.draws
            folder.write(SUMMARY, summary | {"sent_to_wandb": sent})
        log.info(
            "%s: mean QWK %.3f over %d draws. Records: %s",
            self.name,
            summary["qwk_mean"],
            experiment.draws,
            folder.path,
        )
        return summary

    def _prepare(self, texts: list[str]) -> Cohort:
        started = time.perf_counter()
        history = ScoredPrompt(self.history.texts, self.history.gold) if self.history else None
        cohort = Cohort(Essays(texts, self.passage), self.method, self.runtime, history)
        cohort.prepare()
        self.preparation_seconds += time.perf_counter() - started
        return cohort

    @cached_property
    def _whole_cohort(self) -> Cohort:
        return self._prepare(self.prompt.texts)

    def _run_draw(self, number: int) -> Record:
        experiment, prompt, seed = self.experiment, self.prompt, self.experiment.seed
        picker = self._whole_cohort if experiment.design == "picked" else None
        labels = draw_labels(prompt, picker, experiment.design, experiment.size, seed, number)
        seen = draw_cohort(prompt, labels, experiment.unlabelled_share, seed, number)
        unseen = np.delete(np.arange(len(prompt.ids)), seen)
        part, its_labels = prompt.only(seen), replace(labels, rows=np.searchsorted(seen, labels.rows))
        cohort = self._prepare(part.texts) if len(unseen) else self._whole_cohort

        started = time.perf_counter()
        fit = cohort.fit(its_labels, seed=draw_seed(seed, number))
        scores = np.empty(len(prompt.ids))
        scores[seen] = fit.scores
        if fit.model:
            scores[unseen] = fit.model.score([prompt.texts[row] for row in unseen])
        seconds = time.perf_counter() - started

        coded = np.isnan(scores)
        scores[coded] = prompt.gold.scale.minimum
        qwk = prompt.agreement(scores, labels)
        teacher_qwk = math.nan if fit.teacher_scores is None else part.agreement(fit.teacher_scores, its_labels)
        if math.isnan(qwk):
            raise TgodError(
                f"QWK is undefined on prompt {prompt.name}: too few essays are left unlabelled. Label fewer."
            )
        return {
            "draw": number,
            "qwk": qwk,
            "teacher_qwk": None if math.isnan(teacher_qwk) else teacher_qwk,
            "seconds": seconds,
            "hardware": self.runtime.describe()["hardware"],
            "labelled_ids": [prompt.ids[row] for row in labels.rows],
            "coded_ids": [prompt.ids[row] for row in np.flatnonzero(coded)],
            "curve": fit.curve,
            "predictions": {
                prompt.ids[row]: float(scores[row]) for row in np.delete(np.arange(len(scores)), labels.rows)
            },
        }


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
