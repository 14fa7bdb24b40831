"""The Python interface, in scikit-learn's manner."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from teachers.base import ExpectedAgreement
from tgod import settings
from tgod.agreement import quadratic_weighted_kappa
from tgod.arguments import ScaleLike, Scores, Texts, as_ratings, as_responses, as_scale, as_scores, as_texts
from tgod.engine.explanation import Explanation, explain
from tgod.engine.model import Model
from tgod.engine.model_folder import load_model, save_model
from tgod.engine.predictions import Drift
from tgod.errors import TgodError, naming_settings
from tgod.review.policy import RoutingPolicy
from tgod.review.project import Project, Setup
from tgod.review.queue import Request
from tgod.review.results import TraitResult
from tgod.scale import Scale
from tgod.store import load_project, save_project
from tgod.text.task import Task, ZeroMeans

_DETAILS = ("predicted", "code", "confidence", "low", "high", "review")
_PARAMETERS = {name: f"{name}=" for name in ("scale", "glove", "prompt")}
_PARAMETERS |= {
    "check_direction": "overrides=['teacher.check_direction=false']",
    "fast": "method='fast'",
    "zero_means": "zero_means='unscored' or zero_means='score'",
}

log = logging.getLogger(__name__)


class Scorer(BaseEstimator):
    """Scores essays on one prompt from a few human scores.

    Parameters
    ----------
    method : "default", "fast" (which needs no download), "paper" or a baseline such as "length".
    scale : a `Scale`, "MIN:MAX[:STEP]" or (min, max[, step]). If None, it is inferred where the
        scores can show it.
    distribution : last year's count or share of each score, lowest first.
    language : a code such as "en" or "de". If None, it is judged from the essays.
    prompt : the text of the task and its reading passage, so that copies of it get a code.
    seed : the same seed gives the same scores on the same machine.
    glove : a file of GloVe vectors or the name of one of Stanford's sets, for methods that use them.
    overrides : settings to change, as ["KEY=VALUE", ...].
    config_dir : a folder of your own methods, views, teachers and students, laid out as conf/ is.
    zero_means : "unscored" if the scores have 0 where nobody has marked, or "score" if the zeros are real.
    rewards : what the rubric rewards, from "development", "source", "craft", "language" and "facts".

    Attributes
    ----------
    scale_ : the scale in use.
    transduction_ : (n_essays,) the scores of the essays given to `fit`; NaN where one has a condition code.
    details_ : what `details` gives, for those essays.
    project_ : those essays with their log of `ratings`, and the `assumptions` that the fit made.
    expected_agreement_ : the `qwk` to expect with a human, from `low` to `high`, and `with_more` ratings.
    doubted_ : the positions of the human scores that look like slips.
    """

    scale_: Scale
    transduction_: np.ndarray
    details_: dict[str, np.ndarray]
    model_: Model | None
    project_: Project
    expected_agreement_: ExpectedAgreement | None
    doubted_: np.ndarray
    _trait: str
    _traits: dict[str, Any]  # the scorers that share the project
    _review: dict[str, Any]  # changes to the routing that the model remembers

    def __init__(
        self,
        method: str = "default",
        *,
        scale: ScaleLike = None,
        distribution: Sequence[float] | None = None,
        language: str | None = None,
        prompt: str | None = None,
        seed: int = 0,
        glove: str | os.PathLike[str] | None = None,
        overrides: Sequence[str] = (),
        config_dir: str | os.PathLike[str] | None = None,
        zero_means: ZeroMeans | None = None,
        rewards: str | Sequence[str] | None = None,
    ) -> None:
        self.method = method
        self.scale = scale
        self.distribution = distribution
        self.language = language
        self.prompt = prompt
        self.seed = seed
        self.glove = glove
        self.overrides = overrides
        self.config_dir = config_dir
        self.zero_means = zero_means
        self.rewards = rewards

    def fit(self, texts: Texts, scores: Scores, roles: Texts | None = None, human_codes: Texts | None = None) -> Self:
        """Learn from the whole cohort. A score is None or NaN where no human gave one.

        A role is "anchor" (chosen for its score), "sample" (chosen blind), "routed" (sent for review) or "audit",
        which never trains. Where it is not given, it is judged from how the scores are spread. `human_codes` marks
        the responses that a human found unscorable, and teaches the engine to code others like them.
        """
        self._fit_each({"": self}, texts, {"": scores}, roles, human_codes)
        return self

    def fit_traits(
        self,
        texts: Texts,
        scores: Mapping[str, Scores],
        scales: Mapping[str, ScaleLike] | None = None,
        roles: Texts | None = None,
        human_codes: Texts | None = None,
    ) -> dict[str, Self]:
        """A fitted copy of this scorer for each trait in `scores`. They share the work on the essays."""
        copies = {trait: clone(self).set_params(scale=(scales or {}).get(trait, self.scale)) for trait in scores}
        self._fit_each(copies, texts, scores, roles, human_codes)
        return copies

    def pick(self, texts: Texts, count: int, scores: Scores | None = None) -> np.ndarray:
        """The positions of the `count` texts most worth a human's score, on top of any `scores`. Needs no fit."""
        project = self._project(texts, {"": scores}, {"": None}, {})
        with naming_settings(_PARAMETERS):
            return _positions(project, project.pick(count, self._options().compose()[0]))

    def predict(self, texts: Texts) -> np.ndarray:
        """A score on the scale for each text, and NaN where it has a condition code."""
        predictions = self._model().predict(as_texts(texts))
        _warn([Drift().add(predictions)])
        return predictions.predicted

    def details(self, texts: Texts, scores: Scores | None = None) -> dict[str, np.ndarray]:
        """The columns predicted, code, confidence, low, high and review. A text with a human score is not coded."""
        return _columns(self._applied(texts, scores), self._trait, _DETAILS)

    def explain(self, text: str, cohort: Texts = ()) -> Explanation:
        """Why `text` gets its score. The nearest human-scored essays are looked for in `cohort`."""
        others = [(response.key, response.text) for response in as_responses(as_texts(cohort), [])]
        return explain(self._model(), as_texts([text])[0], others)

    def score(self, texts: Texts, scores: Scores) -> float:
        """Quadratic weighted kappa against the human scores that are given. A coded text counts as the lowest score."""
        predicted = self.predict(texts)
        given = np.array(as_scores(scores, len(predicted)))
        rated = ~np.isnan(given)
        return quadratic_weighted_kappa(given[rated], np.nan_to_num(predicted[rated], nan=self.scale_.minimum))

    def apply(self, texts: Texts, scores: Scores | None = None) -> Self:
        """Score a new cohort with this model. It takes the place of `project_`, so that it can be rated in turn."""
        self.project_, self._traits = self._applied(texts, scores), {self._trait: self}
        return self

    def queue(self) -> np.ndarray:
        """The positions of the essays that wait for a rating, or for a third one."""
        requests = [*self._current().queue(), *self.project_.disputes()]
        return _positions(self.project_, [request for request in requests if self._trait in request.scales])

    def rate(self, rows: Iterable[int], scores: Scores, rater: str, human_codes: Texts | None = None) -> Self:
        """Add one rater's scores or codes for the essays at these positions."""
        if not (isinstance(rater, str) and rater.strip()):
            raise TgodError("Give the rater's name.")
        keys = self._keys(rows)
        self.project_.rate(as_ratings(keys, self._trait, scores, Task(), human_codes, None, rater))
        return self

    def override(self, row: int, score: float, rater: str, reason: str) -> Self:
        """Correct one essay's final score, as after an appeal or a typo. Its earlier ratings stay in the log."""
        if np.isnan(given := as_scores([score], 1)[0]):
            raise TgodError("An override needs a score.")
        self._current().override(self._keys([row])[0], self._trait, given, "", rater, reason)
        return self

    def results(self) -> dict[str, np.ndarray]:
        """The columns of a scored table, `final` and `source` among them, after every rating so far."""
        return _columns(self._current(), self._trait, (*_DETAILS, *TraitResult._fields))

    def refit(self) -> Self:
        """Fit again, with the ratings that have come in. The audit's never train."""
        remembered = self._current().options  # a loaded model's settings are known only to it
        unchanged = remembered.get("method", "default") == self.method
        return self._fit(replace(self._options(), method=None if unchanged else self.method).compose(remembered)[0])

    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(self._model(), Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, overrides: Sequence[str] = ()) -> Self:
        """Open a saved model. `overrides` can set `device`, `precision` and `review.*`; all else froze at fit."""
        runtime, review = settings.for_saved_model(overrides)
        model = load_model(Path(folder), runtime)
        scorer = cls(model.provenance.method, scale=model.scale, seed=model.provenance.seed, overrides=overrides)
        scorer.scale_, scorer.model_, scorer._trait, scorer._review = model.scale, model, "", review
        return scorer

    def save_project(self, file: str | os.PathLike[str]) -> None:
        """Keep the essays, the log of ratings and the scores in one file. Unlike a model, it holds the essays' text."""
        save_project(self._current(), Path(file))

    def open_project(self, file: str | os.PathLike[str], trait: str = "") -> Self:
        """Go on with a saved project: `queue`, `rate`, `results` and `refit` work as they did before it was saved."""
        project = load_project(Path(file))
        if trait not in (traits := project.groups[""].task.scales):
            raise TgodError(f"{file} has no trait {trait!r}. Choose from: {', '.join(map(repr, traits))}.")
        self.project_, self._trait, self._traits = project, trait, {trait: self}
        self._review = getattr(self, "_review", {})
        return self

    def _options(self) -> settings.Options:
        return settings.Options(
            self.method, self.seed, self.language, self.glove, self.overrides, self.config_dir, self.rewards
        )

    def _project(
        self,
        texts: Texts,
        scores: Mapping[str, Scores | None],
        scales: Mapping[str, Scale | None],
        review: Mapping[str, Any],
        roles: Texts | None = None,
        human_codes: Texts | None = None,
    ) -> Project:
        if self.zero_means not in (None, "score", "unscored"):
            raise TgodError(f"zero_means is 'score' or 'unscored', not {self.zero_means!r}.")
        if not (essays := as_texts(texts)):
            raise TgodError("There are no texts.")
        given = {trait: as_scores(column, len(essays)) for trait, column in scores.items()}
        distribution = None if self.distribution is None else list(map(float, self.distribution))
        task = Task(scales, self.prompt or "", distribution, self.zero_means)
        responses = as_responses(essays, list(given.values()))
        project = Project(responses, {"": task}, RoutingPolicy.of(review))
        codes, stated = (None if column is None else as_texts(column) for column in (human_codes, roles))
        for trait, column in given.items():
            project.rate(as_ratings(list(project.responses), trait, column, task, codes, stated))
        return project

    def _fit_each(
        self,
        scorers: dict[str, Any],
        texts: Texts,
        scores: Mapping[str, Scores],
        roles: Texts | None,
        human_codes: Texts | None,
    ) -> None:
        scales = {trait: as_scale(scorer.scale) for trait, scorer in scorers.items()}
        setup, review = self._options().compose()
        project = self._project(texts, scores, scales, review, roles, human_codes)
        for trait, scorer in scorers.items():
            scorer.project_, scorer._trait, scorer._traits, scorer._review = project, trait, scorers, {}
        scorer._fit(setup)

    def _fit(self, setup: Setup) -> Self:
        with naming_settings(_PARAMETERS):
            models = (project := self.project_).fit(setup)[""]
        for trait, scorer in self._traits.items():
            scorer.model_, scorer.details_ = models.get(trait), _columns(project, trait, _DETAILS)
            scorer.scale_, scorer.transduction_ = project.groups[""].task.scales[trait], scorer.details_["predicted"]
            found = project.groups[""].diagnoses[trait]
            scorer.expected_agreement_ = found.agreement if found else None
            scorer.doubted_ = found.doubted if found else np.empty(0, int)
        return self

    def _applied(self, texts: Texts, scores: Scores | None) -> Project:
        model, essays, drifts = self._model(), as_texts(texts), dict[str, Drift]()
        models = {"": {self._trait: model}}
        given = as_scores(scores, len(essays))
        project = Project.for_models(as_responses(essays, [given]), models, self._review, self.zero_means)
        if essays:
            project.rate(as_ratings(list(project.responses), self._trait, given, project.groups[""].task))
        with naming_settings(_PARAMETERS):
            project.apply(models, drifts)
        _warn(drifts.values())
        return project

    def _keys(self, rows: Iterable[int]) -> list[str]:
        keys, rows = list(self._current().responses), list(rows)
        for row in rows:
            if isinstance(row, bool) or not isinstance(row, int | np.integer) or not 0 <= row < len(keys):
                raise TgodError(f"There is no essay at the position {row!r}: they run from 0 to {len(keys) - 1}.")
        return [keys[row] for row in rows]

    def _current(self) -> Project:
        if not hasattr(self, "project_"):
            raise NotFittedError("This Scorer has no essays yet. Call fit, or apply after Scorer.load.")
        return self.project_

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("This Scorer has no model yet. Call fit, or open one with Scorer.load.")
        if self.model_ is None:
            raise TgodError("With student=none there is no model: the cohort's scores are in transduction_.")
        return self.model_


def _columns(project: Project, trait: str, names: Sequence[str]) -> dict[str, np.ndarray]:
    rows = [result._asdict() | result.traits[trait]._asdict() for result in project.results().values()]
    words = ("code", "review", "source", "human_role")
    return {name: np.array([row[name] for row in rows], object if name in words else float) for name in names}


def _positions(project: Project, requests: Sequence[Request]) -> np.ndarray:
    wanted = {request.response.key for request in requests}
    return np.flatnonzero([key in wanted for key in project.responses])


def _warn(drifts: Iterable[Drift]) -> None:
    for drift in drifts:
        if drift.warning:
            log.warning(drift.warning)
