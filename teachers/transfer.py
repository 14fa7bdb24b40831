"""What human scores on other prompts say of this one: how to weigh the signals, and where on the scale it lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve

from teachers.base import Precedent
from teachers.calibration import ScorePrior

MOST_PRECEDENTS = 100  # the nearest in length; more would add little, and time would grow with the square


@dataclass(frozen=True)
class Transfer:
    """Prior variances, as shares of the scores' variance."""

    signals: float  # of the weights that prompts share, on all the signals together
    key: float  # likewise, on the key's view
    level: float  # of a prompt's own mean
    noise: float
    most_labels: float  # a prompt has ways of its own, so however many labels it has, they count as at most these
    peers: float  # it takes this many prompts on the same scale to move the prior halfway to theirs
    level_by_key: float  # how far a cohort's mean follows what the shared weights make of it

    def learn(
        self, own: Precedent, others: Sequence[Precedent], prior: ScorePrior
    ) -> tuple[np.ndarray, np.ndarray, ScorePrior]:
        """Changes to the weights on `own` signals and on its key's view, per unit of ranking, and the new prior."""
        others = sorted(others, key=lambda other: (abs(np.log(other.words / own.words)), *other.scores[:20].tolist()))
        others, n_signals, n_key = others[:MOST_PRECEDENTS], len(own.signals), len(own.key_mean)
        keyed = [other.key_mean for other in others if n_key and len(other.key_mean) == n_key]
        centre = np.mean(keyed, axis=0) if keyed else own.key_mean
        sds = np.sqrt([self.signals / n_signals] * n_signals + [self.key / (own.key_variance or np.inf)] * n_key)

        rows, targets = [], []
        for other in others:
            signals = np.pad(other.values, ((0, 0), (0, 1)))[:, [_place(name, other.signals) for name in own.signals]]
            key = other.key - centre if len(other.key_mean) == n_key else np.zeros((len(signals), n_key))
            table = np.column_stack([np.hstack([signals, key]) * sds, other.scores - prior.rho * other.ranking])
            # Taking away this share of the mean leaves errors that no longer share the prompt's own level.
            table -= (1 - (1 + len(table) * self.level / self.noise) ** -0.5) * table.mean(axis=0)
            table /= np.sqrt(self.noise * (1 + len(table) / self.most_labels))
            rows.append(table[:, :-1])
            targets.append(table[:, -1])
        design, target = np.vstack(rows), np.concatenate(targets)
        moves = sds * solve(design.T @ design + np.eye(len(sds)), design.T @ target, assume_a="pos")

        peers = [other for other in others if other.n_levels == own.n_levels]
        shift, stretch = sum((other.surprise for other in peers), np.zeros(2)) / (len(peers) + self.peers)
        shift += self.level_by_key * float((own.key_mean - centre) @ moves[n_signals:])
        spreads = {name: getattr(prior, name) * np.exp(stretch) for name in ("spread", "least_spread")}
        return (
            moves[:n_signals] / prior.rho,
            moves[n_signals:] / prior.rho,
            replace(prior, mean=prior.mean + shift, **spreads),
        )


def _place(name: str, names: list[str]) -> int:
    return names.index(name) if name in names else -1
