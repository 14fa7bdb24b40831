"""How likely a human is to give each score, from any student's outputs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from teachers.base import HumanLabels, PseudoLabels
from teachers.calibration import ScorePrior, calibrate
from teachers.features import SIGNALS_VIEW
from tgod.text.essays import Essays
from tgod.training.linear_student import LinearPredictor
from tgod.training.student import Learnt, Outputs
from tgod.views.base import State

COVERAGE = 0.9
# The probabilities are raised to a power that falls with each standard deviation of novelty, and of the gap between an
# essay's score and what its length suggests. These and the next were set on the development prompts.
SHARPNESS, BY_NOVELTY, BY_GAP = 0.1, 0.15, 0.1
# Raters favour some scores, such as the even sums of two ratings. It takes this many blind scores to half believe it.
HABIT_PRIOR = 8


@dataclass(frozen=True)
class ScoreTable:
    """The probability of each level, at each of a range of merits."""

    merits: np.ndarray  # (G,)
    probabilities: np.ndarray  # (G, K)
    cohort: np.ndarray  # (N, K) for the cohort's own essays
    merit_sd: float = 1

    @classmethod
    def calibrated(cls, merits: np.ndarray, labels: HumanLabels, prior: ScorePrior) -> ScoreTable:
        mean, sd = merits.mean(), max(float(merits.std()), 1e-6)
        standard = (merits - mean) / sd
        cohort, _, (grid, probabilities) = calibrate(standard, labels, prior).decide(standard, labels)
        return cls(mean + sd * grid, probabilities, cohort, sd)


class Uncertainty(NamedTuple):
    probabilities: np.ndarray  # (N, K) of a human's level
    novelty: np.ndarray  # (N,) in standard deviations
    gain: np.ndarray  # (N,) from review


@dataclass(frozen=True)
class ConfidenceModel:
    state: State

    @classmethod
    def fit(
        cls, outputs: Outputs, essays: Essays, table: ScoreTable, labels: HumanLabels, length_column: int | None
    ) -> ConfidenceModel:
        """Novelty is judged by the student's writing signals if it has a `length_column`, and else by length alone."""
        state = {"length_column": np.array([] if length_column is None else [length_column], int)}
        signals = cls(state)._signals(outputs, essays).astype(float)
        spread = np.where(signals.std(axis=0) > 1e-9, signals.std(axis=0), 1)
        standard = (signals - signals.mean(axis=0)) / spread
        # A small cohort's correlations are partly chance, and would make any new essay look novel.
        covariance = standard.T @ standard / len(signals) + (0.01 + len(spread) / len(signals)) * np.eye(len(spread))
        given = np.bincount(labels.levels[~labels.anchors], minlength=labels.n_levels)
        expected = table.cohort[labels.rows[~labels.anchors]].sum(axis=0)
        state |= {
            "merits": table.merits,
            "probabilities": table.probabilities * (given + HABIT_PRIOR) / (expected + HABIT_PRIOR),
            "merit_mean_and_sd": np.array([outputs.merits.mean(), table.merit_sd]),
            "whitening": np.linalg.cholesky(np.linalg.inv(covariance)) / spread[:, None],
            "signal_means": signals.mean(axis=0),
            "signal_sds": spread,
            **{f"mean/{name}": view.mean(axis=0, dtype=float) for name, view in outputs.views.items()},
        }
        oddness = cls(state)._oddness(outputs, essays)
        model = cls(state | {"odd_mean": oddness.mean(axis=0), "odd_sd": oddness.std(axis=0).clip(min=0.1)})
        return model.for_cohort(model.probabilities_at(outputs.merits, *model._standard(oddness)), outputs.levels)

    def for_cohort(self, probabilities: np.ndarray, levels: np.ndarray) -> ConfidenceModel:
        """With the mean level, and the squared differences from a human that are expected, and that chance gives."""
        human = np.arange(probabilities.shape[1])
        squares = np.square(human - levels[:, None])
        expected, by_chance = (probabilities * squares).sum(axis=1).mean(), squares.mean(axis=0) @ probabilities.mean(0)
        return ConfidenceModel(self.state | {"cohort": np.array([probabilities.mean(0) @ human, expected, by_chance])})

    @property
    def mean_views(self) -> dict[str, np.ndarray]:
        """The cohort's average essay."""
        return {key.removeprefix("mean/"): mean[None] for key, mean in self.state.items() if key.startswith("mean/")}

    def assess(self, outputs: Outputs, essays: Essays, levels: np.ndarray) -> Uncertainty:
        novelty, gap = self._standard(self._oddness(outputs, essays))
        probabilities = self.probabilities_at(outputs.merits, novelty, gap)
        return Uncertainty(probabilities, novelty, self.gain(probabilities, levels))

    def gain(self, probabilities: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """To first order in QWK: a human's score removes one squared difference, and changes what chance gives."""
        (mean, expected, by_chance), human, given = (
            self.state["cohort"],
            np.arange(probabilities.shape[1]),
            levels[:, None],
        )
        each = np.square(human - given) + expected / by_chance * (np.square(human - mean) - np.square(given - mean))
        return ((probabilities * each).sum(axis=1) / by_chance).round(6)

    def probabilities_at(self, merits: np.ndarray, novelty: np.ndarray, gap: np.ndarray) -> np.ndarray:
        table = np.column_stack([np.interp(merits, self.state["merits"], k) for k in self.state["probabilities"].T])
        table = (table + 1e-9) ** np.exp(SHARPNESS - BY_NOVELTY * novelty.clip(min=-2) - BY_GAP * gap)[:, None]
        return table / table.sum(axis=1, keepdims=True)

    def _standard(self, oddness: np.ndarray) -> np.ndarray:
        return ((oddness - self.state["odd_mean"]) / self.state["odd_sd"]).T

    def _signals(self, outputs: Outputs, essays: Essays) -> np.ndarray:
        return outputs.views[SIGNALS_VIEW] if len(self.state["length_column"]) else np.sqrt(essays.word_counts)[:, None]

    def _oddness(self, outputs: Outputs, essays: Essays) -> np.ndarray:
        """(N, 2): the log of the signals' squared Mahalanobis distance, and the gap between score and length."""
        signals = self._signals(outputs, essays) - self.state["signal_means"]
        # Not a matrix product, which rounds differently with the number of rows.
        distance = np.square((signals[:, :, None] * self.state["whitening"]).sum(axis=1)).sum(axis=1)
        column, (mean, sd) = self.state["length_column"].sum(), self.state["merit_mean_and_sd"]
        gap = (outputs.merits - mean) / sd - signals[:, column] / self.state["signal_sds"][column]
        return np.column_stack([np.log(distance + 1), np.abs(gap)])


def calibrated(
    essays: Essays, pseudo: PseudoLabels, human: HumanLabels, learnt: Learnt | None, prior: ScorePrior
) -> tuple[Outputs, ConfidenceModel]:
    """The student's outputs for a cohort, or else the teacher's, and the model of how sure they are."""
    levels, merits = (learnt.levels, learnt.merits) if learnt else (pseudo.levels, pseudo.merit)
    size = len(essays)  # a history's essays come after these
    outputs = Outputs(levels[:size], np.asarray(levels if merits is None else merits, float)[:size])
    linear = learnt.predictor if learnt and isinstance(learnt.predictor, LinearPredictor) else None
    if learnt:
        outputs = replace(outputs, views={name: view[:size] for name, view in learnt.views.items()})
    # The linear student repeats its teacher's merits, so a teacher's own calibration holds for it.
    if pseudo.probabilities and (linear or not learnt):
        shift = linear.cuts[0] - pseudo.cuts[0] if linear else 0
        table = ScoreTable(pseudo.probabilities[0] + shift, pseudo.probabilities[1], pseudo.distribution)
    else:
        table = ScoreTable.calibrated(outputs.merits, human, prior)
    return outputs, ConfidenceModel.fit(outputs, essays, table, human, linear.length_column if linear else None)


def intervals(probabilities: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels around each given one that hold `COVERAGE`, grown towards the likelier side."""
    padded, rows = np.pad(probabilities, ((0, 0), (1, 1)), constant_values=-1), np.arange(len(levels))
    low, high, mass = levels.copy(), levels.copy(), probabilities[rows, levels]
    for _ in range(probabilities.shape[1] - 1):
        below, above, short = padded[rows, low], padded[rows, high + 2], mass < COVERAGE
        if not short.any():
            break
        low, high = low - (short & (below > above)), high + (short & (below <= above))
        mass = mass + short * np.maximum(below, above)
    return low, high
