"""Teachers that fit a scikit-learn estimator to the labelled essays alone."""

import logging
import pkgutil
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline, make_pipeline

from teachers.base import Device, HeadTeacher, HumanLabels, PseudoLabels

TUNING_SHARE = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Supervised(HeadTeacher):
    name: str
    estimator: str  # the class of a classifier or a regressor
    parameters: dict[str, Any]
    grid: dict[str, list[Any]]  # candidates, of which a held-out share of the labels picks one
    pca: int | None  # dimensions to keep, fitted on the essays that train
    uses_device: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.pca is not None and self.pca < 1:
            raise ValueError("pca must be positive or null")
        try:
            if not hasattr(kind := pkgutil.resolve_name(self.estimator), "get_params"):
                raise TypeError("it is no scikit-learn estimator")
            kind(**self.parameters | ParameterGrid(self.grid)[0])
        except (ImportError, AttributeError, TypeError) as error:
            raise ValueError(f"cannot make a {self.estimator}: {error}") from error

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> _Prepared:
        return _Prepared(self, np.hstack(list(views.values()), dtype=float))

    def load_head(self, arrays: dict[str, np.ndarray]) -> _Head:
        """An estimator could only be stored as a pickle, so it is fitted again to the same examples."""
        choice = list(ParameterGrid(self.grid))[int(arrays["choice"][0])]
        head = _Head(self.fitted(arrays["features"], arrays["levels"], choice), arrays)
        if not np.allclose(head.model.predict(arrays["features"]), arrays["fitted"], atol=1e-3):
            log.warning("This scikit-learn fits the saved %s differently, so its scores may have moved.", self.name)
        return head

    def fitted(self, features: np.ndarray, levels: np.ndarray, choice: dict[str, Any]) -> Pipeline:
        estimator = pkgutil.resolve_name(self.estimator)(**self.parameters | choice)
        if "random_state" in estimator.get_params() and "random_state" not in self.parameters:
            estimator.set_params(random_state=0)
        reduction = [PCA(min(self.pca, *features.shape), random_state=0)] if self.pca else []
        with warnings.catch_warnings():
            # A cap on iterations is part of a head's settings, and one essay for each score is the very task.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            return make_pipeline(*reduction, estimator).fit(features, levels)


@dataclass(frozen=True)
class _Head:
    model: Pipeline
    arrays: dict[str, np.ndarray]

    def merits(self, views: Mapping[str, np.ndarray]) -> np.ndarray:
        return self.model.predict(np.hstack(list(views.values()), dtype=float))


@dataclass(frozen=True)
class _Prepared:
    settings: Supervised
    features: np.ndarray

    def teach(self, labels: HumanLabels) -> PseudoLabels:
        features, choice = self.features[labels.rows], self._best_choice(labels)
        model = self.settings.fitted(features, labels.levels, choice)
        merit, distribution = model.predict(self.features), None
        if is_classifier(model) and hasattr(model, "predict_proba"):
            distribution = np.zeros((len(merit), labels.n_levels))
            distribution[:, model.classes_] = model.predict_proba(self.features)
        number = np.array([list(ParameterGrid(self.settings.grid)).index(choice)])
        arrays = {"features": features, "levels": labels.levels, "choice": number, "fitted": merit[labels.rows]}
        return replace(PseudoLabels.of(merit, labels, distribution), head=_Head(model, arrays))

    def _best_choice(self, labels: HumanLabels) -> dict[str, Any]:
        choices = list(ParameterGrid(self.settings.grid))
        held_out = tuning_split(labels.levels)
        if len(choices) == 1 or len(np.unique(labels.levels[held_out])) < 2:
            return choices[len(choices) // 2]
        features, levels = self.features[labels.rows], labels.levels

        def agreement(choice: dict[str, Any]) -> float:
            model = self.settings.fitted(features[~held_out], levels[~held_out], choice)
            predicted = model.predict(features[held_out]).round().clip(0, labels.n_levels - 1).astype(int)
            return cohen_kappa_score(levels[held_out], predicted, labels=range(labels.n_levels), weights="quadratic")

        return max(choices, key=agreement)


def tuning_split(levels: np.ndarray) -> np.ndarray:
    """True for a random quarter of each level's essays. Rounding down leaves every level something to train on."""
    order = np.random.default_rng(0).permutation(len(levels))
    held_out = np.zeros(len(levels), bool)
    for level in np.unique(levels):
        rows = order[levels[order] == level]
        held_out[rows[: int(TUNING_SHARE * len(rows))]] = True
    return held_out
