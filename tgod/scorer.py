"""The Python interface, in scikit-learn's manner."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from teachers.base import ExpectedAgreement
from tgod.agreement import quadratic_weighted_kappa
from tgod.arguments import (
    ScaleLike,
    Scored,
    Scores,
    Signals,
    Texts,
    as_essays,
    as_project,
    as_ratings,
    as_responses,
    as_scale,
    as_scored,
    as_scores,
    as_signals,
    as_texts,
)
from tgod.columns import as_written, columns_of, positions_of
from tgod.engine.explanation import Explanation, explain
from tgod.engine.model import Model
from tgod.engine.model_folder import load_model, save_model
from tgod.engine.predictions import Drift, Predictions
from tgod.errors import TgodError, naming_settings
from tgod.review.project import Project
from tgod.review.results import TraitResult
from tgod.review.setup import Setup
from tgod.scale import Scale
from tgod.settings import Options, for_saved_model, literal
from tgod.store import load_project, save_project
from tgod.text.task import Task, ZeroMeans

_DETAILS = ("predicted", "code", "confidence", "low", "high", "review")
_PARAMETERS = {name: f"{name}=" for name in ("scale", "glove", "prompt", "key", "rubric", "judge")}
_PARAMETERS |= {
    "check_direction": "overrides=['teacher.check_direction=false']",
    "fast": "method='fast'",
    "zero_means": "zero_means='unscored' or zero_means='score'",
}

log = logging.getLogger(__name__)


class Scorer(RegressorMixin, BaseEstimator):
    """Scores essays on one prompt from a few human scores.

    Parameters
    ----------
    method : "default", "fast" (which needs no download), "paper" or a baseline such as "length".
    scale : a `Scale`, "MIN:MAX[:STEP]", (min, max[, step]), or the levels from the lowest, as in "F,D,C,B,A".
        On a scale of words, scores are given and returned as those words, with None for NaN.
        If None, it is inferred where the scores can show it.
    distribution : last year's count or share of each score, lowest first.
    language : a code such as "en" or "de". If None, it is judged from the essays.
    prompt : the text of the task and its reading passage, so that copies of it get a code.
    seed : the same seed gives the same scores on the same machine.
    glove : a file of GloVe vectors or the name of one of Stanford's sets, for methods that use them.
    overrides : settings to change, as ["KEY=VALUE", ...].
    config_dir : a folder of your own methods, views, teachers and students, laid out as conf/ is.
    zero_means : "unscored" if the scores have 0 where nobody has marked, or "score" if the zeros are real.
    rewards : what the rubric rewards, from "development", "source", "craft", "language" and "facts".
    key : the answer key's text, with a point or a reference answer on each line.
    rubric, judge : the rubric's text, and a language model that scores by it as one more signal.
    judge_url : an OpenAI-compatible server for the judge. The essays are sent there.
    judge_budget : the most essays that the judge reads.
    anchors : (texts, scores) of scored responses to this prompt that are not part of the cohort.
    history : (texts, scores, prompts) of scored responses to other prompts.
    coded : what `predict` gives a text with a condition code: "nan", or "lowest" for tools that need a number.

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
        key: str | Sequence[str] | None = None,
        rubric: str | None = None,
        judge: str | os.PathLike[str] | None = None,
        judge_url: str | None = None,
        judge_budget: int | None = None,
        anchors: Scored = None,
        history: Scored = None,
        coded: Literal["nan", "lowest"] = "nan",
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
        self.key = key
        self.rubric = rubric
        self.judge = judge
        self.judge_url = judge_url
        self.judge_budget = judge_budget
        self.anchors = anchors
        self.history = history
        self.coded = coded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        return replace(tags, input_tags=replace(tags.input_tags, one_d_array=True, string=True))

    def fit(
        self,
        X: Texts,
        y: Scores,
        roles: Texts | None = None,
        human_codes: Texts | None = None,
        signals: Signals = None,
    ) -> Self:
        """Learn from the whole cohort, `X`. A score in `y` is None or NaN where no human gave one.

        A role is "anchor" (chosen for its score), "sample" (chosen blind), "routed" (sent for review) or "audit",
        which never trains. Where it is not given, it is judged from how the scores are spread. `human_codes` marks
        the responses that a human found unscorable, and teaches the engine to code others like them.
        `signals` are outside scores, such as another engine's: one list, or several by name.
        """
        self._fit_each({"": self}, X, {"": y}, roles=roles, human_codes=human_codes, signals=signals)
        return self

    def fit_traits(
        self,
        texts: Texts,
        scores: Mapping[str, Scores],
        scales: Mapping[str, ScaleLike] | None = None,
        roles: Texts | None = None,
        human_codes: Texts | None = None,
        signals: Signals = None,
    ) -> dict[str, Self]:
        """A fitted copy of this scorer for each trait in `scores`. They share the work on the essays."""
        copies = {trait: clone(self).set_params(scale=(scales or {}).get(trait, self.scale)) for trait in scores}
        self._fit_each(copies, texts, scores, roles=roles, human_codes=human_codes, signals=signals)
        return copies

    def fit_prompts(
        self,
        texts: Texts,
        scores: Scores,
        prompts: Iterable[object],
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        roles: Texts | None = None,
        signals: Signals = None,
    ) -> dict[str, Self]:
        """A fitted copy of this scorer for each of the `prompts`. Small questions share what their scores teach.

        `settings` gives a prompt its own `scale`, `key`, `prompt` or `rubric`. Each copy knows its own essays only.
        """
        own = {str(name): dict(changes) for name, changes in (settings or {}).items()}
        if unknown := {name for changes in own.values() for name in changes} - {"scale", "key", "prompt", "rubric"}:
            raise TgodError(f"A prompt can have its own scale, key, prompt and rubric, but not {min(unknown)!r}.")
        copies, (setup, review) = dict[str, Self](), self._setup()

        def task_of(name: str) -> Task:
            copies[name] = copy = clone(self).set_params(**own.pop(name, {}), anchors=None, history=None)
            return copy._task({"": as_scale(copy.scale)})

        project = as_project(texts, {"": scores}, task_of, review, roles=roles, signals=signals, prompts=prompts)
        if own:
            raise TgodError(f"There are settings for the prompt {min(own)!r}, which no essay answers.")
        with naming_settings(_PARAMETERS):
            models = self._with_earlier_scores(project).fit(setup)
        for name, copy in copies.items():
            copy.project_, copy._trait, copy._traits, copy._review = project.only(name), "", {"": copy}, {}
            copy._adopt(models.get(name, {}))
        return copies

    def pick(self, texts: Texts, count: int, scores: Scores | None = None, signals: Signals = None) -> np.ndarray:
        """The positions of the `count` texts most worth a human's score, on top of any `scores`. Needs no fit."""
        scale = own if (own := as_scale(self.scale)) and (self.judge or own.names) else None
        project = as_project(texts, {"": scores}, lambda _: self._task({"": scale}), {}, signals=signals)
        with naming_settings(_PARAMETERS):
            return positions_of(project, self._with_earlier_scores(project).pick(count, self._setup()[0]))

    def predict(self, X: Texts, signals: Signals = None) -> np.ndarray:
        """A score on the scale for each text, and NaN where it has a condition code."""
        return as_written(self._predicted(X, signals).predicted, self.scale_)

    def predict_unrounded(self, X: Texts, signals: Signals = None) -> np.ndarray:
        """Each within half a step of the score that `predict` gives. On a scale of words, they are ranks from 1."""
        return self._predicted(X, signals).unrounded

    def predict_proba(self, X: Texts, signals: Signals = None) -> np.ndarray:
        """(texts, scores): the probability that a human gives each score of the scale, from the lowest."""
        return self._predicted(X, signals).probabilities

    def details(self, texts: Texts, scores: Scores | None = None, signals: Signals = None) -> dict[str, np.ndarray]:
        """The columns predicted, code, confidence, low, high and review. A text with a human score is not coded."""
        return columns_of(self._applied(texts, scores, signals), self._trait, _DETAILS)

    def explain(self, text: str, cohort: Texts = (), signals: Signals = None) -> Explanation:
        """Why `text` gets its score. The nearest human-scored essays are looked for in `cohort`."""
        others = [(response.key, response.text) for response in as_responses(as_texts(cohort), [])]
        outside = [own for (own,) in self._signals(signals, 1).values()]
        return explain(self._model(), as_essays([text])[0], others, signals=outside)

    def score(self, X: Texts, y: Scores, signals: Signals = None) -> float:
        """Quadratic weighted kappa against the human scores that are given. A coded text counts as the lowest score."""
        predicted = self._predicted(X, signals).predicted
        predicted, given = map(self.scale_.rank, (predicted, np.array(as_scores(y, len(predicted), [self.scale_]))))
        rated = ~np.isnan(given)
        return quadratic_weighted_kappa(given[rated], np.nan_to_num(predicted[rated], nan=self.scale_.minimum))

    def apply(self, texts: Texts, scores: Scores | None = None, signals: Signals = None) -> Self:
        """Score a new cohort with this model. It takes the place of `project_`, so that it can be rated in turn."""
        self.project_, self._traits = self._applied(texts, scores, signals), {self._trait: self}
        return self

    def queue(self) -> np.ndarray:
        """The positions of the essays that wait for a rating, or for a third one."""
        requests = [*self._current().queue(), *self.project_.disputes()]
        return positions_of(self.project_, [request for request in requests if self._trait in request.scales])

    def rate(self, rows: Iterable[int], scores: Scores, rater: str, human_codes: Texts | None = None) -> Self:
        """Add one rater's scores or codes for the essays at these positions."""
        if not (isinstance(rater, str) and rater.strip()):
            raise TgodError("Give the rater's name.")
        keys = self._keys(rows)
        self.project_.rate(
            as_ratings(keys, self._trait, self._scores(scores, len(keys)), Task(), human_codes, None, rater)
        )
        return self

    def override(self, row: int, score: float | str, rater: str, reason: str) -> Self:
        """Correct one essay's final score, as after an appeal or a typo. Its earlier ratings stay in the log."""
        if np.isnan(given := self._scores([score], 1)[0]):
            raise TgodError("An override needs a score.")
        self._current().override(self._keys([row])[0], self._trait, given, "", rater, reason)
        return self

    def results(self) -> dict[str, np.ndarray]:
        """The columns of a scored table, `final` and `source` among them, after every rating so far."""
        return columns_of(self._current(), self._trait, (*_DETAILS, *TraitResult._fields))

    def refit(self) -> Self:
        """Fit again, with the ratings that have come in. The audit's never train."""
        remembered = self._current().options  # a loaded model's settings are known only to it
        unchanged = remembered.get("method", "default") == self.method
        return self._fit(self._setup(remembered, None if unchanged else self.method)[0])

    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(self._model(), Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, overrides: Sequence[str] = ()) -> Self:
        """Open a saved model. `overrides` can set `device`, `precision` and `review.*`; all else froze at fit.

        Its parameters are those that it was fitted with, so that `clone` gives the same method.
        """
        runtime, review = for_saved_model(overrides)
        model = load_model(Path(folder), runtime)
        task, options = (model.settings.get(name, {}) for name in ("task", "options"))
        routing = [f"review.{name}={literal(value)}" for name, value in model.settings.get("review", {}).items()]
        given: Any = {name: task.get(name) or None for name in ("distribution", "zero_means", "key", "rubric")}
        scorer = cls(
            model.provenance.method,
            scale=model.scale,
            seed=model.provenance.seed,
            language=options.get("language"),
            overrides=[*(options.get("overrides") or []), *routing, *overrides],
            prompt=task.get("passage") or None,
            **given,
        )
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

    def _setup(
        self, remembered: Mapping[str, Any] | None = None, method: str | None = None
    ) -> tuple[Setup, dict[str, Any]]:
        judge = {"model": self.judge, "url": self.judge_url, "budget": self.judge_budget}
        files = [f"{name}_file" for name in ("anchors", "history") if getattr(self, name) is not None]
        chosen = self.method if remembered is None else method
        options = Options(
            chosen, self.seed, self.language, self.glove, self.overrides, self.config_dir, self.rewards, judge, files
        )
        with naming_settings(_PARAMETERS):
            return options.compose(remembered)

    def _task(self, scales: Mapping[str, Scale | None]) -> Task:
        if self.zero_means not in (None, "score", "unscored"):
            raise TgodError(f"zero_means is 'score' or 'unscored', not {self.zero_means!r}.")
        distribution = None if self.distribution is None else list(map(float, self.distribution))
        key = self.key if isinstance(self.key, str) else "\n".join(as_texts(self.key or []))
        return Task(scales, self.prompt or "", distribution, self.zero_means, key, self.rubric or "")

    def _with_earlier_scores(self, project: Project) -> Project:
        traits = project.prompts()[0].task.scales
        project.anchors = as_scored(self.anchors, traits, "anchors")
        project.history = as_scored(self.history, traits, "history")
        return project

    def _predicted(self, texts: Texts, signals: Signals) -> Predictions:
        if self.coded not in ("nan", "lowest"):
            raise TgodError(f"coded is 'nan' or 'lowest', not {self.coded!r}.")
        essays = as_essays(texts)
        outside = np.array(list(self._signals(signals, len(essays)).values()), float).T
        predictions = self._model().predict(essays, outside=outside if outside.size else None, with_probabilities=True)
        _warn([Drift().add(predictions)])
        if self.coded == "lowest":
            rows, lowest = predictions.code != "", self.scale_.points[0]
            predictions.predicted[rows] = predictions.unrounded[rows] = lowest
            predictions.probabilities[rows] = np.arange(self.scale_.n_levels) == 0
        return predictions

    def _scores(self, scores: Scores, count: int) -> list[float]:
        return as_scores(scores, count, [self._current().groups[""].task.scales[self._trait]])

    def _signals(self, signals: Signals, count: int) -> dict[str, list[float]]:
        return as_signals(signals, count, self._model().settings.get("task", {}).get("signals", ()))

    def _fit_each(self, scorers: dict[str, Any], texts: Texts, scores: Mapping[str, Scores], **columns: Any) -> None:
        scales = {trait: as_scale(scorer.scale) for trait, scorer in scorers.items()}
        setup, review = self._setup()
        project = as_project(texts, scores, lambda _: self._task(scales), review, **columns)
        for trait, scorer in scorers.items():
            scorer.project_, scorer._trait, scorer._traits, scorer._review = project, trait, scorers, {}
        scorer._fit(setup)

    def _fit(self, setup: Setup) -> Self:
        with naming_settings(_PARAMETERS):
            return self._adopt(self._with_earlier_scores(self.project_).fit(setup)[""])

    def _adopt(self, models: Mapping[str, Model]) -> Self:
        group = (project := self.project_).groups[""]
        for trait, scorer in self._traits.items():
            scorer.model_, scorer.details_ = models.get(trait), columns_of(project, trait, _DETAILS)
            scorer.scale_, scorer.transduction_ = group.task.scales[trait], scorer.details_["predicted"]
            found = group.diagnoses.get(trait)
            scorer.expected_agreement_ = found.agreement if found else None
            scorer.doubted_ = found.doubted[found.doubted < len(group.responses)] if found else np.empty(0, int)
        return self

    def _applied(self, texts: Texts, scores: Scores | None, signals: Signals) -> Project:
        model, essays, drifts = self._model(), as_texts(texts), dict[str, Drift]()
        model = replace(model, settings={name: own for name, own in model.settings.items() if name != "unfitted"})
        models = {"": {self._trait: model}}
        given = as_scores(scores, len(essays), [model.scale])
        responses = as_responses(essays, [given], self._signals(signals, len(essays)))
        project = Project.for_models(responses, models, self._review, self.zero_means)
        if essays:
            project.rate(
                as_ratings(list(project.responses), self._trait, given, project.groups[""].task), may_be_means=True
            )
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
        if self.model_ is None and (problem := self.project_.groups[""].unfitted.get(self._trait)):
            raise TgodError(f"There is no model. {problem}")
        if self.model_ is None:
            raise TgodError("With student=none there is no model: the cohort's scores are in transduction_.")
        return self.model_


def _warn(drifts: Iterable[Drift]) -> None:
    for drift in drifts:
        if drift.warning:
            log.warning(drift.warning)
