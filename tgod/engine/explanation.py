"""Why a response got its score, worked out from the model that gave it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from teachers.features import SIGNALS_VIEW
from tgod.engine.model import Model
from tgod.errors import TgodError
from tgod.text.essays import Essays, wording_hashes
from tgod.text.tokens import sentence_texts
from tgod.training.linear_student import LinearPredictor
from tgod.views.language_model import SIGNALS, LanguageModel
from tgod.views.signals import QUALITIES, WritingSignals

CONTENT, SCREENING = "Content, in the cohort's own words", "Repeated, foreign or jumbled text"
LANGUAGE = "Grammar and style, as a language model reads them"
MAX_SENTENCES = 200


@dataclass(frozen=True)
class Neighbour:
    relation: str  # its human score is "lower", "the same" or "higher"
    row: int  # among the texts that were searched
    score: float


@dataclass(frozen=True)
class Explanation:
    """Numbers are in points of the scale. A coded response has only its code."""

    code: str = ""
    score: float | None = None
    confidence: float | None = None
    interval: tuple[float, float] | None = None
    from_human: bool = False  # it has the score that a human gave the same words, and nothing below
    unrounded: float | None = None
    to_higher: float | None = None  # how much more would earn the next score; None at the top
    to_lower: float | None = None
    average: float | None = None  # the cohort's average response, from which `qualities` add up to `unrounded`
    qualities: dict[str, float] | None = None
    sentences: list[tuple[str, float]] | None = None  # for a neural student: what is lost without each
    neighbours: list[Neighbour] | None = None


def explain(model: Model, text: str, others: Sequence[tuple[str, str]], human_scored: bool = False) -> Explanation:
    """The model knows its human-scored essays only by their keys, so it looks among `others`: keys and texts."""
    predictor, mean_views, scale = model.predictor, model.confidence.mean_views, model.scale
    if not hasattr(predictor, "positions"):
        raise TgodError(f"The student {model.student.name} cannot explain its scores.")
    result = model.predict([text], [0] * human_scored)
    if result.code[0]:
        return Explanation(code=result.code[0])
    score, interval = float(result.predicted[0]), (float(result.low[0]), float(result.high[0]))
    found = Explanation(score=score, confidence=float(result.confidence[0]), interval=interval)
    if int(wording_hashes([text])[0]) in model.rated_wordings:
        return replace(found, from_human=True)

    def unrounded(texts: list[str]) -> np.ndarray:
        return scale.minimum + scale.step * predictor.positions(Essays(texts))

    (position,) = unrounded([text]).tolist()
    average = qualities = sentences = None
    if isinstance(predictor, LinearPredictor):
        average = scale.minimum + scale.step * float(predictor.place(predictor.merits(mean_views))[0])
        qualities = _qualities(predictor, mean_views, text, position - average)
    elif 1 < len(parts := sentence_texts(text)) <= MAX_SENTENCES:
        without = unrounded([" ".join(parts[:i] + parts[i + 1 :]) for i in range(len(parts))])
        sentences = list(zip(parts, (position - without).tolist(), strict=True))

    labels = {row: model.training_label(key) for row, (key, other) in enumerate(others) if other != text}
    known = {row: label[0] for row, label in labels.items() if label}
    gaps = np.abs(unrounded([others[row][1] for row in known]) - position) if known else []
    distances = dict(zip(known, gaps, strict=True))
    neighbours = []
    for relation, side in (("lower", -1), ("the same", 0), ("higher", 1)):
        if rows := [row for row in known if np.sign(known[row] - score) == side]:
            nearest = min(rows, key=lambda row: (abs(known[row] - score), distances[row]))
            neighbours.append(Neighbour(relation, nearest, known[nearest]))
    return replace(
        found,
        unrounded=position,
        to_higher=score + scale.step / 2 - position if score < scale.maximum else None,
        to_lower=position - score + scale.step / 2 if score > scale.minimum else None,
        average=average,
        qualities=qualities,
        sentences=sentences,
        neighbours=neighbours,
    )


def _qualities(predictor: LinearPredictor, average: dict[str, np.ndarray], text: str, total: float) -> dict[str, float]:
    """Merit is a weighted sum, so its parts are exact. Signals that overlap are grouped: apart, they mean little."""
    essays, merits = Essays([text]), dict[str, float]()
    for name, vectors in predictor.embed(essays).items():
        view, weights = predictor.views[name].view, predictor.weights_of(name, average)
        moved = (vectors[0] - average[name][0]) * weights
        if isinstance(view, LanguageModel):
            merits[LANGUAGE], moved = moved[: len(SIGNALS)].sum(), moved[len(SIGNALS) :]
        if name != SIGNALS_VIEW or not isinstance(view, WritingSignals):
            merits[CONTENT] = merits.get(CONTENT, 0) + moved.sum()
            continue
        deducted = view.deductions(predictor.views[name].state, essays)[0] * weights
        for quality, signals in QUALITIES.items():
            if (members := np.isin(view.signals, signals)).any():
                merits[quality] = (moved + deducted)[members].sum()
        if deducted.any():
            merits[SCREENING] = -deducted.sum()
    points_per_merit = total / (sum(merits.values()) or 1)
    return {quality: float(merit * points_per_merit) for quality, merit in merits.items()}
