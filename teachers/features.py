"""All the views as one matrix: standardised signals, in which higher is better, and then content."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

SIGNALS_VIEW, KEY_VIEW, KEY_WORDS_VIEW, OUTSIDE_VIEW = "signals", "key", "words_of_key", "outside"
LENGTH_SIGNAL = "words"
NEIGHBOURS, ESSAYS_PER_NEIGHBOUR = 20, 5
GRAPH_ESSAYS, GRAPH_RIDGE = 3000, 0.003


@dataclass(frozen=True)
class Features:
    values: np.ndarray  # (N, D), centred. The content has a total variance of 1
    signals: list[str]  # the first columns
    scales: np.ndarray  # (D,) what each of the views' columns was multiplied by
    columns: dict[str, np.ndarray]  # where each view's columns went

    @classmethod
    def of(
        cls,
        views: Mapping[str, np.ndarray],
        signals: list[str],
        leading_signals: Mapping[str, list[str]],
        content_weights: Mapping[str, float],
    ) -> Features:
        named = {name: signals if name == SIGNALS_VIEW else leading_signals.get(name, []) for name in views}
        if OUTSIDE_VIEW in views:
            named[OUTSIDE_VIEW] = [f"{OUTSIDE_VIEW} {column}" for column in range(views[OUTSIDE_VIEW].shape[1])]
        weights = {
            name: max(1e-9, content_weights.get(name, 1)) for name in views if views[name].shape[1] > len(named[name])
        }
        names = [signal for own in named.values() for signal in own]
        values = np.empty((len(views[SIGNALS_VIEW]), sum(view.shape[1] for view in views.values())))
        scales, columns, signal, content = np.empty(values.shape[1]), {}, 0, len(names)
        for name, view in views.items():
            count, rest, variances = len(named[name]), view.shape[1] - len(named[name]), view.var(axis=0, dtype=float)
            columns[name] = own = np.r_[signal : signal + count, content : content + rest]
            variances[count:] = variances[count:].sum() * sum(weights.values()) / weights.get(name, 1)
            scales[own] = 1 / np.sqrt(np.where(variances > 1e-12, variances, np.inf))
            values[:, own], signal, content = view, signal + count, content + rest
        values -= values.mean(axis=0)
        values *= scales
        return cls(values, names, scales, columns)

    def standardised(self, weights: np.ndarray) -> np.ndarray:
        """Scaled so that the rankings which they give have a variance of 1."""
        spread = (self.values @ weights).std(axis=0)
        return weights / np.where(spread > 1e-9, spread, np.inf)

    def by_view(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """The same weights, for the views as they came."""
        return {name: (weights * self.scales)[own] for name, own in self.columns.items()}

    def from_neighbours(self, weights: np.ndarray) -> np.ndarray:
        """Weights that predict the mean ranking of an essay's neighbours in the kNN graph of all the views.

        A new essay is not in the graph, and through these weights it is treated just as the cohort's are.
        """
        balance = np.where(np.arange(len(weights)) < len(self.signals), len(self.signals) ** -0.5, 1)
        sample = self.values[:: -(-len(self.values) // GRAPH_ESSAYS)]
        points, count = sample * balance, max(1, min(NEIGHBOURS, len(sample) // ESSAYS_PER_NEIGHBOUR))
        distances = np.square(points).sum(axis=1) - 2 * points @ points.T
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        ridge = points.T @ points + GRAPH_RIDGE * len(points) * np.eye(len(weights))
        fitted = np.linalg.solve(ridge, points.T @ (sample @ weights)[nearest].mean(axis=1))
        return self.standardised(fitted * balance[:, None])
