"""What `tgod score` does around the scoring, with a fit or with a saved model."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tgod.data.codes import NO_RESPONSE
from tgod.data.essay_file import EssayFile
from tgod.data.essays import key_hashes
from tgod.data.labels import OTHER
from tgod.data.scored_table import UNRESOLVED, Layout, ScoredTable, reviews_in
from tgod.data.sheets import protect_ratings
from tgod.data.table import Table, read_table, write_parts
from tgod.errors import TgodError
from tgod.files import check_report
from tgod.model import Assessment
from tgod.operations.routing import DISPUTED, Review
from tgod.scale import Scale

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    table: Path
    predicted_column: str
    report: Path | None
    groups: Sequence[str]  # columns to break the report down by

    def check(self, essays: EssayFile, *other_inputs: Path | None) -> None:
        essays.check_output(self.table, *other_inputs)
        protect_ratings(self.table, only_sheets=False)
        if self.report:
            check_report(self.report, essays.table.path, *other_inputs)
            if self.report.resolve() == self.table.resolve():
                raise TgodError("--report and --out name the same file. Choose two names.")
        for group in self.groups:
            essays.table.column(group)


def blank_output(essays: EssayFile, predicted_column: str) -> ScoredTable:
    layout = essays.earlier.layout if essays.earlier else Layout.new(essays.table, predicted_column, essays.traits)
    scored = ScoredTable.blank(essays.table, layout, essays.prompts, essays.has_prompts)
    scored.code[:] = NO_RESPONSE
    for trait, earlier in essays.earlier.traits.items() if essays.earlier else []:
        kept = ("before_review", "first_rating", "second_rating", "role", "outcome")
        scored.traits[trait] = replace(scored.traits[trait], **{name: getattr(earlier, name).copy() for name in kept})
    return scored


def record(
    scored: ScoredTable,
    essays: EssayFile,
    rows: np.ndarray,
    trait: str,
    result: Assessment,
    human: list[float],
    roles: np.ndarray,
    scale: Scale,
) -> None:
    scores, (codes, code_roles) = scored.traits[trait], (column[rows] for column in essays.human_codes)
    for name in ("predicted", "confidence", "low", "high"):
        getattr(scores, name)[rows] = getattr(result, name)
    scored.code[rows], scored.human_coded[rows] = result.code, (codes != "") & (result.code != "")
    others = np.where(scored.human_coded[rows], np.where(code_roles == "", OTHER, code_roles), scores.role[rows])
    scores.human[rows], scores.role[rows] = human, np.where(roles == "", others, roles)
    for row in rows:
        scores.scale[row] = scale


@dataclass
class Writer:
    """Review depends on the whole file. So it notes a few numbers for each row, and writes once it has them all."""

    outputs: Outputs
    text_column: str
    _noted: list[tuple[np.ndarray, ...]] = field(default_factory=list)
    _prompts: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._at_risk = reviews_in(self.outputs.table, self.text_column, self.outputs.predicted_column)

    def note(self, scored: ScoredTable, texts: Sequence[str]) -> None:
        prompts = np.array([self._prompts.setdefault(name, len(self._prompts)) for name in scored.cohort], np.int32)
        confidences = np.ma.masked_invalid([scores.confidence for scores in scored.traits.values()])
        codes, roles = (
            np.array(list(map(sys.intern, map(str, column))), object) for column in (scored.code, scored.roles)
        )
        self._noted.append((prompts, key_hashes(texts), codes, confidences.mean(axis=0).filled(np.nan), roles))
        self._at_risk -= scored.reviews(self.text_column)

    def check_nothing_is_lost(self) -> None:
        if self._at_risk:
            raise TgodError(
                f"{self.outputs.table} has human scores that the new table would lose. Choose another name."
            )

    def write(self, parts: Iterable[ScoredTable], review: Review, seed: int, warnings: Sequence[str] = ()) -> None:
        """`parts` are those that were noted, again."""
        self.check_nothing_is_lost()
        prompts, keys, codes, confidence, roles = map(np.concatenate, zip(*self._noted, strict=True))
        reasons, scales, count = np.full(len(codes), "", object), set[Scale](), 0
        for rows in (np.flatnonzero(prompts == prompt) for prompt in self._prompts.values()):
            reasons[rows] = review.reasons(
                review.in_audit(keys[rows], seed), codes[rows], confidence[rows], roles[rows]
            )

        def tables() -> Iterator[Table]:
            nonlocal count
            start = 0
            for part in parts:
                part.review, start = reasons[start : start + len(part.code)], start + len(part.code)
                for scores in part.traits.values():
                    part.review[(scores.outcome == UNRESOLVED) & np.isnan(scores.human)] = DISPUTED
                    scales.update(filter(None, scores.scale))
                    count += int((~np.isnan(scores.predicted)).sum())
                yield part.as_table(self.outputs.table)

        write_parts(tables())
        log.info(
            "Wrote %d scores on the scale %s to %s.", count, " or ".join(sorted(map(str, scales))), self.outputs.table
        )
        for label, column in (("With a code instead of a score", codes), ("For a human to review", reasons)):
            if counts := Counter(filter(None, column)):
                log.info("%s: %s.", label, ", ".join(f"{number} {name}" for name, number in counts.most_common()))
        for warning in warnings:
            log.warning("Warning: %s", warning)
        if self.outputs.report:
            self._report(self.outputs.report, warnings)

    def _report(self, path: Path, warnings: Sequence[str]) -> None:
        from tgod.evaluation.report import write_report
        from tgod.evaluation.samples import own_samples

        table = read_table(self.outputs.table, self.text_column)
        scored = ScoredTable.read(table, self.outputs.predicted_column)
        write_report(
            own_samples(scored, table.column(self.text_column), self.outputs.groups), table.path.name, path, warnings
        )
