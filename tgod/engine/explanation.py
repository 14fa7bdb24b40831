"""Why a response got its score, worked out from the model that gave it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from teachers.features import KEY_VIEW, KEY_WORDS_VIEW, OUTSIDE_VIEW, SIGNALS_VIEW
from tgod.engine.model import Model
from tgod.errors import TgodError
from tgod.text.essays import Essays, wording_hashes
from tgod.text.tokens import sentence_texts
from tgod.training.linear_student import LinearPredictor
from tgod.views.answer_key import CONTRADICTED, AnswerKey
from tgod.views.language_model import SIGNALS, LanguageModel
from tgod.views.signals import QUALITIES, WritingSignals

CONTENT, SCREENING = "Content, in the cohort's own words", "Repeated, foreign or jumbled text"
LANGUAGE = "Grammar and style, as a language model reads them"
NAMED_VIEWS = dict.fromkeys([KEY_VIEW, KEY_WORDS_VIEW], "Agreement with the key")
NAMED_VIEWS[OUTSIDE_VIEW] = "The judge and other outside scores"
MAX_SENTENCES = 200


@dataclass(frozen=True)
class Neighbour:
    relation: str  # its human score is "lower", "the same" or "higher"
    row: int  # among the texts that were searched
    score: float


@dataclass(frozen=True)
class Explanation:
    """Numbers are in points of the scale. On one that is a list, all but the scores are in ranks.

    A coded response has only its code.
    """

    code: str = ""
    score: float | None = None
    confidence: float | None = None
    interval: tuple[float, float] | None = None
    from_human: bool = False  # it has the score that a human gave the same words, and no `unrounded`
    unrounded: float | None = None
    to_higher: float | None = None  # how much more would earn the next score; None at the top
    to_lower: float | None = None
    average: float | None = None  # the cohort's average response, from which `qualities` add up to `unrounded`
    qualities: dict[str, float] | None = None
    sentences: list[tuple[str, float]] | None = None  # for a neural student: what is lost without each
    neighbours: list[Neighbour] | None = None
    points: dict[str, str] | None = None  # of the key: each is met, missed or contradicted
    held_down: bool = False  # it contradicts the key, so its score is in the lower half whatever `unrounded` is


def explain(
    model: Model,
    text: str,
    others: Sequence[tuple[str, str]],
    human_scored: bool = False,
    signals: Sequence[float] = (),
) -> Explanation:
    """The model knows its human-scored essays only by their keys, so it looks among `others`: keys and texts."""
    predictor, mean_views, scale = model.predictor, model.confidence.mean_views, model.scale
    if not hasattr(predictor, "positions"):
        raise TgodError(f"The student {model.student.name} cannot explain its scores.")
    (own,), _ = model.template.remove([text])
    essay = Essays([own], outside=np.array([signals], float))
    result = model.predict([text], [0] * human_scored, essay.outside)
    if result.code[0]:
        return Explanation(code=result.code[0])
    score, interval = float(result.predicted[0]), (float(result.low[0]), float(result.high[0]))
    found = Explanation(score=score, confidence=float(result.confidence[0]), interval=interval)
    found = replace(found, points=_points(model, essay, bool(result.flag[0])), held_down=bool(result.flag[0]))
    if int(wording_hashes([own])[0]) in model.wordings.rated:
        return replace(found, from_human=True)

    def unrounded(texts: list[str]) -> np.ndarray:
        return scale.minimum + scale.step * predictor.positions(Essays(model.template.remove(texts)[0]))

    position = scale.minimum + scale.step * float(predictor.positions(essay)[0])
    average = qualities = sentences = None
    if isinstance(predictor, LinearPredictor):
        average = scale.minimum + scale.step * float(predictor.place(predictor.merits(mean_views))[0])
        qualities = _qualities(predictor, mean_views, essay, position - average)
    elif 1 < len(parts := sentence_texts(own)) <= MAX_SENTENCES:
        without = unrounded([" ".join(parts[:i] + parts[i + 1 :]) for i in range(len(parts))])
        sentences = list(zip(parts, (position - without).tolist(), strict=True))

    labels = {row: model.training_label(key) for row, (key, other) in enumerate(others) if other != text}
    known = {row: label[0] for row, label in labels.items() if label}
    gaps = np.abs(unrounded([others[row][1] for row in known]) - position) if known else []
    distances = dict(zip(known, gaps, strict=True))
    neighbours, rank = [], scale.rank(score)
    for relation, side in (("lower", -1), ("the same", 0), ("higher", 1)):
        if rows := [row for row in known if np.sign(scale.rank(known[row]) - rank) == side]:
            nearest = min(rows, key=lambda row: (abs(scale.rank(known[row]) - rank), distances[row]))
            neighbours.append(Neighbour(relation, nearest, known[nearest]))
    # The key, or the other answers with the same words, may have moved the score.
    follows = abs(min(max(position, scale.minimum), scale.maximum) - rank) <= scale.step / 2 + 1e-6
    return replace(
        found,
        unrounded=position,
        to_higher=rank + scale.step / 2 - position if follows and rank < scale.maximum else None,
        to_lower=position - rank + scale.step / 2 if follows and rank > scale.minimum else None,
        average=average,
        qualities=qualities,
        sentences=sentences,
        neighbours=neighbours,
    )


def _points(model: Model, essay: Essays, held_down: bool) -> dict[str, str] | None:
    fitted = model.predictor.views.get(KEY_VIEW) if isinstance(model.predictor, LinearPredictor) else None
    if fitted and isinstance(fitted.view, AnswerKey):
        points = fitted.view.verdicts(fitted.state, essay, fitted.runtime)
    else:
        points = {}
    if held_down and model.key_check:
        points |= dict.fromkeys(model.key_check.contradicted(essay.texts[0], model.runtime), CONTRADICTED)
    return points or None


def _qualities(
    predictor: LinearPredictor, average: dict[str, np.ndarray], essays: Essays, total: float
) -> dict[str, float]:
    """Merit is a weighted sum, so its parts are exact. Signals that overlap are grouped: apart, they mean little."""
    merits = dict[str, float]()
    for name, vectors in predictor.embed(essays).items():
        moved = (vectors[0] - average[name][0]) * (weights := predictor.weights_of(name, average))
        if name in NAMED_VIEWS:
            merits[NAMED_VIEWS[name]] = merits.get(NAMED_VIEWS[name], 0) + moved.sum()
            continue
        view = predictor.views[name].view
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
