"""One job of a sweep: a method on a prompt, over several draws, each recorded as soon as it is done."""

import logging
import re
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
from tgod.experiments.identity import code_digest, design_name, method_settings
from tgod.experiments.records import CONFIG, FAILURE, METRICS, REVIEW_METRICS, SUMMARY, JobFolder, Record, summarise
from tgod.experiments.tracking import Tracking
from tgod.files import check_writable, digest, locked
from tgod.review.policy import RoutingPolicy

# These say where results go or how many to get, and change none of them.
_BOOKKEEPING = ("out", "wandb", "draws", "cache_dir", "plot_view")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    data: Corpus
    prompt: str
    draws: PositiveInt
    out: Path
    wandb: Tracking


def run_job(config: dict[str, Any], device: str | None = None) -> Record:
    """Run the draws that have no record yet, and return the summary. A failure is recorded, and then raised."""
    experiment = _part(Experiment, config)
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
        self.method, protocol = settings.method_from(config), _part(Protocol, config)
        self.runtime = settings.runtime_from(config | {"device": device or config["device"]})
        self.prompt = experiment.data.prompt(experiment.prompt)
        self.history = experiment.data.paired_with(self.prompt.name) if self.method.history else None
        self.passage = experiment.data.passage(self.prompt.name) if self.method.reads_passage else ""
        policy = RoutingPolicy.of(config["review"])
        self.draws = Draws(protocol, self.method, self.runtime, self.prompt, self.history, self.passage, policy)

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
        identity = digest([self.settings, self.basis, self.task, protocol.seed, config["review"], config["confidence"]])
        readable = re.sub(r"[^\w.-]+", "_", f"{self.method.name}-{variant}-{self.task}")[:120]
        self.folder = JobFolder(experiment.out / f"{readable}-{identity[:12]}")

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


def _part(kind: Any, config: dict[str, Any]) -> Any:
    return build(kind, {field.name: config[field.name] for field in fields(kind)}, "")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
