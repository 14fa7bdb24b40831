"""A trained student, ready to score essays that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from students.heads import HeadSettings
from students.network import Network
from tgod.data.essays import Essays
from tgod.progress import progress
from tgod.runtime import Runtime
from tgod.scale import Scale
from tgod.training.student import Inputs, Reader, Student

ESSAYS_PER_PASS = 1024


@dataclass(frozen=True)
class Provenance:
    method: str
    sources: dict[str, str]
    essays: int
    human_scores: int
    seed: int


@dataclass(frozen=True)
class Model:
    scale: Scale
    student: Student
    head: HeadSettings
    reader: Reader
    network: Network
    runtime: Runtime
    provenance: Provenance

    def score(self, texts: Sequence[str]) -> np.ndarray:
        """Scores for texts that are all scorable."""
        scores = np.empty(len(texts))
        with progress("Scoring", "essays", total=len(texts)) as bar:
            for start in range(0, len(texts), ESSAYS_PER_PASS):
                essays = Essays(texts[start : start + ESSAYS_PER_PASS])
                inputs = self.reader.read(essays, self.runtime, repeatedly=False)
                scores[start : start + len(essays)] = self.score_inputs(inputs, len(essays))
                bar.update(len(essays))
        return scores

    @torch.no_grad()
    def score_inputs(self, inputs: Inputs, count: int) -> np.ndarray:
        levels = self.network.head.decode(inputs.outputs(self.network.eval(), range(count)))
        return np.array([self.scale.score(level) for level in levels.tolist()])
