"""How well the scores will agree with a human's, judged from the calibration alone."""

from dataclasses import dataclass

import numpy as np

from teachers.base import ExpectedAgreement
from teachers.calibration import Calibration

FURTHER_RATINGS = (10, 30, 100)
QUANTILES = (np.arange(48) + 0.5) / 48
Z_90 = 1.645
# On Fisher's scale: the doubt that the posterior leaves out, since it takes its own form to be right.
MODEL_SD = 0.06


@dataclass(frozen=True)
class LearningCurve:
    """With n ratings, 1 - QWK is proportional to 1 + room * half / (half + n)."""

    room: float
    half: float

    def shortfall(self, ratings: int) -> float:
        return 1 + self.room * self.half / (self.half + ratings)


def expected_agreement(
    calibration: Calibration, merit: np.ndarray, cuts: np.ndarray, ratings: int, curve: LearningCurve
) -> ExpectedAgreement:
    """Each particle of the posterior is a way that the cohort could be, and implies a QWK for the scores as cut."""
    points, levels = np.quantile(merit, QUANTILES), np.arange(calibration.n_levels)
    given, probabilities = np.searchsorted(cuts, points), calibration.probabilities(points)
    human, square = probabilities @ levels, (probabilities @ levels**2).mean(axis=1)
    covariance = human @ (given - given.mean()) / len(given)
    each = 2 * covariance / (square - 2 * human.mean(axis=1) * given.mean() + (given**2).mean() + 1e-12)

    fisher = np.arctanh(each.clip(-0.99, 0.99))
    centre = calibration.weights @ fisher
    # The last term is the chance in measuring on only so many essays.
    variance = calibration.weights @ (fisher - centre) ** 2 + MODEL_SD**2 + 1 / max(1, len(merit) - ratings - 3)
    qwk, low, high = np.tanh(centre + Z_90 * np.sqrt(variance) * np.array([0, -1, 1])).tolist()
    more = (count for count in FURTHER_RATINGS if ratings + count < len(merit))
    later = {count: 1 - (1 - qwk) * curve.shortfall(ratings + count) / curve.shortfall(ratings) for count in more}
    return ExpectedAgreement(qwk, low, high, later)
