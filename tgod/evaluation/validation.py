"""A sample's statistics, and its verdict by the thresholds of Williamson, Xi and Breyer (2012)."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tgod.evaluation.fairness import regressions
from tgod.evaluation.samples import AUDIT_ROWS, COPIED, Sample
from tgod.evaluation.statistics import (
    Estimate,
    Statistics,
    agreement,
    estimated,
    standardised_difference,
    trimmed,
    true_score,
)
from tgod.text.essays import text_hashes

PASS, FAIL, TOO_FEW, UNAVAILABLE = "pass", "fail", "too few", "unavailable"
POOLED = "several prompts"
LEAST_AGREEMENT, MOST_DEGRADATION, MOST_SMD, MOST_DSM = 0.70, 0.10, 0.15, 0.10
# A bootstrap of fewer responses is too sure of itself.
LEAST_TO_DECIDE = 30
# With this many, the intervals are about ±0.06 for QWK and ±0.10 for SMD.
FIRST_AUDIT = 200
DEGRADED = ("qwk", "exact", "adjacent", "kappa", "r", "smd")
_NAMES = ("qwk", "exact", "adjacent", "kappa", "r", "smd", "rmse", "r2", "prmse")


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    rule: str
    estimate: Estimate
    n: int
    least: float = -math.inf
    most: float = math.inf

    @property
    def result(self) -> str:
        """Decided only when the whole interval lies on one side."""
        value, low, high = self.estimate.value, self.estimate.low, self.estimate.high
        if self.n < LEAST_TO_DECIDE:
            return TOO_FEW
        if value is None or low is None or high is None:
            return UNAVAILABLE
        if high < self.least or low > self.most:
            return FAIL
        return PASS if self.least <= low and high <= self.most else TOO_FEW

    @property
    def growth_needed(self) -> float:
        """How many times larger a sample would decide it, if the estimate held."""
        value, low, high = self.estimate.value, self.estimate.low, self.estimate.high
        if value is None or low is None or high is None:
            return LEAST_TO_DECIDE / max(1, self.n)
        margin = max(min(abs(value - self.least), abs(value - self.most)), 1e-3)
        return max(((high - low) / 2 / margin) ** 2, LEAST_TO_DECIDE / self.n, 1.1)


@dataclass(frozen=True)
class Fairness:
    groups: dict[str, dict[str, Estimate]]
    regressions: dict[str, dict[str, float | None]]


@dataclass(frozen=True)
class Validation:
    n: int
    engine: dict[str, Estimate]
    humans: dict[str, Estimate]  # empty without second ratings
    degradation: dict[str, Estimate]
    fairness: dict[str, Fairness]  # by column
    doubt: str = ""  # why these scores cannot pass an engine, however well they agree

    @property
    def checks(self) -> list[Check]:
        return list(self._checks())

    @property
    def verdict(self) -> str:
        results = [check.result for check in self.checks]
        # Without QWK there is nothing to accept.
        verdict = overall([*(set(results) - {UNAVAILABLE}), TOO_FEW if results[0] == UNAVAILABLE else PASS])
        return UNAVAILABLE if self.doubt and verdict == PASS else verdict

    @property
    def more_needed(self) -> int:
        """A rough count of further human scores that would decide the open checks."""
        if self.verdict != TOO_FEW:
            return 0
        if self.n <= FIRST_AUDIT / 2:  # its estimates are too rough to plan on
            return FIRST_AUDIT - self.n
        # A pass has to settle every open check, and a failure only one.
        undecided = [check for check in self.checks if check.result == TOO_FEW]
        failing = [c for c in undecided if c.estimate.value is not None and not c.least <= c.estimate.value <= c.most]
        growth = min([max((c.growth_needed for c in undecided), default=2), *(c.growth_needed for c in failing)])
        growth = max(growth, FIRST_AUDIT / self.n)
        return 10 * math.ceil(self.n * (growth - 1) / 10)

    def _checks(self) -> Iterator[Check]:
        for name, label in (("qwk", "QWK"), ("r", "Correlation")):
            rule = f"{label} is at least {LEAST_AGREEMENT:.2f}"
            yield Check(name, label, rule, self.engine[name], self.n, LEAST_AGREEMENT)
        for name, label in (("qwk", "QWK"), ("r", "Correlation")) if self.humans else ():
            rule = f"{label} is at most {MOST_DEGRADATION:.2f} below that of two humans"
            gap = f"{label} less that of two humans"
            yield Check(
                f"{name}_degradation", gap, rule, self.degradation[name], _count(self.humans), -MOST_DEGRADATION
            )
        rule = f"The means differ by at most {MOST_SMD:.2f} standard deviations"
        yield Check("smd", "The difference in means (SMD)", rule, self.engine["smd"], self.n, -MOST_SMD, MOST_SMD)
        for column, fairness in self.fairness.items():
            for name, group in fairness.groups.items():
                rule = f"For {column} {name}, the engine and humans differ by at most {MOST_DSM:.2f}"
                label = f"The difference for {column} {name} (DSM)"
                yield Check(f"dsm:{column}:{name}", label, rule, group["dsm"], _count(group), -MOST_DSM, MOST_DSM)


def overall(results: Iterable[str]) -> str:
    found = set(results)
    return next((result for result in (FAIL, TOO_FEW, UNAVAILABLE) if result in found), PASS)


def validate(sample: Sample) -> Validation:
    scale, ratings = sample.scale, sample.ratings[sample.used]
    if not len(ratings):
        return Validation(0, dict.fromkeys(_NAMES, Estimate()), {}, {}, {})
    human, machine = ratings[:, 0], trimmed(sample.machine[sample.used], scale)
    twice = ~np.isnan(ratings[:, 1]) if ratings.shape[1] > 1 else np.zeros(len(human), bool)
    groups = {column: values[sample.used] for column, values in sample.groups.items()}
    members = {
        (column, name): values == name for column, values in groups.items() for name in sorted(set(values) - {""})
    }
    places = {key: f"group{place}" for place, key in enumerate(members)}

    def statistics(weights: np.ndarray) -> Statistics:
        parts = {"engine": agreement(weights, human, machine, scale) | true_score(weights, ratings, machine)}
        if twice.any():
            parts["humans"] = agreement(weights[:, twice], human[twice], ratings[twice, 1], scale, pooled=True)
            parts["degradation"] = {name: parts["engine"][name] - parts["humans"][name] for name in DEGRADED}
        for key, inside in members.items():
            parts[places[key]] = agreement(weights[:, inside], human[inside], machine[inside], scale)
            parts[places[key]]["dsm"] = standardised_difference(weights, human, machine, inside)
        return {f"{part}.{name}": values for part, found in parts.items() for name, values in found.items()}

    # Identical responses are drawn for the audit together, so they are resampled together.
    units = np.arange(len(human))
    if sample.basis == AUDIT_ROWS and sample.texts:
        units = np.unique(text_hashes(itertools.compress(sample.texts, sample.used)), return_inverse=True)[1]
    estimates = estimated(int(units.max()) + 1, lambda weights: statistics(weights[:, units]))
    del estimates["engine.n"]

    def part(prefix: str) -> dict[str, Estimate]:
        return {key.partition(".")[2]: found for key, found in estimates.items() if key.startswith(f"{prefix}.")}

    fairness = {
        column: Fairness(
            {name: part(places[owner, name]) for owner, name in members if owner == column},
            regressions(human[values != ""], machine[values != ""], values[values != ""]),
        )
        for column, values in groups.items()
        if any(values)
    }
    return Validation(len(human), part("engine"), part("humans"), part("degradation"), fairness, _doubt(sample))


def _doubt(sample: Sample) -> str:
    if sample.pooled_by:
        return POOLED
    human = sample.human[sample.used]
    return COPIED if len(set(human)) > 2 and np.array_equal(human, sample.machine[sample.used]) else ""


def _count(estimates: dict[str, Estimate]) -> int:
    return round(estimates["n"].value or 0)
