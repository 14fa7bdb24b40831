"""What the pipeline asks of a teacher."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np
from scipy.special import softmax

if TYPE_CHECKING:
    import torch

type Device = torch.device | str


@dataclass(frozen=True)
class Precedent:
    """The n labelled responses to another prompt, in terms that hold for any prompt."""

    signals: list[str]
    values: np.ndarray  # (n, signals), standardised over that prompt's cohort
    ranking: np.ndarray  # (n,) under the kinds of rubric that its labels favour
    scores: np.ndarray  # (n,) in standard deviations from the mean that was expected
    key: np.ndarray  # (n, K) the content of its key's view; K is 0 without a key
    key_mean: np.ndarray  # (K,) over the cohort
    key_variance: float
    words: float  # the median length
    n_levels: int
    surprise: np.ndarray  # how far the labels moved the prior's mean, as a share of the scale, and its log spread


@dataclass(frozen=True)
class HumanLabels:
    """All that a teacher learns of human scores. Levels count the scale's K points from zero."""

    rows: np.ndarray  # (n,)
    levels: np.ndarray  # (n,)
    anchors: np.ndarray  # (n,) true if chosen for its score, false if chosen blind
    n_levels: int
    expected_shares: np.ndarray | None = None  # (K,) such as last year's distribution
    trait: str = ""  # its name, which hints at what the raters reward
    precedents: Sequence[Precedent] = ()


@dataclass(frozen=True)
class ExpectedAgreement:
    """The QWK with a human that the unlabelled essays' scores will probably reach, and its 90% interval."""

    qwk: float
    low: float
    high: float
    with_more: dict[int, float]  # by the number of further ratings


@dataclass(frozen=True)
class Diagnosis:
    """What a teacher makes of its labels."""

    agreement: ExpectedAgreement
    rubrics: dict[str, float]  # the posterior probability of each kind
    doubted: np.ndarray  # the rows whose label is probably a slip
    reversed: bool  # the labels as a whole run against the writing
    may_be_reversed: bool  # they seem to, but are too few to be sure


class FittedHead(Protocol):
    """A teacher's own function from views to merits, which holds for new essays too."""

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """All that `HeadTeacher.load_head` needs."""

    def merits(self, views: Mapping[str, np.ndarray]) -> np.ndarray: ...


@dataclass(frozen=True)
class PseudoLabels:
    """A teacher's verdict on N essays."""

    levels: np.ndarray  # (N,)
    distribution: np.ndarray  # (N, K); all zero where no label reached the essay
    merit: np.ndarray  # (N,) unrounded, higher is better
    cuts: np.ndarray  # (K - 1,) the merit at which each level above the lowest starts
    probabilities: tuple[np.ndarray, np.ndarray] | None = None  # merits (G,), and the distribution at each (G, K)
    weights: Mapping[str, np.ndarray] | None = None  # by view, if the merit is linear in them
    diagnosis: Diagnosis | None = None
    head: FittedHead | None = None

    @classmethod
    def of(cls, merit: np.ndarray, labels: HumanLabels, distribution: np.ndarray | None = None) -> PseudoLabels:
        """From each essay's level, rounded or not. Without a `distribution`, the nearer a level the likelier."""
        if distribution is None:
            distribution = softmax(-np.abs(merit[:, None] - np.arange(labels.n_levels)), axis=1)
        cuts = np.arange(labels.n_levels - 1) + 0.5
        levels = np.searchsorted(cuts, merit)
        levels[labels.rows] = labels.levels
        return cls(levels, distribution, merit, cuts)

    @property
    def reached(self) -> np.ndarray:
        return self.distribution.sum(axis=1) > 0

    @property
    def positions(self) -> np.ndarray:
        """The teacher's own levels before rounding."""
        return positions_between(self.cuts, self.merit)


def positions_between(cuts: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """Each cut lies halfway between two levels. Beyond the last ones, levels keep their usual width."""
    inside = merits.clip(cuts[0], cuts[-1])
    width = np.ptp(cuts) / max(1, len(cuts) - 1) or 1
    return np.interp(inside, cuts, np.arange(len(cuts)) + 0.5) + (merits - inside) / width


class PreparedTeacher(Protocol):
    def teach(self, labels: HumanLabels) -> PseudoLabels: ...


class Teacher(ABC):
    """A teacher's settings, as a frozen dataclass."""

    uses_device: ClassVar[bool] = True  # false spares the second that importing torch takes

    @abstractmethod
    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> PreparedTeacher:
        """Do the work that needs no labels, once for all draws. Each view is (N, dimensions)."""


class HeadTeacher(Teacher):
    """A teacher whose pseudo labels come with a `head`, so that it needs no student."""

    @abstractmethod
    def load_head(self, arrays: dict[str, np.ndarray]) -> FittedHead: ...


@dataclass(frozen=True)
class History:
    """Another prompt's essays, all scored on their own scale, in the same views as the cohort."""

    views: Mapping[str, np.ndarray]
    levels: np.ndarray


class HistoryTeacher(Teacher):
    """A teacher that first learns from another prompt."""

    def prepare(self, views: Mapping[str, np.ndarray], device: Device) -> PreparedTeacher:
        raise TypeError("this teacher needs a history: call prepare_with")

    @abstractmethod
    def prepare_with(self, views: Mapping[str, np.ndarray], history: History, device: Device) -> PreparedTeacher: ...


def joined(views: Mapping[str, np.ndarray]) -> np.ndarray:
    """The views side by side, each centred and with a total variance of 1."""
    centre, spread = joining(views)
    return (np.hstack(list(views.values())) - centre) / spread


def joining(views: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """What `joined` takes from each column, and then divides it by."""
    spreads = [np.full(v.shape[1], np.sqrt(v.var(axis=0, dtype=float).sum() or 1)) for v in views.values()]
    return np.concatenate([view.mean(axis=0, dtype=float) for view in views.values()]), np.concatenate(spreads)
