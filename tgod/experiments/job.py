"""One job of a sweep: a method on a prompt, over several draws, each recorded as soon as it is done."""

import logging
import re
import time
import uuid
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from tgod import __version__, settings
from tgod.config import build
from tgod.errors import TgodError, first_line
from tgod.experiments.comparison.titles import title_of
from tgod.experiments.corpus import Corpus
from tgod.experiments.draws import Draws, Protocol
from tgod.experiments.identity import design_name, job_code, method_settings, trait_name
from tgod.experiments.inputs import Inputs, inputs_digest
from tgod.experiments.records import (
    CONFIG,
    FAILURE,
    METRICS,
    REVIEW_METRICS,
    SUMMARY,
    WANDB,
    JobFolder,
    Record,
    confusion_of,
    summarise,
)
from tgod.experiments.tracking import Tracking
from tgod.files import check_writable, digest, locked
from tgod.review.policy import RoutingPolicy
from tgod.review.precedents import SMALL_QUESTION
from tgod.review.setup import Setup

# These say where results go or how many to get, and change none of them.
_BOOKKEEPING = ("out", "wandb", "draws", "cache_dir", "plot_view", "rerun")

_frozen_outputs: dict[str, Any] = {}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    data: Corpus
    inputs: Inputs
    prompt: str
    draws: PositiveInt
    out: Path
    rerun: bool
    wandb: Tracking


def run_job(config: dict[str, Any], device: str | None = None) -> Record:
    """Run the draws that have no record yet, and return the summary. A failure is recorded, and then raised."""
    experiment = _part(Experiment, config)
    check_writable(experiment.out / FAILURE)
    settings.judge_from(config)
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
        self.method, protocol = settings.method_from(config), _part(Protocol, config)
        self.runtime = settings.runtime_from(config | {"device": device or config["device"]})
        self.runtime.frozen_outputs = _frozen_outputs
        if experiment.rerun:
            self.runtime.cache = replace(self.runtime.cache, since=time.time())
        setup = Setup(self.method, self.runtime, protocol.seed, {}, settings.judge_from(config))
        (inputs, setup), data = experiment.inputs.for_method(setup), experiment.data
        policy, self.prompt = RoutingPolicy.of(config["review"]), data.prompt(experiment.prompt, inputs.signal_columns)
        self.history = data.paired_with(self.prompt.name) if self.method.history else None
        project, others = inputs.project(data, self.prompt, setup, policy), list[Draws]()
        if inputs.other_questions and len(self.prompt.ids) <= SMALL_QUESTION:
            prompts = (
                data.prompt(name, inputs.signal_columns) for name in data.prompt_names() if name != self.prompt.name
            )
            small, alone = (own for own in prompts if len(own.ids) <= SMALL_QUESTION), replace(inputs, history=None)
            others = [Draws(protocol, setup, own, None, alone.project(data, own, setup, policy)) for own in small]
        self.passage = project.groups[""].task.passage
        self.draws = Draws(protocol, setup, self.prompt, self.history, project, others)

        self.sources = self.method.sources_used() | ({"judge": setup.judge.source_used()} if setup.judge else {})
        if project.groups[""].task.key and self.method.key_view:
            self.sources["key"] = self.method.key_view.source_used()
        self.settings = method_settings(config, self.sources, bool(self.passage))
        self.title = title_of(self.settings)
        self.task = "-".join(filter(None, [data.title + self.prompt.name, trait_name(config), design_name(config)]))
        self.name = f"{self.title}, {self.task}"
        self.basis = {
            "sources": self.sources,
            "corpus": experiment.data.title,
            "prompt": self.prompt.name,
            "data_digest": self.prompt.digest,
            "scale": str(self.prompt.gold.scale),
            "history_digest": self.history and digest([self.history.digest, str(self.history.gold.scale)]),
            "passage_digest": self.passage and digest(self.passage),
            "inputs_digest": inputs_digest(project, [other.prompt for other in others]),
            "code": job_code(self.settings, Draws),
        }
        variant = self.method.student.variant if self.method.student else "teacher"
        identity = digest([self.settings, self.basis, self.task, protocol.seed, config["review"], config["confidence"]])
        readable = re.sub(r"[^\w.-]+", "_", f"{self.method.name}-{variant}-{self.task}")[:120]
        self.folder = JobFolder(experiment.out / f"{readable}-{identity[:12]}")

    def run(self) -> Record:
        experiment, folder = self.experiment, self.folder
        with locked(folder.path):
            if experiment.rerun:
                folder.clear()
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
            run_id = self._run_id(tracking)
            with tracking.run(self.name, self.task, self.title, shown, experiment.out, run_id) as tracker:
                fresh = self.draws.run([number for number in range(experiment.draws) if number not in draws])
                for number in range(experiment.draws):
                    if number not in draws:
                        draws[number] = record = next(fresh)
                        folder.write_draw(record)
                        log.info("%s, draw %d: QWK %.3f in %.1f s", self.name, number, record["qwk"], record["seconds"])
                    metrics = {metric: draws[number][metric] for metric in (*METRICS, *REVIEW_METRICS)}
                    tracker.draw(number, metrics, draws[number]["curve"])
                summary = summarise([draws[number] for number in range(experiment.draws)])
                summary["preparation_seconds"] = self.draws.preparation_seconds or earlier.get("preparation_seconds")
                tracker.summary(summary)
                summary["confusion"] = confusion_of(draws[number] for number in range(experiment.draws))
                tracker.table("confusion", ["human", "predicted", "essays"], summary["confusion"])
                tracking = replace(tracking, mode="offline") if tracker.is_offline else tracking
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

    def _run_id(self, tracking: Tracking) -> str | None:
        """Random, since W&B never takes the id of a deleted run again."""
        if tracking.destination and not self.folder.read(WANDB):
            self.folder.write(WANDB, {"id": uuid.uuid4().hex[:16]})
        return self.folder.read(WANDB).get("id")


def _part(kind: Any, config: dict[str, Any]) -> Any:
    return build(kind, {field.name: config[field.name] for field in fields(kind)}, "")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
