"""Keystroke features as a view, so that the few-label pipeline can score logs. Its essays are the writers' ids."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tgod.errors import TgodError
from tgod.files import file_digest
from tgod.keystrokes.members import fit_scaling, scaled
from tgod.keystrokes.writers import Writers, read_writers
from tgod.runtime import Runtime
from tgod.text.essays import Essays
from tgod.views.base import View


@dataclass(frozen=True)
class KeystrokeView(View):
    table: str | None  # logs, or their features
    features: list[str] | None  # these, as roots like the writing signals; None is all of them, standardised

    def source_used(self) -> str:
        if not self.table or not Path(self.table).is_file():
            raise TgodError(
                "This method reads keystrokes. Use `tgod keystrokes score`, or data=keystrokes in `tgod run`."
            )
        return f"{Path(self.table).name} (SHA-256 {file_digest(Path(self.table))[:12]})"

    def embed(self, essays: Essays, runtime: Runtime) -> np.ndarray:
        writers = writers_in(Path(str(self.table)))
        row_of = {writer: row for row, writer in enumerate(writers.ids)}
        if unknown := [writer for writer in essays.texts if writer.strip() not in row_of]:
            raise TgodError(
                f"{self.table} has no writer {unknown[0][:30]!r}. This view needs the ids as the text column."
            )
        matrix = writers.only([row_of[writer.strip()] for writer in essays.texts]).matrix(
            self.features or list(writers.features)
        )
        scaling = fit_scaling(matrix)
        standard = scaled(scaling, matrix)
        return (
            standard * np.nan_to_num(scaling["sd"], posinf=0) + scaling["mean"] if self.features else standard
        ).astype(np.float32)


def writers_in(path: Path) -> Writers:
    """Several views of one file share its replay."""
    return _writers(path, file_digest(path))


@functools.lru_cache(1)
def _writers(path: Path, _digest: str) -> Writers:
    return read_writers(path)
