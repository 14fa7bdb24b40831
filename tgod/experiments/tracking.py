"""Weights & Biases, and the only module that sees it. It is sent settings and numbers, never essays."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tgod.errors import TgodError, first_line

MAX_JOB_TYPE, MAX_GROUP = 64, 128


class Tracker:
    def __init__(self, run: Any | None) -> None:
        self._run = run
        # An offline run cannot be resumed, so it gets every draw again, under the same id.
        self._last_draw = run.summary.get("draw", -1) if run is not None and run.resumed else -1

    @property
    def is_offline(self) -> bool:
        """Also where an online run could not log in."""
        return self._run is not None and self._run.offline

    def draw(self, number: int, metrics: Mapping[str, float | None], curve: list[dict[str, float]]) -> None:
        if self._run is None or number <= self._last_draw:
            return
        prefix = f"draw_{number}/"
        self._run.define_metric(f"{prefix}*", step_metric=f"{prefix}epoch")
        for entry in curve:
            self._run.log({prefix + name: value for name, value in entry.items()})
        for name in metrics:
            self._run.define_metric(name, step_metric="draw")
        self._run.log({"draw": number, **metrics})

    def summary(self, metrics: Mapping[str, float | None]) -> None:
        if self._run is not None:
            self._run.summary.update(dict(metrics))

    def table(self, name: str, header: list[str], rows: list[list[Any]]) -> None:
        if self._run is not None:
            import wandb

            self._run.log({name: wandb.Table(columns=list(header), data=rows)})

    def image(self, path: Path) -> None:
        if self._run is not None:
            import wandb

            self._run.log({path.stem: wandb.Image(str(path))})


@dataclass(frozen=True)
class Tracking:
    mode: Literal["disabled", "offline", "online"]
    project: str
    entity: str | None

    @property
    def destination(self) -> str | None:
        return None if self.mode == "disabled" else f"{self.mode}:{self.entity or ''}/{self.project}"

    @contextmanager
    def run(
        self, name: str, group: str, kind: str, config: dict[str, Any], folder: Path, run_id: str | None = None
    ) -> Iterator[Tracker]:
        """A `run_id` that has been used goes on with that run."""
        if self.mode == "disabled":
            yield Tracker(None)
            return
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        try:
            import wandb
        except ImportError as error:
            raise TgodError(f"wandb.mode={self.mode} needs the wandb package: pip install wandb.") from error
        # The console can quote a table's cells in an error, and a git diff can hold anything.
        private = wandb.Settings(console="off", disable_git=True, save_code=False, quiet=True)
        try:
            run = wandb.init(
                mode=self.mode,
                project=self.project,
                entity=self.entity,
                name=name,
                group=group[:MAX_GROUP],
                id=run_id,
                resume="allow" if run_id and self.mode == "online" else None,
                job_type=kind[:MAX_JOB_TYPE],
                config=config,
                dir=folder.resolve(),  # W&B's service may have started in another folder
                settings=private,
                reinit="create_new",
            )
        except wandb.Error as error:
            raise TgodError(f"Cannot start W&B ({first_line(error)}). Log in, or set wandb.mode=offline.") from error
        failed = True
        try:
            yield Tracker(run)
            failed = False
        finally:
            # Otherwise the sweep's next job would go on in this run.
            run.finish(exit_code=int(failed))
