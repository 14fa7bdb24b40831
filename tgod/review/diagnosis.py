"""Telling the user how far a fit can be trusted, and which human scores look like slips."""

import logging
from collections.abc import Sequence

from teachers.base import ExpectedAgreement
from tgod.engine.cohort import Fit
from tgod.errors import CannotFit
from tgod.review.responses import Response

# Caution is called for if the expected QWK is below the first, or the low end of its interval is below the second.
LOW_QWK, LOW_END = 0.6, 0.45
NAMED = 10

log = logging.getLogger(__name__)


def needs_caution(agreement: ExpectedAgreement) -> bool:
    return agreement.qwk < LOW_QWK or agreement.low < LOW_END


def report_diagnosis(fit: Fit, responses: Sequence[Response], part: str) -> None:
    """`part` names the prompt and trait, if there are several."""
    if not (diagnosis := fit.diagnosis):
        return
    scale = fit.labels.scale
    if diagnosis.reversed:
        levels = ",".join(map(scale.name, reversed(scale.points))) if scale.n_levels <= NAMED else "4,3,2,1"
        raise CannotFit(
            "The human scores run against the writing: the fuller and more accurate responses have the lower ones. "
            f"Check that the scores are in the right rows. If {scale.name(scale.points[0])} is the best score, list "
            f"the scale from the worst, as in {levels}. If they are right as they are, turn this check off.",
            "check_direction",
        )
    part, agreement = part and f" for {part}", diagnosis.agreement
    if diagnosis.may_be_reversed:
        log.warning(
            "The human scores%s seem to fall as the writing gets better, though they are too few to be sure. "
            "Check that the highest score is the best, and that no two were swapped.",
            part,
        )
    if len(diagnosis.doubted):
        scores = dict(zip(fit.labels.rows.tolist(), fit.labels.levels.tolist(), strict=True))
        named = [f"{responses[row].name!r} ({scale.name(scale.points[scores[row]])})" for row in diagnosis.doubted]
        named[NAMED:] = [f"and {len(named) - NAMED} more"] * (len(named) > NAMED)
        log.warning(
            "Check these human scores%s, which are far from what the writing suggests: %s. "
            "They stand as final scores, but count for little in scoring the others.",
            part,
            ", ".join(named),
        )
    more = ", ".join(f"{qwk:.2f} with {count} more" for count, qwk in agreement.with_more.items())
    log.info(
        "Expected agreement with a human%s: QWK %.2f (90%% interval %.2f to %.2f).%s",
        part,
        agreement.qwk,
        agreement.low,
        agreement.high,
        more and f" Further ratings would probably give {more}.",
    )
    if needs_caution(agreement):
        log.warning("Caution: the scores%s may agree poorly with a human's. Rate more before you rely on them.", part)
