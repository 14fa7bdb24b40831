"""A linear transductive SVM (Joachims, 1999), one level against the rest. All levels are solved together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from teachers.base import Device, HeadTeacher, HumanLabels, PseudoLabels, joined, joining

FIRST_WEIGHT = 1e-5
MAX_SWAP_ROUNDS = 10
MAX_STEPS = 300
TOLERANCE = 1e-3  # on the outputs, whose margin is 1


@dataclass(frozen=True)
class TransductiveSvm(HeadTeacher):
    cost: float  # of a labelled essay's squared slack
    guess_cost: float  # of a guessed label's, in the end

    def __post_init__(self) -> None:
        if self.cost <= 0 or self.guess_cost <= 0:
            raise ValueError("cost and guess_cost must be positive")

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> _Prepared:
        points = torch.as_tensor(joined(views), dtype=torch.float32, device=device)
        points = torch.nn.functional.pad(points, (0, 1), value=1)
        gram = points.double().T @ points.double()
        return _Prepared(self, views, points, gram, torch.linalg.pinv(gram, hermitian=True, rtol=1e-12))

    def load_head(self, arrays: dict[str, np.ndarray]) -> _Head:
        return _Head(arrays)


@dataclass(frozen=True)
class _Head:
    arrays: dict[str, np.ndarray]

    def merits(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        points = (np.hstack(list(views.values())) - self.arrays["centre"]) / self.arrays["spread"]
        return self.arrays["levels"][(points @ self.arrays["weights"][:-1] + self.arrays["weights"][-1]).argmax(axis=1)]


@dataclass(frozen=True)
class _Prepared:
    settings: TransductiveSvm
    views: Mapping[str, np.ndarray]
    points: Tensor  # (N, D), with a constant column
    gram: Tensor  # (D, D)
    inverse: Tensor

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        device = self.points.device
        present, column, counts = np.unique(labels.levels, return_inverse=True, return_counts=True)
        rows = torch.as_tensor(labels.rows, device=device)
        others = torch.as_tensor(np.delete(np.arange(len(self.points)), labels.rows), device=device)
        signs = -self.points.new_ones(len(self.points), len(present))
        signs[rows, torch.as_tensor(column, device=device)] = 1

        outputs = self._solve(signs, rows, 0, torch.zeros_like(signs))
        # Each level is guessed as often as it occurs among the labels, and swaps keep that count.
        positives = torch.as_tensor(counts / counts.sum() * len(others), device=device).round()
        signs[others] = torch.where(_ranks(-outputs[others]) < positives, 1.0, -1.0)
        weight = 0.0
        while weight < self.settings.guess_cost:
            weight = min(max(2 * weight, FIRST_WEIGHT), self.settings.guess_cost)
            for _ in range(MAX_SWAP_ROUNDS):
                outputs = self._solve(signs, rows, weight, outputs)
                swapped = pairs_to_swap(signs[others], outputs[others])
                if not swapped.any():
                    break
                signs[others] *= 1 - 2 * swapped.float()

        distribution = np.zeros((len(signs), labels.n_levels))
        distribution[:, present] = outputs.softmax(dim=1).cpu().numpy()
        # The solver keeps only the outputs, which are linear in the points.
        weights = (self.inverse @ (self.points.double().T @ outputs.double())).cpu().numpy()
        centre, spread = joining(self.views)
        head = _Head({"centre": centre, "spread": spread, "weights": weights, "levels": present})
        return replace(PseudoLabels.of(head.merits(self.views), labels, distribution), head=head)

    def _solve(self, signs: Tensor, rows: Tensor, guess_cost: float, start: Tensor) -> Tensor:
        costs = torch.full_like(signs[:, :1], guess_cost).index_fill(0, rows, self.settings.cost)
        labelled = self.points[rows].double()
        curvature = guess_cost * self.gram + (self.settings.cost - guess_cost) * labelled.T @ labelled
        return svm_outputs(self.points, signs, costs, curvature, start)


def svm_outputs(points: Tensor, signs: Tensor, costs: Tensor, curvature: Tensor, start: Tensor) -> Tensor:
    """X w, (N, K), where each column of w minimises |w|^2 / 2 + sum of cost * max(0, 1 - sign * x . w)^2.

    `curvature` is X' diag(costs) X. Each step is a ridge regression on targets that leave essays beyond the margin
    where they are. All columns share its matrix, so a step is three products.
    """
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(curvature + torch.eye(len(curvature)).to(curvature) / 2))
    inverse = inverse.to(points)
    outputs = ahead = start
    for step in range(MAX_STEPS):
        targets = signs * (signs * ahead).clamp(min=1)
        previous, outputs = outputs, points @ (inverse @ (points.T @ (costs * targets)))
        if (outputs - ahead).abs().max() < TOLERANCE:
            break
        ahead = outputs + step / (step + 3) * (outputs - previous)
    return outputs


def pairs_to_swap(signs: Tensor, outputs: Tensor) -> Tensor:
    """In each column, the worst positives and negatives, paired off while their slacks sum above 2."""
    slacks = 1 - signs * outputs
    sides = [slacks.masked_fill((signs != side) | (slacks <= 0), -torch.inf) for side in (1, -1)]
    worst_first = [side.sort(dim=0, descending=True) for side in sides]
    paired = worst_first[0].values + worst_first[1].values > 2
    positives, negatives = (torch.zeros_like(paired).scatter(0, side.indices, paired) for side in worst_first)
    return positives | negatives


def _ranks(values: Tensor) -> Tensor:
    return values.argsort(dim=0, stable=True).argsort(dim=0)
