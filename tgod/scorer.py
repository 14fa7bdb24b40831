"""The Python interface, in scikit-learn's manner."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from tgod import settings
from tgod.data.arguments import ScaleLike, Scores, Texts, as_column, as_scale, as_scores, as_texts
from tgod.data.codes import as_code
from tgod.data.essays import is_scorable, key_hashes, row_keys
from tgod.data.labels import OTHER, Labels, check_labels, settled_roles
from tgod.errors import TgodError
from tgod.evaluation.agreement import quadratic_weighted_kappa
from tgod.model import Assessment, Drift, Model
from tgod.model_folder import load_model, save_model
from tgod.operations.explanation import Explanation, explain
from tgod.operations.fitting import ScoringCohort, Setup
from tgod.operations.routing import Review
from tgod.scale import Scale

log = logging.getLogger(__name__)


class Scorer(BaseEstimator):
    """Scores essays on one prompt from a few human scores.

    Parameters
    ----------
    method : "default", "paper" or a baseline such as "length".
    scale : a `Scale`, "MIN:MAX[:STEP]" or (min, max[, step]). If None, it is inferred where the
        scores can show it.
    distribution : last year's count or share of each score, lowest first.
    language : a code such as "en" or "de". If None, it is judged from the essays.
    prompt : the text of the task and its reading passage, so that copies of it get a code.
    seed : the same seed gives the same scores on the same machine.
    glove : a file of GloVe vectors or the name of one of Stanford's sets, for methods that use them.
    overrides : settings to change, as ["KEY=VALUE", ...].
    config_dir : a folder of your own methods, views, teachers and students, laid out as conf/ is.

    Attributes
    ----------
    scale_ : the scale in use.
    transduction_ : (n_essays,) the scores of the essays given to `fit`; NaN where one has a condition code.
    details_ : what `details` gives, for those essays.
    """

    scale_: Scale
    transduction_: np.ndarray
    details_: dict[str, np.ndarray]
    model_: Model | None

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
        essays = as_texts(texts)
        return ScoringCohort(essays, self.setup(), [as_scores(scores, len(essays))]).pick(count)

    def predict(self, texts: Texts) -> np.ndarray:
        """A score on the scale for each text, and NaN where it has a condition code."""
        return self._assess(as_texts(texts), []).predicted

    def details(self, texts: Texts, scores: Scores | None = None) -> dict[str, np.ndarray]:
        """The columns predicted, code, confidence, low, high and review. A text with a human score is not coded."""
        essays = as_texts(texts)
        given = as_scores(scores, len(essays))
        result = self._assess(essays, np.flatnonzero(~np.isnan(given)).tolist())
        return self._details(essays, result, self._model().roles(row_keys(essays), given, [""] * len(essays)))

    def explain(self, text: str, cohort: Texts = ()) -> Explanation:
        """Why `text` gets its score. The nearest human-scored essays are looked for in `cohort`."""
        return explain(self._model(), as_texts([text])[0], as_texts(cohort))

    def score(self, texts: Texts, scores: Scores) -> float:
        """Quadratic weighted kappa against the human scores that are given."""
        essays = as_texts(texts)
        given = as_scores(scores, len(essays))
        rows = [row for row, text in enumerate(essays) if is_scorable(text) and not math.isnan(given[row])]
        predicted = self._model().assess([essays[row] for row in rows], range(len(rows))).predicted
        return quadratic_weighted_kappa([given[row] for row in rows], predicted)

    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(self._model(), Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, overrides: Sequence[str] = ()) -> Self:
        """Open a saved model. `overrides` can set `device`, `precision` and `review.*`; all else froze at fit."""
        model = load_model(Path(folder), settings.for_saved_model(overrides)[0])
        scorer = cls(model.provenance.method, scale=model.scale, seed=model.provenance.seed, overrides=overrides)
        scorer.scale_, scorer.model_ = model.scale, model
        return scorer

    def setup(self) -> Setup:
        """The settings that `fit` would use."""
        parameters = self.get_params()
        del parameters["scale"]
        return Setup.compose(**parameters)

    def _fit_each(
        self,
        scorers: Mapping[str, Self],
        texts: Texts,
        scores: Mapping[str, Scores],
        roles: Texts | None,
        human_codes: Texts | None,
    ) -> None:
        essays = as_texts(texts)
        given = {trait: as_scores(column, len(essays)) for trait, column in scores.items()}
        stated, codes = as_column(roles, len(essays), "roles"), as_column(human_codes, len(essays), "human codes")
        labels = {trait: scorer._labels(essays, given[trait], stated) for trait, scorer in scorers.items()}
        setup = self.setup()
        cohort = ScoringCohort(essays, setup, list(given.values()), list(map(as_code, codes)), stated)
        for trait, scorer in scorers.items():
            scorer.model_, result = cohort.fit(labels[trait])
            scorer.scale_, scorer.transduction_ = labels[trait].scale, result.predicted
            rated = settled_roles(given[trait], stated, labels[trait].assumed_role)
            rated[(rated == "") & (cohort.human_codes != "")] = OTHER
            scorer.details_ = scorer._details(essays, result, rated, setup.review)

    def _labels(self, essays: list[str], scores: list[float], roles: list[str]) -> Labels:
        return check_labels(essays, scores, as_scale(self.scale), lambda row: f"Essay {row}", roles)

    def _assess(self, essays: list[str], human_scored: list[int]) -> Assessment:
        result = self._model().assess(essays, human_scored)
        if warning := Drift().add(result).warning:
            log.warning(warning)
        return result

    def _details(
        self, essays: list[str], result: Assessment, roles: np.ndarray, review: Review | None = None
    ) -> dict[str, np.ndarray]:
        own = [override for override in self.overrides if override.startswith("review.")]
        review = review or settings.for_saved_model(own)[1]
        reasons = review.reasons(
            review.in_audit(key_hashes(essays), int(self.seed)), result.code, result.confidence, roles
        )
        return {name: column for name, column in vars(result).items() if name != "novelty"} | {"review": reasons}

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("This Scorer has no model yet. Call fit, or open one with Scorer.load.")
        if self.model_ is None:
            raise TgodError("With student=none there is no model: the cohort's scores are in transduction_.")
        return self.model_
