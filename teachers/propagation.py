"""The TGOD teacher: label propagation over one graph per view."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from teachers.base import Device, HumanLabels, PseudoLabels, Teacher
from teachers.graph import normalised_graph
from teachers.neighbours import Search, exact_search, faiss_installed, nearest_others

TOLERANCE = 1e-12
# Below this mass a row is the solver's noise rather than a label's trace.
LEAST_MASS = 1e-9
# Up to this many essays, inverting once costs less than a few draws of iterating.
INVERTED_UP_TO = 1024


@dataclass(frozen=True)
class LabelPropagation(Teacher):
    k: int
    alpha: float
    bandwidth: float
    decode: Literal["argmax", "mean"]
    search: Search
    exact_up_to: int

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise ValueError("alpha must lie strictly between 0 and 1")
        if self.k < 1 or self.bandwidth <= 0:
            raise ValueError("k and bandwidth must be positive")
        if self.search == "faiss" and not faiss_installed():
            raise ValueError("search=faiss needs FAISS: install the faiss-cpu or the faiss-gpu extra")

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> Graphs:
        clouds = [torch.as_tensor(view, dtype=torch.float32, device=device) for view in views.values()]
        k = min(self.k, len(clouds[0]) - 1)
        graphs = [
            normalised_graph(*nearest_others(points, k, self.search, self.exact_up_to), self.bandwidth)
            for points in clouds
        ]
        return Graphs(self, graphs, clouds[0])


@dataclass(frozen=True)
class Graphs:
    settings: LabelPropagation
    graphs: list[Tensor]
    points: Tensor  # the first view, which places the essays that no label reaches

    @cached_property
    def _inverses(self) -> list[Tensor]:
        identity = torch.eye(len(self.points), dtype=torch.float64, device=self.points.device)
        return [torch.linalg.inv(identity - self.settings.alpha * graph.to_dense()) for graph in self.graphs]

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        device, n_levels = self.points.device, labels.n_levels
        rows, known = torch.as_tensor(labels.rows, device=device), torch.as_tensor(labels.levels, device=device)
        present, column = known.unique(return_inverse=True)
        seeds = torch.zeros(len(self.points), len(present), dtype=torch.float64, device=device)
        seeds[rows, column] = 1

        if len(seeds) <= INVERTED_UP_TO:
            masses = [(inverse[rows].T @ seeds[rows]).clamp(min=0) for inverse in self._inverses]
        else:
            masses = [propagate(graph, seeds, self.settings.alpha) for graph in self.graphs]
        votes = sum(map(_row_shares, masses))
        distribution = seeds.new_zeros(len(seeds), n_levels)
        distribution[:, present] = _row_shares(torch.as_tensor(votes))
        if self.settings.decode == "mean":
            pseudo = (distribution @ torch.arange(n_levels).to(distribution)).round().long()
        else:
            pseudo = distribution.argmax(dim=1)
        pseudo[rows] = known

        # An empty row decodes to level 0, which would be the lowest score.
        reached = distribution.sum(dim=1) > 0
        _, nearest = exact_search(self.points[~reached], self.points[reached], 1)
        pseudo[~reached] = pseudo[reached][nearest[:, 0]]
        return PseudoLabels.of(pseudo.cpu().numpy(), labels, distribution.cpu().numpy())


def propagate(graph: Tensor, seeds: Tensor, alpha: float) -> Tensor:
    """F = (I - alpha S)^(-1) Y for a normalised graph S (N, N) and seeds Y (N, K).

    Chebyshev iteration: S's eigenvalues lie in [-1, 1], so the number of steps is known beforehand
    and the loop never waits for the device.
    """
    rate = alpha / (1 + math.sqrt(1 - alpha**2))
    steps = math.ceil(math.log(TOLERANCE * (1 - alpha) / 2) / math.log(rate))
    previous, current = torch.zeros_like(seeds), seeds
    weight = 2.0
    for _ in range(steps):
        weight = 1 / (1 - alpha**2 * weight / 4)
        previous, current = current, previous.lerp(torch.addmm(seeds, graph, current, alpha=alpha), weight)
    return current.clamp(min=0)


def _row_shares(mass: Tensor) -> Tensor:
    total = mass.sum(dim=1, keepdim=True)
    return torch.where(total > LEAST_MASS, mass / total, 0)
