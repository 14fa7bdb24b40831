"""Agreement statistics as ETS RSMTool defines them, with bootstrap intervals.

Each is a function of weighted sums, so one row of weights gives the estimate and many rows give the resamples.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tgod.scale import Scale

RESAMPLES = 1000
INTERVAL = (2.5, 97.5)
WEIGHTS_PER_PASS = 4_000_000
TRIM = 0.4998
_TINY = 1e-12

Statistics = dict[str, np.ndarray]  # a value for each row of weights


@dataclass(frozen=True)
class Estimate:
    """None where it is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def trimmed(machine: np.ndarray, scale: Scale) -> np.ndarray:
    return machine.clip(scale.minimum - TRIM * scale.step, scale.maximum + TRIM * scale.step)


def levels_of(scores: np.ndarray, scale: Scale) -> np.ndarray:
    """Halves go to the even score, and not to the even level, which would depend on where the scale starts."""
    first = round(scale.minimum / scale.step)
    return np.rint(((trimmed(scores, scale) - scale.minimum) / scale.step + first).round(9)).astype(int) - first


def indicators(categories: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(categories)), (np.arange(len(categories)), categories)), (len(categories), count)
    )


def agreement(
    weights: np.ndarray, human: np.ndarray, other: np.ndarray, scale: Scale, pooled: bool = False
) -> Statistics:
    """`other` is the machine, or with `pooled` a second human."""
    n, other = weights.sum(axis=1), trimmed(other, scale)
    (mean_h, var_h), (mean_m, var_m) = moments(weights, human), moments(weights, other)
    squared_error = weights @ (other - human) ** 2 / n
    covariance = (var_h + var_m + (mean_m - mean_h) ** 2 - squared_error) / 2
    ours, theirs = levels_of(human, scale), levels_of(other, scale)
    exact = weights @ (ours == theirs) / n
    shares = [weights @ indicators(levels, scale.n_levels) / n[:, None] for levels in (ours, theirs)]
    by_chance = (shares[0] * shares[1]).sum(axis=1)
    sd_h, sd_m = np.sqrt(_over(np.array([var_h, var_m]) * n, n - 1))
    return {
        "n": n,
        "qwk": _over(2 * covariance, 2 * covariance + squared_error),
        "exact": exact,
        "adjacent": weights @ (np.abs(ours - theirs) <= 1) / n,
        "kappa": _over(exact - by_chance, 1 - by_chance),
        "r": _over(covariance, np.sqrt(var_h * var_m)),
        "smd": _over(mean_m - mean_h, np.sqrt((sd_h**2 + sd_m**2) / 2) if pooled else sd_h),
        "rmse": np.sqrt(squared_error),
        "r2": 1 - _over(squared_error, var_h),
        "human_mean": mean_h,
        "human_sd": sd_h,
        "mean": mean_m,
        "sd": sd_m,
    }


def true_score(weights: np.ndarray, ratings: np.ndarray, machine: np.ndarray) -> Statistics:
    """PRMSE and its parts. `ratings` is (N, raters), with NaN where a rater gave none."""
    counts, means = (~np.isnan(ratings)).sum(axis=1), np.nanmean(ratings, axis=1)
    n, total = weights.sum(axis=1), weights @ counts
    error = _over(weights @ np.nansum((ratings - means[:, None]) ** 2, axis=1), total - n)
    between = moments(weights * counts, means)[1] * total
    true = _over(between - (n - 1) * error, total - weights @ counts**2 / total)
    mse = (weights @ (counts * (means - machine) ** 2) - n * error) / total
    return {"prmse": 1 - _over(mse, true), "error_variance": error, "true_variance": true, "true_mse": mse}


def standardised_difference(
    weights: np.ndarray, human: np.ndarray, machine: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """DSM: the members' mean of z(machine) - z(human), standardised over everyone."""
    n, inside = weights.sum(axis=1), weights[:, members]

    def z(scores: np.ndarray) -> np.ndarray:
        mean, variance = moments(weights, scores)
        return _over(_over(inside @ scores[members], inside.sum(axis=1)) - mean, np.sqrt(_over(variance * n, n - 1)))

    return z(machine) - z(human)


def moments(weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the variance over N."""
    centre, n = values.mean(), weights.sum(axis=1)
    shift = weights @ (values - centre) / n
    variance = weights @ (values - centre) ** 2 / n - shift**2
    return centre + shift, np.where(variance > _TINY, variance, 0)


def estimated(count: int, statistics: Callable[[np.ndarray], Statistics]) -> dict[str, Estimate]:
    """Each statistic on all `count` responses, with a 95% percentile interval over resamples of them."""
    with np.errstate(all="ignore"):
        point, passes = statistics(np.ones((1, count))), list(map(statistics, _resamples(count)))
    estimates = {}
    for name, (value,) in point.items():
        draws = np.concatenate([part[name] for part in passes])
        steady = np.isfinite(value) and np.isfinite(draws).mean() > 0.9
        ends = np.percentile(draws[np.isfinite(draws)], INTERVAL).tolist() if steady else []
        estimates[name] = Estimate(float(value) if np.isfinite(value) else None, *ends)
    return estimates


def _resamples(count: int) -> Iterator[np.ndarray]:
    random, size = np.random.default_rng(0), max(1, WEIGHTS_PER_PASS // count)
    for start in range(0, RESAMPLES, size):
        picks = random.integers(count, size=(min(size, RESAMPLES - start), count))
        yield np.array([np.bincount(row, minlength=count) for row in picks], float)


def _over(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > _TINY, bottom, np.nan)
