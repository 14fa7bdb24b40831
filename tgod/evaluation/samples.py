"""Which responses a verdict may rest on, prompt by prompt."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from unicodedata import normalize

import numpy as np

from tgod.data.formats.base import plain_name
from tgod.data.labels import ANCHOR, AUDIT, ROUTED, SAMPLE, check_on_scale
from tgod.data.scored_table import Layout, ScoredTable, rows_by_prompt
from tgod.data.table import Table, read_table
from tgod.errors import TgodError
from tgod.scale import Scale

ALL_ROWS, AUDIT_ROWS = "all", "audit"
ROUTED_ROWS, NOT_AUDITED, UNRATED = "routed to a rater", "not in the audit sample", "no human score"
# A file counts as fully scored if raters missed no more than this share.
MISSED_SHARE = 0.02
MAX_GROUPS = 100
LEAST_FOR_OUTLIERS = 10
FINEST_INFERRED_STEP = Fraction(1, 4)


@dataclass(frozen=True)
class Request:
    human: str
    predicted: str
    seconds: Sequence[str] = ()
    groups: Sequence[str] = ()
    scale: str | None = None
    prompt: str | None = None
    text: str | None = None  # None takes `text`, if there is one


@dataclass(frozen=True)
class Sample:
    """All the responses to one prompt. Numbers are NaN where there is none."""

    name: str
    scale: Scale
    ratings: np.ndarray  # (N, raters); the first is the human score
    machine: np.ndarray
    used: np.ndarray  # true for the responses that the verdict rests on
    basis: str
    left_out: dict[str, int]  # by reason
    groups: dict[str, np.ndarray] = field(default_factory=dict)
    words: np.ndarray | None = None
    # Only tgod's own output has these.
    confidence: np.ndarray | None = None
    covered: np.ndarray | None = None  # whether the interval holds the human score
    codes: np.ndarray | None = None
    review: np.ndarray | None = None

    @property
    def human(self) -> np.ndarray:
        return self.ratings[:, 0]


def read_samples(path: Path, request: Request) -> list[Sample]:
    table = read_table(path, request.predicted)
    table = table.without_blank_rows()
    names = [request.human, *request.seconds]
    if len({plain_name(name) for name in (*names, request.predicted)}) <= len(names):
        raise TgodError("--human, --predicted and --second must name different columns.")
    ratings, machine = np.array([table.numbers(name) for name in names]).T, np.array(table.numbers(request.predicted))
    texts = table.column(request.text or "text") if request.text or table.has_column("text") else None
    groups = {name: _groups(table, name) for name in request.groups}
    stated = Scale.parse(request.scale) if request.scale else None

    scored, trait = None, ""
    if found := Layout.holding(table, request.predicted):
        layout, trait, kind = found
        if kind not in ("predicted", "before_review"):
            raise TgodError(
                f"{request.predicted!r} is not the engine's own score. Evaluate {layout.name('predicted', trait)!r}."
            )
        scored = ScoredTable.read(table, layout.predicted)
    prompts = np.array(
        [cell.strip() for cell in table.column(request.prompt)] if request.prompt else [""] * len(machine), object
    )
    if scored and not request.prompt:
        prompts = scored.cohort

    samples = []
    for prompt in dict.fromkeys(prompts):
        rows = np.flatnonzero(prompts == prompt)
        if np.isnan(machine[rows]).all():
            continue
        own = next(filter(None, (scored.traits[trait].scale[row] for row in rows)), None) if scored else None
        scale = stated or own or _inferred_scale(ratings[rows], machine[rows])
        for column in ratings.T:
            check_on_scale(column.tolist(), rows.tolist(), scale, table.place)
        samples.append(_sample(_name(prompt, ""), scale, rows, ratings, machine, groups, texts, scored, trait))
    if not samples:
        raise TgodError(f"The column {request.predicted!r} of {path} has no scores.")
    return samples


def own_samples(scored: ScoredTable, texts: Sequence[str], groups: Sequence[str] = ()) -> list[Sample]:
    """Each prompt and trait of a table that was just scored, against the human scores that it has."""
    columns, samples = {name: _groups(scored.table, name) for name in groups}, []
    for prompt, rows in rows_by_prompt(scored.cohort, scored.has_prompts).items():
        for trait, scores in scored.traits.items():
            if scale := scores.scale[rows[0]]:
                arrays = (scores.human[:, None], scores.predicted)
                samples.append(_sample(_name(prompt, trait), scale, rows, *arrays, columns, texts, scored, trait))
    return samples


def _sample(
    name: str,
    scale: Scale,
    rows: np.ndarray,
    ratings: np.ndarray,
    machine: np.ndarray,
    groups: Mapping[str, np.ndarray],
    texts: Sequence[str] | None,
    scored: ScoredTable | None,
    trait: str,
) -> Sample:
    ratings, machine, unrated = ratings[rows], machine[rows], np.isnan(ratings[rows, 0])
    reasons, basis = {"no engine score": np.isnan(machine)}, ALL_ROWS
    if scored:
        roles, review = scored.traits[trait].role[rows], scored.review[rows]
        reasons = {"trained the engine": np.isin(roles, [ANCHOR, SAMPLE]), ROUTED_ROWS: roles == ROUTED}
        reasons |= {"condition code": scored.code[rows] != "", "no engine score": np.isnan(machine)}
        eligible = ~np.any(list(reasons.values()), axis=0)
        if (unrated & eligible).sum() > MISSED_SHARE * eligible.sum() or not eligible.any():
            basis = AUDIT_ROWS
            reasons[NOT_AUDITED] = (roles != AUDIT) & (review != AUDIT)
    reasons[UNRATED] = unrated
    why = np.select(list(reasons.values()), list(reasons), "")
    left_out = {reason: count for reason in reasons if (count := int((why == reason).sum()))}
    words = None if texts is None else np.array([len(texts[row].split()) for row in rows])
    sample = Sample(
        name, scale, ratings, machine, why == "", basis, left_out, {k: v[rows] for k, v in groups.items()}, words
    )
    if not scored:
        return sample
    sample = replace(sample, codes=scored.code[rows], review=scored.review[rows])
    scores = scored.traits[trait]
    # The confidence is that of the predicted column, and says nothing of the scores from before a refit.
    if np.isnan(scores.confidence[rows]).all() or not np.array_equal(machine, scores.predicted[rows], equal_nan=True):
        return sample
    covered = (scores.low[rows] <= sample.human) & (sample.human <= scores.high[rows])
    return replace(sample, confidence=scores.confidence[rows], covered=covered)


def _name(prompt: str, trait: str) -> str:
    return ", ".join(filter(None, [prompt and f"Prompt {prompt}", trait]))


def _groups(table: Table, name: str) -> np.ndarray:
    """Spellings that differ only in case or spacing are one group. A blank is in none."""
    cells = ["".join(filter(str.isprintable, " ".join(normalize("NFC", cell).split()))) for cell in table.column(name)]
    spelling = {cell.casefold(): cell for cell in reversed(cells)}
    if len(spelling) > MAX_GROUPS:
        raise TgodError(
            f"The column {name!r} has {len(spelling)} different values. A group column has at most {MAX_GROUPS}."
        )
    return np.array([spelling[cell.casefold()] for cell in cells], object)


def _inferred_scale(ratings: np.ndarray, machine: np.ndarray) -> Scale:
    """Wide enough for both sides, so that no score is clipped, in the steps that the humans use."""
    given = np.unique(ratings[~np.isnan(ratings)])
    if not len(given):
        raise TgodError("There are no human scores to compare with.")
    if len(ratings) >= LEAST_FOR_OUTLIERS and len(given) > 2 and given[-1] - given[-2] > 2 * (given[-2] - given[0]):
        raise TgodError(
            f"The human score {given[-1]:g} is far above all the others. Remove any row of totals or code for a "
            "missing score, or give the scale with --scale MIN:MAX[:STEP]."
        )
    step = Fraction(1, math.lcm(*(Fraction(score).limit_denominator(1000).denominator for score in given)))
    if step < FINEST_INFERRED_STEP:
        raise TgodError("The human scores do not show their scale. Give it with --scale MIN:MAX[:STEP].")
    steps = np.rint(np.append(given, machine[~np.isnan(machine)]) / float(step))
    return Scale(float(steps.min() * float(step)), float(max(steps.max(), steps.min() + 1) * float(step)), float(step))
