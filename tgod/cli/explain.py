"""`tgod explain`."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tgod.cli.score_saved import open_model
from tgod.engine import explanation
from tgod.engine.explanation import Explanation
from tgod.errors import TgodError
from tgod.review.project import Project
from tgod.review.responses import Response
from tgod.review.results import Prediction, Record, TraitResult
from tgod.scale import Scale, format_scale
from tgod.tables.essay_file import EssayFile
from tgod.tables.responses import Columns

WIDTH, EXCERPT, SENTENCES = 100, 400, 3
SAME_WORDS = "It shares its score with other answers that have the same words"


def explain(
    path: Path, names: Sequence[str], columns: Columns, folder: Path, cohort: Path | None, as_json: bool
) -> str:
    if len(names) > 2:
        raise TgodError("Give one id to explain a score, or two to compare them.")
    models, with_traits, _ = open_model(folder, columns, [])
    file = EssayFile.read(path, with_traits, scored=None)
    others = (EssayFile.read(cohort, columns, scored=None) if cohort else file).responses
    responses = [file.responses[file.row_named(name)] for name in names]
    if len({response.prompt for response in responses}) > 1:
        raise TgodError("These responses are to different prompts, so their scores cannot be compared.")
    tasks = {prompt: group.task for prompt, group in Project.for_models(responses, models, {}).groups.items()}
    project = file.project(file.tasks if file.stored else file.tasks | tasks, {})
    results, lines, records = project.results(), [], []
    for trait, model in models.get(responses[0].prompt, {}).items():
        found, known = [], [(other.key, other.text) for other in others]
        lines += [trait, "=" * len(trait)] if trait else []
        for response in responses:
            own = results[response.key].traits.get(trait, TraitResult())
            found.append(
                one := explanation.explain(
                    model, response.text, known, results[response.key].is_scored, response.signals
                )
            )
            if file.stored:
                _check_on_record(project.records[response.key], trait, model.id, one, response.name)
            if own.human is not None:
                final = model.scale.name(own.human)
                lines.append(f"The final score of {_excerpt(response.name)} is {final}, which a human gave.")
            lines += _story(response.name, one, others, model.scale)
            records.append(_record(response.name, trait, one, others, model.scale))
        if len(found) == 2 and found[0].qualities and found[1].qualities:
            lines += _comparison([response.name for response in responses], found[0].qualities, found[1].qualities)
    return json.dumps(records, indent=1) if as_json else "\n".join(lines).rstrip()


def _check_on_record(record: Record, trait: str, model: str, found: Explanation, name: str) -> None:
    """Tables of the first layout name no model, so there the score and the confidence have to show it."""
    given = record.predictions.get(trait, Prediction())
    if given.model and given.model != model:
        raise TgodError(
            f"The model {given.model} scored {name}, and this one is {model}. Give the model that scored it."
        )
    same = given.score == found.score and abs((given.confidence or 0) - (found.confidence or 0)) < 0.01
    if given.score is not None and not same:
        raise TgodError(
            f"This model does not give {name} the score and confidence on record. Either another model scored it, "
            "or its text was edited since."
        )


def _record(name: str, trait: str, one: Explanation, others: Sequence[Response], scale: Scale) -> dict[str, Any]:
    shown: Any = scale.name if scale.has_words else float
    neighbours = [
        {"relation": n.relation, "id": others[n.row].name, "score": shown(n.score)} for n in one.neighbours or []
    ]
    scores = {"score": shown(one.score), "interval": list(map(shown, one.interval))} if one.interval else {}
    return {"id": name, "trait": trait or None, **asdict(one), **scores, "neighbours": neighbours}


def _story(name: str, one: Explanation, others: Sequence[Response], scale: Scale) -> Iterator[str]:
    if one.code or not one.interval or one.score is None:
        yield f"Response {_excerpt(name)} has no score, because it has the condition code {one.code}.\n"
        return
    score = scale.name(one.score)
    if one.points:
        yield f"Response {_excerpt(name)} and the key:"
        yield from (f"  {verdict:<13}{_excerpt(point, WIDTH - 15)}" for point, verdict in one.points.items())
        yield ""
    if one.from_human:
        yield f"Response {_excerpt(name)} has the score {score}, which a human gave to the same words.\n"
        return
    yield f"Response {_excerpt(name)}: the engine's score is {score} ({one.unrounded:.2f} before rounding)."
    if scale.names:
        yield f"These numbers count the levels {format_scale(scale)} as 1 to {scale.n_levels}."
    low, high = map(scale.name, one.interval)
    yield f"The chance that a human agrees is {one.confidence:.0%}, and the 90% interval is {low} to {high}."
    steps = [
        (one.to_higher, "more would reach the next score up"),
        (one.to_lower, "less would fall to the next one down"),
    ]
    moved = "It contradicts the key, which holds it to the lower half" if one.held_down else SAME_WORDS
    yield ("; ".join(f"{margin:.2f} {effect}" for margin, effect in steps if margin is not None) or moved) + ".\n"
    if one.qualities:
        yield f"From the cohort's average response ({one.average:.2f}), in points:"
        yield from _by_size(one.qualities)
    elif one.sentences:
        yield "This student has no named qualities. The sentences that add most and least, in points:"
        ranked = sorted(one.sentences, key=lambda pair: -pair[1])
        for sentence, points in ranked if len(ranked) <= 2 * SENTENCES else ranked[:SENTENCES] + ranked[-SENTENCES:]:
            yield f"  {points:+.2f}  {_excerpt(sentence, WIDTH - 9)}"
    yield ""
    if not one.neighbours:
        yield "No essay that trained the model is in this file. Give the file that holds them with --cohort.\n"
    for near in one.neighbours or []:
        title = f"Nearest essay that a human scored {near.relation}"
        yield f"{title}: {_excerpt(others[near.row].name)}, with {scale.name(near.score)}"
        yield textwrap.indent(textwrap.fill(_excerpt(others[near.row].text), WIDTH - 2), "  ") + "\n"


def _comparison(names: list[str], first: dict[str, float], second: dict[str, float]) -> Iterator[str]:
    gaps = {quality: first.get(quality, 0) - second.get(quality, 0) for quality in first | second}
    yield f"{_excerpt(names[0])} less {_excerpt(names[1])} is {sum(gaps.values()):+.2f} points:"
    yield from _by_size(gaps)
    yield ""


def _by_size(points: dict[str, float]) -> list[str]:
    return [f"  {points[quality]:+.2f}  {quality}" for quality in sorted(points, key=lambda name: -abs(points[name]))]


def _excerpt(text: str, length: int = EXCERPT) -> str:
    """Control characters would be commands to a terminal."""
    plain = "".join(filter(str.isprintable, " ".join(text.split())))
    return plain if len(plain) <= length else plain[: length - 3] + "..."
