"""A project's results as the arrays that Python callers get."""

from collections.abc import Sequence

import numpy as np

from tgod.review.project import Project
from tgod.review.queue import Request
from tgod.scale import Scale


def columns_of(project: Project, trait: str, names: Sequence[str]) -> dict[str, np.ndarray]:
    rows = [result._asdict() | result.traits[trait]._asdict() for result in project.results().values()]
    words = ("code", "review", "source", "human_role")
    columns = {name: np.array([row[name] for row in rows], object if name in words else float) for name in names}
    scale = project.groups[""].task.scales[trait]
    return {name: own if name in (*words, "confidence") else as_written(own, scale) for name, own in columns.items()}


def as_written(scores: np.ndarray, scale: Scale | None) -> np.ndarray:
    if not (scale and scale.has_words):
        return scores
    return np.array([None if np.isnan(own) else scale.name(own) for own in scores], object)


def positions_of(project: Project, requests: Sequence[Request]) -> np.ndarray:
    wanted = {request.response.key for request in requests}
    return np.flatnonzero([key in wanted for key in project.responses])
