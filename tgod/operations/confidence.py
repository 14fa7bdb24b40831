"""How likely a human is to give each score, from the default method's calibration."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from teachers.base import PseudoLabels
from teachers.ranking import SIGNALS_VIEW
from tgod.training.linear_student import LinearPredictor
from tgod.views.base import State

COVERAGE = 0.9
# The chances are raised to a power that falls with each standard deviation of novelty, and of the gap between an
# essay's merit and its length. These and the next were set on the development prompts.
SHARPNESS, BY_NOVELTY, BY_GAP = 0.1, 0.15, 0.1
# Raters favour some scores, such as the even sums of two ratings. It takes this many blind scores to half believe it.
HABIT_PRIOR = 8


@dataclass(frozen=True)
class Assessor:
    predictor: LinearPredictor  # the model's own, or else the default method's as a second opinion
    state: State

    @classmethod
    def fit(
        cls, predictor: LinearPredictor, pseudo: PseudoLabels, views: Mapping[str, np.ndarray], blind: np.ndarray
    ) -> "Assessor":
        """`blind` are the rows whose human scores were not chosen by score."""
        assert pseudo.chances is not None
        merits, chances = pseudo.chances
        given = np.bincount(pseudo.levels[blind], minlength=chances.shape[1])
        signals = views[SIGNALS_VIEW].astype(float)
        spread = np.where(signals.std(axis=0) > 1e-9, signals.std(axis=0), 1)
        standard = (signals - signals.mean(axis=0)) / spread
        # A small cohort's correlations are partly chance, and would make any new essay look novel.
        covariance = standard.T @ standard / len(signals) + (0.01 + signals.shape[1] / len(signals)) * np.eye(
            len(spread)
        )
        state = {
            "merits": merits + predictor.cuts[0] - pseudo.cuts[0],
            "chances": chances * (given + HABIT_PRIOR) / (pseudo.distribution[blind].sum(axis=0) + HABIT_PRIOR),
            "whitening": np.linalg.cholesky(np.linalg.inv(covariance)) / spread[:, None],
            "signal_sds": spread,
            **{f"mean/{name}": views[name].mean(axis=0, dtype=float) for name in predictor.views},
        }
        oddness = cls(predictor, state)._oddness(views)
        return cls(predictor, state | {"odd_mean": oddness.mean(axis=0), "odd_sd": oddness.std(axis=0).clip(min=0.1)})

    @property
    def mean_views(self) -> dict[str, np.ndarray]:
        """The cohort's average essay."""
        return {name: self.state[f"mean/{name}"][None] for name in self.predictor.views}

    def chances(self, views: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each essay's distribution over levels (N, K), and its novelty in standard deviations (N,)."""
        merit = self.predictor.merits(views)
        chances = np.column_stack([np.interp(merit, self.state["merits"], level) for level in self.state["chances"].T])
        novelty, gap = ((self._oddness(views) - self.state["odd_mean"]) / self.state["odd_sd"]).T
        chances = (chances + 1e-9) ** np.exp(SHARPNESS - BY_NOVELTY * novelty.clip(min=-2) - BY_GAP * gap)[:, None]
        return chances / chances.sum(axis=1, keepdims=True), novelty

    def _oddness(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        """(N, 2): the log of the signals' squared Mahalanobis distance, and the gap between merit and length."""
        signals = views[SIGNALS_VIEW] - self.state[f"mean/{SIGNALS_VIEW}"]
        # Not a matrix product, which rounds differently with the number of rows.
        distance = np.square((signals[:, :, None] * self.state["whitening"]).sum(axis=1)).sum(axis=1)
        column = self.predictor.length_column
        merit = self.predictor.merits(views) - self.predictor.merits(self.mean_views)
        return np.column_stack(
            [np.log(distance + 1), np.abs(merit - signals[:, column] / self.state["signal_sds"][column])]
        )


def intervals(chances: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels around each given one that hold `COVERAGE`, grown towards the likelier side."""
    padded, rows = np.pad(chances, ((0, 0), (1, 1)), constant_values=-1), np.arange(len(levels))
    low, high, mass = levels.copy(), levels.copy(), chances[rows, levels]
    for _ in range(chances.shape[1] - 1):
        below, above, short = padded[rows, low], padded[rows, high + 2], mass < COVERAGE
        if not short.any():
            break
        low, high = low - (short & (below > above)), high + (short & (below <= above))
        mass = mass + short * np.maximum(below, above)
    return low, high
