"""The Python interface, in scikit-learn's manner."""

import logging
import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from teachers.ranking import Ranking
from tgod import settings
from tgod.data.essays import is_scorable
from tgod.data.labels import ANCHOR, Labels, check_labels, expected_shares
from tgod.errors import TgodError
from tgod.evaluation.agreement import quadratic_weighted_kappa
from tgod.method import Method
from tgod.model import Model
from tgod.model_folder import load_model, save_model
from tgod.pipeline import Cohort
from tgod.runtime import Runtime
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
    seed : the same seed gives the same scores on the same machine.
    glove : a file of GloVe vectors or the name of one of Stanford's sets, for methods that use them.
    overrides : settings to change, as ["KEY=VALUE", ...].
    config_dir : a folder of your own methods, views, teachers and students, laid out as conf/ is.

    Attributes
    ----------
    scale_ : the scale in use.
    transduction_ : (n_essays,) the scores of the essays given to `fit`; NaN where there is no text.
    """

    scale_: Scale
    transduction_: np.ndarray
    model_: Model | None

    def __init__(
        self,
        method: str = "default",
        *,
        scale: Scale | str | Sequence[float] | None = None,
        distribution: Sequence[float] | None = None,
        language: str | None = None,
        seed: int = 0,
        glove: str | os.PathLike[str] | None = None,
        overrides: Sequence[str] = (),
        config_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self.method = method
        self.scale = scale
        self.distribution = distribution
        self.language = language
        self.seed = seed
        self.glove = glove
        self.overrides = overrides
        self.config_dir = config_dir

    def fit(
        self, texts: Iterable[str | None], scores: Iterable[float | None], roles: Iterable[str | None] | None = None
    ) -> Self:
        """Learn from the whole cohort. A score is None or NaN where no human gave one.

        A role is "anchor" for an essay chosen for its score and "sample" for one chosen blind. Where it is
        not given, it is judged from how the scores are spread.
        """
        essays, given = _paired(texts, scores)
        stated = None if roles is None else _as_texts(roles)
        if stated is not None and len(stated) != len(essays):
            raise TgodError(f"There are {len(essays)} texts but {len(stated)} roles. Use None where it is not known.")
        labels = check_labels(essays, given, _as_scale(self.scale), lambda row: f"Essay {row}", stated)
        if unused := sum(not math.isnan(score) for score in given) - len(labels.rows):
            log.info("Human scores left unused because their row has no text: %d", unused)
        method, runtime = self.compose()
        if isinstance(method.teacher, Ranking):
            labels = self._with_expectations(labels)
        elif self.distribution is not None:
            raise TgodError(f"The method {self.method!r} has no use for a score distribution.")

        scorable = _scorable(essays)
        fit = Cohort([essays[row] for row in scorable], method, runtime).fit(labels, int(self.seed))
        self.scale_, self.model_ = labels.scale, fit.model
        self.transduction_ = _spread(fit.scores, scorable, len(essays))
        return self

    def pick(self, texts: Iterable[str | None], count: int, scores: Iterable[float | None] | None = None) -> np.ndarray:
        """The positions of the `count` texts most worth a human's score, on top of any `scores`. Needs no fit."""
        essays = _as_texts(texts)
        _, given = _paired(essays, [None] * len(essays) if scores is None else scores)
        if not (scorable := _scorable(essays)):
            raise TgodError("There is no essay to pick: every text is empty.")
        labelled = np.flatnonzero(~np.isnan(given)[scorable])
        cohort = Cohort([essays[row] for row in scorable], *self.compose())
        return np.sort(np.array(scorable)[cohort.pick(count, labelled, int(self.seed))])

    def predict(self, texts: Iterable[str | None]) -> np.ndarray:
        """A score on the scale for each text, and NaN where there is no text."""
        model, essays = self._model(), _as_texts(texts)
        scorable = _scorable(essays)
        return _spread(model.score([essays[row] for row in scorable]), scorable, len(essays))

    def score(self, texts: Iterable[str | None], scores: Iterable[float | None]) -> float:
        """Quadratic weighted kappa against the human scores that are given."""
        essays, given = _paired(texts, scores)
        rows = [row for row in _scorable(essays) if not math.isnan(given[row])]
        return quadratic_weighted_kappa([given[row] for row in rows], self.predict([essays[row] for row in rows]))

    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(self._model(), Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, overrides: Sequence[str] = ()) -> Self:
        """Open a saved model. `overrides` can set `device` and `precision`; all else froze at fit."""
        for override in overrides:
            if override.partition("=")[0] not in ("device", "precision"):
                raise TgodError(f"A saved model cannot change {override!r}: only device and precision can be set.")
        model = load_model(Path(folder), settings.runtime_from(settings.compose("default", overrides)))
        scorer = cls(model.provenance.method, scale=model.scale, seed=model.provenance.seed, overrides=overrides)
        scorer.scale_, scorer.model_ = model.scale, model
        return scorer

    def compose(self) -> tuple[Method, Runtime]:
        """The settings that `fit` would use."""
        if not isinstance(self.seed, numbers.Integral) or not 0 <= self.seed < 2**63:
            raise TgodError(f"The seed must be a whole number, zero or more, not {self.seed!r}.")
        glove = None if self.glove is None else os.fspath(self.glove)
        config = settings.compose(self.method, self.overrides, self.config_dir, glove=glove, language=self.language)
        return settings.method_from(config), settings.runtime_from(config)

    def _with_expectations(self, labels: Labels) -> Labels:
        if labels.unstated.any():
            kind = "anchors, chosen by score" if labels.assumed_role == ANCHOR else "a sample, chosen blind"
            log.info(
                "Taking %d human scores as %s. If that is wrong, say anchor or sample in a `role` column.",
                labels.unstated.sum(),
                kind,
            )
        if self.distribution is None:
            return labels
        return replace(labels, expected_shares=expected_shares(self.distribution, labels.scale))

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("This Scorer has no model yet. Call fit, or open one with Scorer.load.")
        if self.model_ is None:
            raise TgodError("With student=none there is no model: the cohort's scores are in transduction_.")
        return self.model_


def _as_scale(scale: Scale | str | Sequence[float] | None) -> Scale | None:
    if scale is None or isinstance(scale, Scale):
        return scale
    return Scale.parse(scale if isinstance(scale, str) else ":".join(map(str, scale)))


def _paired(texts: Iterable[str | None], scores: Iterable[float | None]) -> tuple[list[str], list[float]]:
    essays, given = _as_texts(texts), []
    for row, score in enumerate(scores):
        if not _is_missing(score) and not (isinstance(score, numbers.Real) and math.isfinite(score)):
            raise TgodError(f"Essay {row}: the score {score!r} is not a number. Use None where there is none.")
        given.append(math.nan if score is None or _is_missing(score) else float(score))
    if len(essays) != len(given):
        raise TgodError(f"There are {len(essays)} texts but {len(given)} scores. Use None for unscored essays.")
    return essays, given


def _as_texts(texts: Iterable[str | None]) -> list[str]:
    # Each of these can be iterated, but gives characters or column names.
    if isinstance(texts, str | Mapping) or getattr(texts, "ndim", 1) != 1:
        raise TgodError("Give the texts as a list or a single column, with one string for each essay.")
    essays = []
    for row, text in enumerate(texts):
        if not isinstance(text, str) and not _is_missing(text):
            raise TgodError(f"Essay {row} is of type {type(text).__name__}, not a string.")
        essays.append(text if isinstance(text, str) else "")
    return essays


def _is_missing(value: Any) -> bool:
    """None, NaN or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, numbers.Real) and math.isnan(value))


def _scorable(essays: list[str]) -> list[int]:
    return [row for row, text in enumerate(essays) if is_scorable(text)]


def _spread(scores: np.ndarray, rows: list[int], count: int) -> np.ndarray:
    spread = np.full(count, math.nan)
    spread[rows] = scores
    return spread
