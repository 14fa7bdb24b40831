"""The scores on other prompts that a fit learns from: a history's, and those of a file's other small questions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from teachers.base import Precedent
from tgod.engine.cohort import Cohort
from tgod.engine.labels import SAMPLE, Labels
from tgod.errors import TgodError
from tgod.review.group import PromptGroup
from tgod.review.responses import text_part
from tgod.review.results import Record
from tgod.review.setup import Setup
from tgod.scale import Scale

# A prompt with more responses than this learns by itself, so that its scores do not depend on the rest of its file.
SMALL_QUESTION = 200
# Of each prompt of a history, no more are read: the weights that prompts share are known well before that.
HISTORY_RESPONSES, LEAST_HISTORY = 1000, 5

Precedents = dict[str, list[Precedent]]  # by trait
Plan = dict[str, tuple[Cohort, Labels]]

log = logging.getLogger(__name__)


def from_history(history: Iterable[PromptGroup], current: Iterable[PromptGroup], setup: Setup) -> Precedents:
    """A response that is also in a cohort is left out, since its score is the one to be predicted."""
    current, found = list(current), Precedents()
    taken = {text_part(key) for group in current for key in group.keys}
    setup = replace(setup, judge=None)
    for group in history:
        rows = [row for row in group.scored_rows() if text_part(group.responses[row].key) not in taken]
        rows = sorted(rows, key=lambda row: group.responses[row].key)[:HISTORY_RESPONSES]
        # Every score of a history may teach, an old audit's too, and together they are no chosen few.
        records = [Record(tuple(replace(r, role=SAMPLE) for r in group.records[row].ratings)) for row in rows]
        group = replace(group, responses=[group.responses[row] for row in rows], records=records)
        scales = {trait: scale or _scale_of(group, trait, current) for trait, scale in group.task.scales.items()}
        group.task = replace(
            group.task, scales={t: own for t, own in scales.items() if own}, zero_means="score", signals=[]
        )
        if len(rows) >= LEAST_HISTORY and group.task.scales:
            group.responses = [response._replace(signals=()) for response in group.responses]
            for trait, (cohort, labels) in _with_cohorts(group, group.labels(), setup).items():
                found.setdefault(trait, []).append(cohort.precedent(labels))
                log.info(
                    "History%s: %d scores on the scale %s.",
                    group.part(trait) and f" for {group.part(trait)}",
                    len(labels.rows),
                    labels.scale,
                )
    if not found:
        raise TgodError(
            f"The history has no prompt with {LEAST_HISTORY} scored responses, other than the cohort's own, and two "
            "different scores among them."
        )
    return found


def with_precedents(
    plans: Sequence[tuple[PromptGroup, dict[str, Labels]]], history: Precedents, setup: Setup
) -> Iterator[tuple[PromptGroup, Plan]]:
    """Each prompt's cohorts and labels, by trait. Only the small questions' are all in memory at once."""
    small = [(group, own) for group, own in plans if own and len(group.responses) <= SMALL_QUESTION]
    ready, shared = dict[str, Plan](), dict[str, dict[str, Precedent]]()
    for group, labels in small if len(small) > 1 and setup.method.takes_more_inputs else []:
        ready[group.name] = plan = _with_cohorts(group, labels, setup)
        shared[group.name] = {t: cohort.precedent(own) for t, (cohort, own) in plan.items() if len(own.rows)}
    for group, labels in plans:
        others = [own for name, own in shared.items() if group.name in shared and name != group.name]
        known = {t: [*history.get(t, []), *(own[t] for own in others if t in own)] for t in labels}
        plan = ready.pop(group.name) if group.name in ready else _with_cohorts(group, labels, setup)
        yield group, {t: (cohort, replace(own, precedents=known[t])) for t, (cohort, own) in plan.items()}


def _with_cohorts(group: PromptGroup, labels: dict[str, Labels], setup: Setup) -> Plan:
    """Traits share a cohort, unless a judge reads it for each."""
    plan = Plan()
    for traits in [[trait] for trait in labels] if setup.judge or not labels else [list(labels)]:
        with group.trying(*traits):
            (cohort := group.cohort(setup, traits[0])).prepare(labels[traits[0]].rows.tolist())
            plan |= {trait: (cohort, labels[trait]) for trait in traits}
    return plan


def _scale_of(group: PromptGroup, trait: str, current: list[PromptGroup]) -> Scale | None:
    """The range of its scores, or a current scale that they fill but for one end. None if they do not vary."""
    scores = {score for result in group.rated().values() if (score := result.traits[trait].human) is not None}
    if len(scores) < 2:
        return None
    with suppress(TgodError):
        spanned = Scale.spanning(scores, wide_steps=True)
        for scale in filter(None, (own.task.scales.get(trait) for own in current)):
            if all(score in scale for score in scores) and spanned.n_levels >= 0.82 * scale.n_levels:
                return scale
        return spanned
    raise TgodError(
        f"The history's scores{group.part(trait) and f' for {group.part(trait)}'} lie on no scale. Round them."
    )
