"""Final scores, sources and disputes, derived from what is on record for one response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tgod.engine.labels import AUDIT, OTHER, ROUTED
from tgod.review.policy import DISPUTED, NOT_SCORED, PARTLY_RATED, RoutingPolicy
from tgod.review.ratings import Rating
from tgod.scale import Scale

ENGINE, ENGINE_CODE, HUMAN, HUMAN_CODE = "engine", "code", "human", "human code"
RESOLUTION, UNRESOLVED, OVERRIDE = "resolution", "unresolved", "override"
PROVISIONAL = "provisional"  # the engine's, from a key and no human score


class Prediction(NamedTuple):
    """The numbers are None where the engine gave a code."""

    score: float | None = None
    confidence: float | None = None
    low: float | None = None
    high: float | None = None
    model: str = ""
    trained_as: str = ""  # the role in which this response trained that model
    source: str = ENGINE
    flag: str = ""  # the engine's own reason for review


UNFITTED = Prediction(flag=NOT_SCORED)  # its prompt has no model for the trait, and perhaps no known scale


@dataclass(slots=True)
class Record:
    """All that a project knows of one response."""

    ratings: tuple[Rating, ...] = ()  # only ever added to
    predictions: dict[str, Prediction] = field(default_factory=dict)  # the latest model's, by trait
    code: str = ""  # the engine's
    reason: str = ""  # why it was sent for review; it stays once the response is rated
    before_review: dict[str, float | None] = field(default_factory=dict)  # the engine's score when it was rated

    def role(self, trait: str) -> str:
        """How it came to be rated, or "" if that is not known."""
        stated = (rating.role for rating in self.ratings if rating.trait == trait and rating.role)
        return AUDIT if self.reason == AUDIT else next(stated, "")


class TraitResult(NamedTuple):
    """Named as the columns of a scored table are."""

    predicted: float | None = None
    confidence: float | None = None
    low: float | None = None
    high: float | None = None
    final: float | None = None
    source: str = ""
    human: float | None = None
    human_role: str = ""
    before_review: float | None = None
    first_rating: float | None = None
    second_rating: float | None = None


class Result(NamedTuple):
    code: str
    review: str
    waiting: list[str]  # the traits that wait for a first rating
    traits: dict[str, TraitResult]

    @property
    def is_scored(self) -> bool:
        """By a human, on any trait."""
        return any(own.human is not None for own in self.traits.values())


def derive(record: Record, scales: Mapping[str, Scale | None], policy: RoutingPolicy) -> Result:
    """Every trait that has a scale ends with a final score, a code that stands, or a reason for review."""
    traits, human_codes = {}, []
    for trait, scale in scales.items():
        engine = record.predictions.get(trait) or Prediction()
        if not (ratings := [rating for rating in record.ratings if rating.trait == trait]):
            source = engine.source if engine.score is not None else ENGINE_CODE if record.code else ""
            traits[trait] = TraitResult(*engine[:4], engine.score, source)
            continue
        score, code, source = _adjudicate(ratings, scale, policy.adjudication)
        human_codes += [code] if code else []
        role = engine.trained_as or (role if (role := record.role(trait)) in (ROUTED, AUDIT) else OTHER)
        firsts = [rating.score for rating in ratings if rating.kind == "rating"]
        shown = firsts[:2] if len(firsts) > 1 or source == OVERRIDE else []
        numbers = (Prediction() if code else engine)[:4]
        traits[trait] = TraitResult(*numbers, score, source, score, role, record.before_review.get(trait), *shown)

    unrated = [
        trait
        for trait, scale in scales.items()
        if (scale or record.predictions.get(trait) == UNFITTED) and not traits[trait].human_role
    ]
    code, reason = record.code, record.reason or (record.code if policy.reviews(record.code) else "")
    if not reason and record.ratings and any(own.human_role == ROUTED for own in traits.values()):
        reason = PARTLY_RATED
    elif not reason and not all(traits[trait].source for trait in unrated):
        reason = NOT_SCORED
    review = reason if unrated else ""
    if record.ratings:
        scored = any(own.human is not None for own in traits.values())
        code = min(human_codes) if human_codes and not scored else "" if scored and not unrated else code
        review = DISPUTED if any(own.source == UNRESOLVED for own in traits.values()) else review
    return Result(code, review, unrated if reason else [], traits)


def _adjudicate(ratings: Sequence[Rating], scale: Scale | None, rule: str) -> tuple[float | None, str, str]:
    """The score or code that stands, and its source."""

    def standing(rating: Rating, source: str) -> tuple[float | None, str, str]:
        return rating.score, rating.code, HUMAN_CODE if rating.code else source

    if overrides := [rating for rating in ratings if rating.kind == "override"]:
        return standing(overrides[-1], OVERRIDE)
    first, *others = (rating for rating in ratings if rating.kind == "rating")
    if not others or first.agrees(others[0]):
        return standing(first, HUMAN)
    if thirds := [rating for rating in ratings if rating.kind == "resolution"] + others[1:]:
        return standing(thirds[0], RESOLUTION)
    if rule != "exact" and scale and first.score is not None and others[0].score is not None:
        low, high = sorted([first.score, others[0].score], key=scale.position)
        if scale.position(high) - scale.position(low) < 1.5:
            return high if rule == "higher" else round((low + high) / 2, 9), "", rule
    return None, "", UNRESOLVED
