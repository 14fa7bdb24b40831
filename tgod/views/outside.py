"""Scores from elsewhere as a view. What the other views can predict of them fills their blanks, and steadies them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from teachers.features import SIGNALS_VIEW
from tgod.text.essays import Essays, text_hashes
from tgod.text.ngrams import positions_in
from tgod.views.base import State

LEAST_SCORES, OUTLIER_SDS, RIDGES = 3, 3, np.geomspace(0.1, 1e4, 11)
FITTED_ESSAYS = 5000


@dataclass(frozen=True)
class OutsideScores:
    state: State  # no text: the cohort's responses are known by a hash

    @classmethod
    def of(cls, essays: Essays, views: Mapping[str, np.ndarray]) -> OutsideScores:
        """Fitted once for the teacher and the student."""
        fitted = essays.once(_fitted_to)
        if (names := tuple(views)) not in fitted:
            fitted[names] = cls._fit(essays, views)
        return fitted[names]

    @classmethod
    def _fit(cls, essays: Essays, views: Mapping[str, np.ndarray]) -> OutsideScores:
        from sklearn.linear_model import RidgeCV

        table, count = np.hstack(list(views.values()), dtype=float), essays.outside.shape[1]
        variances = [
            own.var(axis=0) * own.shape[1] if name == SIGNALS_VIEW else np.full(own.shape[1], own.var(axis=0).sum())
            for name, own in views.items()
        ]
        scales = 1 / np.sqrt(np.where((joined := np.concatenate(variances)) > 1e-12, joined, np.inf))
        mean, sd, weights = np.zeros(count), np.full(count, np.inf), np.zeros((count, table.shape[1] + 1))
        for column, scores in enumerate(essays.outside.T):
            rows = np.flatnonzero(~np.isnan(scores))[:FITTED_ESSAYS]
            if len(rows) >= LEAST_SCORES and np.ptp(scores[rows]):
                # A stray code such as -999 would otherwise set the spread.
                usual = scores[rows].clip(*np.quantile(scores[rows], [0.02, 0.98]))
                mean[column], sd[column] = usual.mean(), usual.std() or scores[rows].std()
                standard = ((scores[rows] - mean[column]) / sd[column]).clip(-OUTLIER_SDS, OUTLIER_SDS)
                ridge = RidgeCV(RIDGES).fit(table[rows] * scales, standard)
                weights[column] = np.append(ridge.coef_ * scales, ridge.intercept_)
        hashes, first = np.unique(text_hashes(essays.texts), return_index=True)
        return cls({"mean": mean, "sd": sd, "weights": weights, "hashes": hashes, "known": essays.outside[first]})

    def transform(self, essays: Essays, views: Mapping[str, np.ndarray]) -> np.ndarray:
        """(N, 2 S): each score as the text predicts it, and then each as it was given, or else as predicted.

        A text of the cohort keeps the score that it had there, so that a saved model needs no judge to repeat it.
        """
        state, table = self.state, np.hstack(list(views.values()), dtype=float)
        predicted = np.column_stack([(table * own[:-1]).sum(axis=1) + own[-1] for own in state["weights"]])
        given = np.full(predicted.shape, np.nan)
        given[:, : essays.outside.shape[1]] = essays.outside
        rows = positions_in(state["hashes"], text_hashes(essays.texts))
        given = np.where(np.isnan(given) & (rows >= 0)[:, None], state["known"][rows], given)
        standard = ((given - state["mean"]) / state["sd"]).clip(-OUTLIER_SDS, OUTLIER_SDS)
        return np.hstack([predicted, np.where(np.isnan(standard), predicted, standard)]).astype(np.float32)


def _fitted_to(essays: Essays) -> dict[tuple[str, ...], OutsideScores]:
    return {}
