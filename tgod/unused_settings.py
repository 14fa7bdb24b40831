"""Finding the overrides that change nothing, which would otherwise pass for an experiment on them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from omegaconf import DictConfig, OmegaConf

from tgod.errors import TgodError

# These take effect only where a part refers to them. Each has what its user probably meant.
_SHARED = {
    "view": "It is for a method of one view, such as frozen. To add a view to another, write +view@views.NAME=VIEW",
    "head": "It is for a neural student, such as student=cnn_lstm_att",
    "selection": "It is for a neural student, such as student=cnn_lstm_att",
    "word_vectors": "It is for an LSTM student, such as student=cnn_lstm_att",
    "glove": "It is for a method that reads GloVe, such as paper",
    "elmo": "It is for a view of ELMo, which +view@views.elmo=elmo adds",
    "trained_layers": "It is for a transformer student, such as student=bert",
}
_REFERENCE = re.compile(r"\$\{(?:oc\.select:)?(\w[\w.]*)")


def check_all_used(overrides: Sequence[str], jobs: Iterable[DictConfig]) -> None:
    """Each override has to matter to at least one of the jobs."""
    unused = dict.fromkeys(overrides, "")
    for job in jobs:
        config: Any = OmegaConf.to_container(job)
        idle, reached = dict(_idle(job)), _reached(config)
        reasons = {override: _why_unused(_path(override), idle, reached) for override in unused}
        if not (unused := {override: reason for override, reason in reasons.items() if reason}):
            return
    for override, reason in unused.items():
        raise TgodError(f"{override} would change nothing here. {reason}.")


def _why_unused(path: str, idle: Mapping[str, str], reached: set[str]) -> str:
    if (top := path.partition(".")[0]) in _SHARED and not any(_overlap(path, own) for own in reached):
        return _SHARED[top]
    return next((reason for key, reason in idle.items() if f"{path}.".startswith(f"{key}.")), "")


def _idle(job: DictConfig) -> Iterator[tuple[str, str]]:
    """The settings that other settings have switched off."""
    if not job.codes.enabled:
        yield from (
            (f"codes.{name!s}", "Condition codes are off: add codes.enabled=true")
            for name in job.codes
            if name != "enabled"
        )
    if not job.judge.model:
        for name in ("concurrency", "timeout", "retries", "request"):
            yield f"judge.{name}", "There is no judge: add judge.model=NAME"
    if job.teacher.get("rubrics") and job.student.get("name", "linear") == "linear":
        yield "confidence", "This teacher calibrates its own scores: see teacher.genres"
    if "design" not in job:
        return
    if job.design != "anchors":
        yield "shots", "It is for design=anchors. For random or picked labels, write labels=N"
    if job.design not in ("random", "picked"):
        yield "labels", "It is for design=random or design=picked. For essays per score, write shots=N"
    if "architecture" not in job.student:
        yield "draws_together", "It is for an LSTM student, such as student=cnn_lstm_att"
    if not job.key_view:
        reason = "A baseline reads no such input. Choose method=default or method=fast"
        yield from ((f"inputs.{name!s}", reason) for name in job.inputs if name != "anchors")
        yield "judge", reason


def _reached(config: Mapping[str, Any]) -> set[str]:
    """The keys that the pipeline's own settings refer to, directly or through others."""
    reached, waiting = set[str](), [value for key, value in config.items() if key not in (*_SHARED, "hydra")]
    while waiting:
        for path in set(_REFERENCE.findall(repr(waiting.pop()))) - reached:
            reached.add(path)
            waiting.append(config.get(path.partition(".")[0]))
    return reached


def _path(override: str) -> str:
    """Where it lands: `view@views.x=glove` sets views.x."""
    return override.partition("=")[0].lstrip("+~").rpartition("@")[2]


def _overlap(one: str, other: str) -> bool:
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")
