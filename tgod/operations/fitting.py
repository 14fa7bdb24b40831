"""From a cohort and its human scores to a model with codes and confidence, for one trait or several."""

import logging
import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from teachers.ranking import Ranking
from tgod import settings
from tgod.data.essays import Essays, is_scorable, row_keys
from tgod.data.formats.base import plain_name
from tgod.data.labels import ANCHOR, AUDIT, ROUTED, Labels, expected_shares
from tgod.errors import TgodError
from tgod.limits import check_size
from tgod.method import Method
from tgod.model import Assessment, Model
from tgod.operations.confidence import Assessor
from tgod.operations.routing import Review
from tgod.pipeline import Cohort
from tgod.runtime import Runtime
from tgod.training.linear_student import LinearPredictor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    method: Method
    default: Method  # judges the confidence of a method that cannot judge its own
    runtime: Runtime
    review: Review
    passage: str
    distribution: Sequence[float] | None
    seed: int

    @classmethod
    def compose(
        cls,
        method: str = "default",
        *,
        distribution: Sequence[float] | None = None,
        language: str | None = None,
        prompt: str | None = None,
        seed: int = 0,
        glove: str | os.PathLike[str] | None = None,
        overrides: Sequence[str] = (),
        config_dir: str | os.PathLike[str] | None = None,
    ) -> "Setup":
        """From the parameters of `Scorer`."""
        if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**63:
            raise TgodError(f"The seed must be a whole number, zero or more, not {seed!r}.")
        vectors = None if glove is None else os.fspath(glove)
        config = settings.compose(method, overrides, config_dir, glove=vectors, language=language)
        chosen = default = settings.method_from(config)
        if not chosen.judges_itself:
            default = settings.method_from(settings.compose("default", language=chosen.codes.language))
        if distribution is not None and not isinstance(chosen.teacher, Ranking):
            raise TgodError(f"The method {method!r} has no use for a score distribution.")
        review = settings.build(Review, config["review"], "review")
        return cls(chosen, default, settings.runtime_from(config), review, prompt or "", distribution, int(seed))


class ScoringCohort:
    """Responses to one prompt, blank ones too. Its codes and views serve any number of fits."""

    def __init__(
        self,
        texts: Sequence[str],
        setup: Setup,
        scores: Sequence[Sequence[float]],
        human_codes: Sequence[str] = (),
        roles: Sequence[str] = (),
    ) -> None:
        """`scores` has a column for each trait. A score on any of them frees a response from every code."""
        check_size("The cohort", len(texts), sum(map(len, texts)))
        self.texts, self.setup = texts, setup
        self.scorable = np.flatnonzero([is_scorable(text) for text in texts])
        if not len(self.scorable):
            raise TgodError("Every text is empty.")
        self.human_scored = ~np.isnan(np.array(scores, float)).all(axis=0)
        self.freed = np.flatnonzero(self.human_scored[self.scorable]).tolist()
        if unused := self.human_scored.sum() - len(self.freed):
            log.info("Human scores left unused because their row has no text: %d", unused)
        self.human_codes = np.where(self.human_scored, "", np.array(human_codes or [""] * len(texts), object))
        essays = Essays([texts[row] for row in self.scorable.tolist()], setup.passage)
        # An audit's codes stand, but teach nothing.
        in_audit = np.array([plain_name(role) == AUDIT for role in roles or [""] * len(texts)])[self.scorable]
        given = np.where(in_audit, "", self.human_codes[self.scorable]).tolist()
        training = [row for row in self.freed if not in_audit[row]]
        coded = setup.method.codes.apply(essays, setup.runtime.cache, given, training)
        self.cohort = Cohort(essays, setup.method, setup.runtime, coded=coded)

    def fit(self, labels: Labels) -> tuple[Model | None, Assessment]:
        if isinstance(self.setup.method.teacher, Ranking) and labels.unstated.any():
            kind = "anchors, chosen by score" if labels.assumed_role == ANCHOR else "a sample, chosen blind"
            advice = "If that is wrong, say anchor or sample in a `role` column."
            log.info("Taking %d human scores as %s. %s", labels.unstated.sum(), kind, advice)
        labels = self._expecting(labels)
        fit = judged = self.cohort.fit(labels, self.setup.seed, self.freed)
        if self._judge is not self.cohort:
            judged = self._judge.fit(labels, self.setup.seed, self.freed)
        assert judged.model
        assert isinstance(judged.model.predictor, LinearPredictor)
        roles = labels.settled_roles
        blind = np.flatnonzero(np.isin(fit.rows, labels.rows[roles != ANCHOR]))
        assessor = Assessor.fit(judged.model.predictor, judged.pseudo, judged.views, blind)

        result = Assessment.blank(len(self.texts))
        result.code[self.scorable] = self.cohort.coded.codes
        levels = np.searchsorted(labels.scale.points, fit.scores[fit.rows])
        result.fill(self.scorable[fit.rows], levels, labels.scale, assessor, judged.views)
        if len(aside := np.setdiff1d(np.flatnonzero(~np.isnan(fit.scores)), fit.rows)):
            views = assessor.predictor.embed(self.cohort.essays.only(aside.tolist()))
            levels = np.searchsorted(labels.scale.points, fit.scores[aside])
            result.fill(self.scorable[aside], levels, labels.scale, assessor, views)
        result.abide_by(self.human_scored, self.human_codes)
        keys = row_keys(self.cohort.essays.texts)
        trained_on = {
            keys[row]: (labels.scale.points[level], str(role))
            for row, level, role in zip(labels.rows, labels.levels, roles, strict=True)
        }
        return fit.model and replace(fit.model, assessor=assessor, trained_on=trained_on), result

    def before_review(self, labels: Labels) -> np.ndarray:
        """The scores that the engine gives without the routed ratings. NaN if it has too little else to learn from."""
        kept, scores = labels.settled_roles != ROUTED, np.full(len(self.texts), np.nan)
        if len(set(labels.levels[kept])) > 1:
            first = replace(
                labels, rows=labels.rows[kept], levels=labels.levels[kept], roles=tuple(labels.settled_roles[kept])
            )
            scores[self.scorable] = self.cohort.fit(self._expecting(first), self.setup.seed).scores
        return scores

    def _expecting(self, labels: Labels) -> Labels:
        if self.setup.distribution is None:
            return labels
        return replace(labels, expected_shares=expected_shares(self.setup.distribution, labels.scale))

    def pick(self, count: int) -> np.ndarray:
        return np.sort(self.scorable[self.cohort.pick(count, np.array(self.freed, int), self.setup.seed)])

    @cached_property
    def _judge(self) -> Cohort:
        if self.setup.method.judges_itself:
            return self.cohort
        return Cohort(self.cohort.essays, self.setup.default, self.setup.runtime, coded=self.cohort.coded, quiet=True)
