"""ProtoNet and TPN: teachers that learn a distance from one-shot episodes on another prompt's scores."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from teachers.base import Device, History, HistoryTeacher, HumanLabels, PreparedTeacher, PseudoLabels, joined
from teachers.propagation import LabelPropagation


@dataclass(frozen=True)
class Episodic(HistoryTeacher):
    hidden_size: int
    episodes: int
    queries: int  # in each episode
    learning_rate: float
    seed: int

    def __post_init__(self) -> None:
        if min(self.hidden_size, self.episodes, self.queries, self.learning_rate) <= 0:
            raise ValueError("hidden_size, episodes, queries and learning_rate must be positive")

    @abstractmethod
    def new_embedding(self, inputs: int) -> nn.Module: ...

    @abstractmethod
    def query_logits(self, points: Tensor, n_support: int) -> Tensor:
        """(queries, n_support). The first points are the support: one essay for each level."""

    @abstractmethod
    def teacher_on(self, points: Tensor) -> PreparedTeacher: ...

    def prepare_with(self, views: Mapping[str, np.ndarray], history: History, device: Device) -> PreparedTeacher:
        # Each prompt is centred and scaled on its own, which takes out much of what the topics do not share.
        cohort, past = (torch.as_tensor(joined(part), dtype=torch.float32) for part in (views, history.views))
        ranks = np.unique(history.levels, return_inverse=True)[1]
        by_level = [np.flatnonzero(ranks == rank) for rank in range(ranks.max() + 1)]
        random = np.random.default_rng(self.seed)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self.seed)
            embedding = self.new_embedding(past.shape[1])
        # Episodes are far too small for a GPU to help.
        optimiser = torch.optim.Adam(embedding.parameters(), self.learning_rate)
        for _ in range(self.episodes):
            support = [random.choice(rows) for rows in by_level]
            queries = random.permutation(np.delete(np.arange(len(ranks)), support))[: self.queries]
            logits = self.query_logits(embedding(past[np.append(support, queries).tolist()]), len(support))
            optimiser.zero_grad()
            functional.cross_entropy(logits, torch.as_tensor(ranks[queries])).backward()
            optimiser.step()
        return self.teacher_on(embedding(cohort).detach().to(device))


@dataclass(frozen=True)
class ProtoNet(Episodic):
    """Snell et al. (2017): a softmax over negative squared distances to each level's mean."""

    def new_embedding(self, inputs: int) -> nn.Module:
        return _perceptron(inputs, self.hidden_size, self.hidden_size)

    def query_logits(self, points: Tensor, n_support: int) -> Tensor:
        return -_squared_distances(points[n_support:], points[:n_support])

    def teacher_on(self, points: Tensor) -> _Prototypes:
        return _Prototypes(points.cpu())


@dataclass(frozen=True)
class _Prototypes:
    points: Tensor

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        present = np.unique(labels.levels)
        means = torch.stack([self.points[labels.rows[labels.levels == level]].mean(dim=0) for level in present])
        distribution = np.zeros((len(self.points), labels.n_levels))
        distribution[:, present] = (-_squared_distances(self.points, means)).softmax(dim=1).numpy()
        return PseudoLabels.of(distribution.argmax(axis=1), labels, distribution)


@dataclass(frozen=True)
class TransductivePropagation(Episodic):
    """TPN (Liu et al., 2019): label propagation among points that each have a learnt sigma."""

    propagation: LabelPropagation

    def new_embedding(self, inputs: int) -> nn.Module:
        return nn.Sequential(_perceptron(inputs, self.hidden_size, self.hidden_size), _OverSigma(self.hidden_size))

    def query_logits(self, points: Tensor, n_support: int) -> Tensor:
        """`LabelPropagation`'s graph and F, but dense, so that gradients pass through them."""
        settings, identity = self.propagation, torch.eye(len(points))
        distances = _squared_distances(points, points)
        nearest = distances.masked_fill(identity > 0, torch.inf).topk(min(settings.k, len(points) - 1), largest=False)
        edges = torch.zeros_like(distances).scatter(1, nearest.indices, 1)
        variance = settings.bandwidth**2 * nearest.values[:, -1].mean() + 1e-12
        weights = torch.exp(-distances / (2 * variance)) * edges.maximum(edges.T)
        scaling = (weights.sum(dim=1) + 1e-12).rsqrt()
        graph = scaling[:, None] * weights * scaling
        mass = torch.linalg.solve(identity - settings.alpha * graph, identity[:, :n_support])
        return mass[n_support:].clamp(min=1e-12).log()

    def teacher_on(self, points: Tensor) -> PreparedTeacher:
        return self.propagation.prepare({"learnt": points.cpu().numpy()}, points.device)


class _OverSigma(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.sigma = nn.Sequential(_perceptron(size, 8, 1), nn.Softplus())

    def forward(self, points: Tensor) -> Tensor:
        return points / (self.sigma(points) + 1e-3)


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _squared_distances(first: Tensor, second: Tensor) -> Tensor:
    return (first.square().sum(dim=1, keepdim=True) + second.square().sum(dim=1) - 2 * first @ second.T).clamp(min=0)
