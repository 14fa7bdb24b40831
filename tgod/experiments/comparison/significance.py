"""Whether two methods differ over the draws that they share."""

import math

import numpy as np
from scipy.special import stdtr


def paired_p_value(differences: np.ndarray, test_to_training: float = 0) -> float:
    """A two-sided paired t-test. NaN with fewer than two pairs.

    The folds of a cross-validation share training essays, which makes their differences look too steady. Giving the
    ratio of test to training essays applies the correction of Nadeau and Bengio (2003).
    """
    count = len(differences)
    if count < 2:
        return math.nan
    error = math.sqrt((1 / count + test_to_training) * differences.var(ddof=1))
    if error == 0:
        return float(differences.mean() == 0)
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error))
