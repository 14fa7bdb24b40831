"""A cohort as the default teacher has ranked it, and what the labels then do to that ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp, softmax

from teachers.base import Diagnosis, HumanLabels, Precedent, PseudoLabels
from teachers.calibration import Calibration, ScorePrior, calibrate
from teachers.expected_agreement import expected_agreement
from teachers.features import KEY_VIEW, OUTSIDE_VIEW, Features
from teachers.genres import Genre
from teachers.picking import MAX_CANDIDATES, most_informative, without_outliers

if TYPE_CHECKING:
    from teachers.ranking import Ranking

DOUBTED = 0.3  # the probability of a slip at which a label is named
# The labels run against the writing if reversing them makes them this much likelier, and they correlate below this.
REVERSED_LOG_ODDS, REVERSED_CORRELATION, SUSPECT_LOG_ODDS = 5.0, -0.4, 0.7
# In answers of fewer words than this, the right ones may well be the shorter, so it takes more to show.
BRIEF_WORDS = 35
# The shares of the ranking that another ranking may take, and how widely the prior spreads over them.
SHARES, SHARE_SD, LEAST_PRIOR = np.array([0, 0.2, 0.4, 0.6, 0.8, 1]), 0.25, 0.003
PRECEDENTS_SHARE = 0.9  # the usual share for the ranking that other prompts suggest
# An outside score as good as the ranking would correlate with it at about rho squared. Its usual share grows from
# nothing to the genre's between these distances from that.
PLAUSIBLE = np.array([-0.15, 0.1])
RAW_SHARE = 0.35  # for the score itself, beside what the text predicts of it


@dataclass(frozen=True)
class RankedCohort:
    teacher: Ranking
    genre: Genre
    features: Features
    weights: np.ndarray  # (D, rubrics)
    key: np.ndarray  # (N, K) the content of the key's view, as it came

    @property
    def ranking(self) -> np.ndarray:
        """(N,) before any label."""
        return self.features.values @ self.weights @ self.teacher.rubric_prior(self.genre, "")

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        prior, values = self.teacher.rubric_prior(self.genre, labels.trait), self.features.values
        transferred, scores = self._transferred(labels)
        weights, fits, log_posterior = self._choose(self.weights, prior, labels, scores)
        backwards = self._log_odds_of_reversal(prior, labels, scores, logsumexp(log_posterior))
        rubrics = dict(
            zip(np.array(list(self.teacher.rubrics))[prior > 0].tolist(), softmax(log_posterior).tolist(), strict=True)
        )
        for other, shares in self._other_rankings(weights, transferred):
            mixtures = self.features.standardised(np.outer(weights, 1 - SHARES) + np.outer(other, SHARES))
            weights, fits, log_posterior = self._choose(mixtures, shares, labels, scores)

        merit = leave_one_out = values @ weights
        if self.teacher.correct and len(labels.rows):
            weights, leave_one_out = self._corrected(weights, fits, softmax(log_posterior), labels)
            mean, sd = leave_one_out.mean(), leave_one_out.std() if leave_one_out.std() > 1e-9 else np.inf
            weights, leave_one_out = weights / sd, (leave_one_out - mean) / sd
            merit = values @ weights - mean / sd

        ratings = len(labels.rows) * self.teacher.correct
        calibration = calibrate(leave_one_out, labels, replace(self.genre, scores=scores).scores_after(ratings))
        distribution, cuts, probabilities = calibration.decide(leave_one_out, labels)
        levels = np.searchsorted(cuts, merit)
        levels[labels.rows] = labels.levels
        diagnosis = Diagnosis(
            expected_agreement(calibration, leave_one_out, cuts, len(labels.rows), self.genre.learning),
            rubrics,
            labels.rows[calibration.slips > DOUBTED],
            backwards > REVERSED_LOG_ODDS * max(1, BRIEF_WORDS / self.genre.words),
            backwards > SUSPECT_LOG_ODDS,
        )
        return PseudoLabels(levels, distribution, merit, cuts, probabilities, self.features.by_view(weights), diagnosis)

    def pick(
        self, count: int, labelled: np.ndarray, candidates: np.ndarray, seed: int, precedents: Sequence[Precedent] = ()
    ) -> np.ndarray:
        """The `count` candidates most worth a human's time, given the rows already labelled."""
        values, prior, none = self.features.values, self.teacher.rubric_prior(self.genre, ""), np.empty(0, int)
        transferred, _ = self._transferred(HumanLabels(none, none, none > 0, 2, precedents=precedents))
        weights = self.features.standardised(self.weights @ prior)
        for other, shares in self._other_rankings(weights, transferred):
            weights = self.features.standardised(weights + (shares @ SHARES) * (other - weights))
        ranking = values @ weights
        variances = self.genre.correction.variances(len(self.features.signals), values.shape[1])
        features = np.column_stack([ranking, values, np.ones(len(values))]) * np.sqrt(variances)
        candidates = without_outliers(values[:, : len(self.features.signals)], candidates, count)
        # Each seed chooses from its own half of a large cohort, so that a second opinion is a different one.
        size = max(4 * count, min(len(candidates) // 2, MAX_CANDIDATES))
        pool = np.random.default_rng(seed).permutation(candidates)[:size]
        return most_informative(features, labelled, pool[np.argsort(ranking[pool], kind="stable")], count)

    def precedent(self, labels: HumanLabels) -> Precedent:
        """What these labels can teach other prompts."""
        features, prior = self.features, self.teacher.rubric_prior(self.genre, labels.trait)
        ranking = features.values @ self._choose(self.weights, prior, labels, self.genre.scores)[0]
        fit, steps = calibrate(ranking, labels, self.genre.scores), labels.n_levels - 1
        surprise = (fit.weights @ fit.particles - fit.prior_centre)[:2] / [steps, 1]
        shares = np.tensordot(
            fit.weights, fit.probabilities(np.quantile(ranking, np.linspace(0.02, 0.98, 25))), 1
        ).mean(axis=0)
        spread = np.sqrt(np.cov(np.arange(steps + 1), aweights=shares, bias=True)).clip(min=0.45)
        return Precedent(
            features.signals,
            features.values[labels.rows, : len(features.signals)],
            ranking[labels.rows],
            (labels.levels - fit.prior_centre[0]) / spread,
            self.key[labels.rows].astype(float),
            self.key.mean(axis=0, dtype=float),
            float(self.key.var(axis=0, dtype=float).sum()),
            self.genre.words,
            labels.n_levels,
            surprise,
        )

    def _transferred(self, labels: HumanLabels) -> tuple[np.ndarray | None, ScorePrior]:
        """The changes to the weights, and the prior on the scale, that other prompts suggest."""
        if not labels.precedents:
            return None, self.genre.scores
        features, none = self.features, labels.rows[:0]
        own = self.precedent(HumanLabels(none, none, none > 0, labels.n_levels, trait=labels.trait))
        signals, key, scores = self.teacher.transfer.learn(own, labels.precedents, self.genre.scores)
        weights = np.zeros(len(self.weights))
        weights[: len(signals)] = signals
        if len(key):
            columns = features.columns[KEY_VIEW][-len(key) :]
            weights[columns] += key / np.where(features.scales[columns] > 0, features.scales[columns], np.inf)
        return weights, scores

    def _other_rankings(
        self, weights: np.ndarray, transferred: np.ndarray | None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each with the prior probability of each of `SHARES`."""
        values, found = self.features.values, []
        if transferred is not None:
            moved = np.where(self._never_negative, (weights + transferred).clip(min=0), weights + transferred)
            found.append((self.features.standardised(moved), PRECEDENTS_SHARE))
        # The view has each score as the text predicts it, and then each as it was given.
        pairs = self.features.columns.get(OUTSIDE_VIEW, np.empty(0, int)).reshape(2, -1).T
        for predicted, given in pairs:
            steadied, raw = (
                self.features.standardised(1.0 * (np.arange(len(weights)) == own)) for own in (predicted, given)
            )
            if self.teacher.outside_alone:
                return [(raw, 1.0 * (SHARES == 1))]
            correlation = (values @ weights) @ values[:, given] / len(values) - len(values) ** -0.5
            usual = np.interp(correlation, self.genre.scores.rho**2 + PLAUSIBLE, [0, self.genre.outside]) / len(pairs)
            found += [(steadied, usual), (raw, RAW_SHARE * usual)]
        return [(other, _around(usual)) for other, usual in found]

    def _choose(
        self, candidates: np.ndarray, prior: np.ndarray, labels: HumanLabels, scores: ScorePrior
    ) -> tuple[np.ndarray, list[Calibration], np.ndarray]:
        """The mean of these weightings (D, C) after the labels, and the fit and log posterior of each possible one."""
        candidates = candidates[:, prior > 0]
        fits = [calibrate(ranking, labels, scores) for ranking in (self.features.values @ candidates).T]
        log_posterior = np.log(prior[prior > 0]) + [fit.log_evidence for fit in fits]
        return self.features.standardised(candidates @ softmax(log_posterior)), fits, log_posterior

    def _corrected(
        self, weights: np.ndarray, fits: list[Calibration], belief: np.ndarray, labels: HumanLabels
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new weights, and the merits that they give, in which no labelled essay's is fitted to its own label."""
        # One wrong anchor among five would bend every weight.
        sound = ~labels.anchors | (belief @ [fit.slips for fit in fits] < DOUBTED)
        sound |= len(np.unique(labels.levels[sound])) < 2
        likeliest, rows, values = fits[int(belief.argmax())], labels.rows[sound], self.features.values
        never_negative = self._never_negative[: len(self.features.signals)]
        scores = labels.levels[sound] / likeliest.spread
        weights, held_out = self.genre.correction.apply(values[rows], never_negative, weights, likeliest.rho, scores)
        merit = values @ weights
        merit[rows] = held_out
        return weights, merit

    @property
    def _never_negative(self) -> np.ndarray:
        signals = np.isin(self.features.signals, self.teacher.never_negative)
        return np.pad(signals, (0, len(self.weights) - len(signals)))

    def _log_odds_of_reversal(
        self, prior: np.ndarray, labels: HumanLabels, scores: ScorePrior, evidence: float
    ) -> float:
        merit, levels = self.features.values[labels.rows] @ self.weights @ prior, labels.levels
        if not self.teacher.check_direction or len(set(levels)) < 2:
            return -np.inf
        if np.mean(merit * (levels - levels.mean())) >= REVERSED_CORRELATION * merit.std() * levels.std():
            return -np.inf
        shares = None if labels.expected_shares is None else labels.expected_shares[::-1]
        backwards = replace(labels, levels=labels.n_levels - 1 - levels, expected_shares=shares)
        return float(logsumexp(self._choose(self.weights, prior, backwards, scores)[2]) - evidence)


def _around(usual: float) -> np.ndarray:
    """A prior over `SHARES`. It is narrow near zero, so that it takes many labels to give an odd score weight."""
    return softmax(-0.5 * ((SHARES - usual) / (SHARE_SD * min(1, 0.2 + 2 * usual))) ** 2) + LEAST_PRIOR
