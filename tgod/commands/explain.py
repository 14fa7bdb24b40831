"""`tgod explain`."""

import json
import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tgod.commands.score_saved import essays_for, open_model
from tgod.data.essay_file import Columns, EssayFile
from tgod.errors import TgodError
from tgod.operations import explanation
from tgod.operations.explanation import Explanation

WIDTH, EXCERPT, SENTENCES = 100, 400, 3


def explain(
    path: Path, names: Sequence[str], columns: Columns, folder: Path, cohort: Path | None, as_json: bool
) -> str:
    if len(names) > 2:
        raise TgodError("Give one id to explain a score, or two to compare them.")
    models, with_traits, _ = open_model(folder, columns, [])
    essays = essays_for(models, EssayFile.read(path, with_traits))
    rows, others = list(map(essays.row_named, names)), EssayFile.read(cohort, columns) if cohort else essays
    if len({essays.prompts[row] for row in rows}) > 1:
        raise TgodError("These responses are to different prompts, so their scores cannot be compared.")

    lines, records = [], []
    for (prompt, trait), model in models.items():
        if prompt != essays.prompts[rows[0]]:
            continue
        rated = _rated(essays, trait)
        found = [explanation.explain(model, essays.texts[row], others.texts, rated[row]) for row in rows]
        lines += [trait, "=" * len(trait)] if trait else []
        for row, one in zip(rows, found, strict=True):
            lines += _story(essays.name(row), one, others)
            records.append(_record(essays.name(row), trait, one, others))
        if len(found) == 2 and found[0].qualities and found[1].qualities:
            lines += _comparison(list(map(essays.name, rows)), found[0].qualities, found[1].qualities)
    return json.dumps(records, indent=1) if as_json else "\n".join(lines).rstrip()


def _rated(essays: EssayFile, trait: str) -> list[bool]:
    try:
        return [not math.isnan(score) for score in essays.human_scores(trait, required=False).scores]
    except TgodError:  # as in `tgod score --model`, a column of something else is left alone
        return [False] * len(essays.texts)


def _record(name: str, trait: str, one: Explanation, others: EssayFile) -> dict[str, Any]:
    neighbours = [{"relation": n.relation, "id": others.name(n.row), "score": n.score} for n in one.neighbours or []]
    return {"id": name, "trait": trait or None, **asdict(one), "neighbours": neighbours}


def _story(name: str, one: Explanation, others: EssayFile) -> Iterator[str]:
    if one.code or not one.interval:
        yield f"Response {_excerpt(name)} has no score, because it has the condition code {one.code}.\n"
        return
    yield f"Response {_excerpt(name)}: the engine's score is {one.score:g} ({one.unrounded:.2f} before rounding)."
    low, high = one.interval
    yield f"The chance that a human agrees is {one.confidence:.0%}, and the 90% interval is {low:g} to {high:g}."
    steps = [
        (one.to_higher, "more would reach the next score up"),
        (one.to_lower, "less would fall to the next one down"),
    ]
    yield "; ".join(f"{margin:.2f} {effect}" for margin, effect in steps if margin is not None) + ".\n"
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
        yield f"{title}: {_excerpt(others.name(near.row))}, with {near.score:g}"
        yield textwrap.indent(textwrap.fill(_excerpt(others.texts[near.row]), WIDTH - 2), "  ") + "\n"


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
