"""A validation in words, for the terminal and the report alike."""

from tgod.evaluation.samples import AUDIT_ROWS, COPIED, NOT_AUDITED, ROUTED_ROWS, UNRATED, Sample
from tgod.evaluation.statistics import Estimate
from tgod.evaluation.validation import FAIL, LEAST_TO_DECIDE, PASS, POOLED, TOO_FEW, UNAVAILABLE, Check, Validation
from tgod.scale import format_scale

LABELS = {
    "qwk": "Quadratic weighted kappa (QWK)",
    "exact": "Same score",
    "adjacent": "Within one step",
    "kappa": "Kappa",
    "r": "Correlation",
    "smd": "Difference in means (SMD)",
    "rmse": "Typical error (RMSE)",
    "r2": "Variance explained (R²)",
    "prmse": "True score explained (PRMSE)",
}
HEADLINES = {
    PASS: "The engine passes.",
    FAIL: "The engine fails.",
    TOO_FEW: "Too few human scores to decide.",
    UNAVAILABLE: "There is no verdict.",
}
MOST_WORTH_ASKING = 10


def estimate_text(name: str, estimate: Estimate) -> str:
    if estimate.value is None:
        return "unavailable"
    form = "{:.1%}" if name in ("exact", "adjacent") else "{:.3f}"
    ends = "" if estimate.low is None else f" ({form.format(estimate.low)} to {form.format(estimate.high)})"
    return form.format(estimate.value) + ends


def verdict_text(sample: Sample, found: Validation) -> tuple[str, str]:
    """A headline, and the reason for it."""
    basis = f"{found.n:,} {'audit ' * (sample.basis == AUDIT_ROWS)}response{'s' * (found.n != 1)}"
    failed, undecided = ([check for check in found.checks if check.result == result] for result in (FAIL, TOO_FEW))
    if found.verdict == PASS:
        unchecked = "" if found.humans else " There are no second ratings, so it was not compared with two humans."
        return HEADLINES[PASS], f"It meets every threshold that could be checked, on {basis}.{unchecked}"
    if found.verdict == FAIL:
        return HEADLINES[FAIL], f"On {basis}: {' '.join(map(_shortfall, failed))}"
    if found.doubt == POOLED:
        return HEADLINES[UNAVAILABLE], (
            f"The column {sample.pooled_by!r} splits the rows into groups with score ranges of their own, and pooling "
            "prompts inflates agreement. Judge each with `--prompt-column`. If this is one prompt, add `--one-prompt`."
        )
    if COPIED in (found.doubt, *sample.left_out) and (found.verdict == UNAVAILABLE or not found.n):
        return HEADLINES[UNAVAILABLE], f"It needs independent ratings, and {COPIED}."
    if constant := _constant(found):
        return HEADLINES[UNAVAILABLE], f"On {basis}, {constant} do not vary, so agreement cannot be measured."
    more = found.more_needed
    advice = f"Get about {more:,} more, for responses chosen at random."
    untested = sum(sample.left_out.get(reason, 0) for reason in (NOT_AUDITED, UNRATED))
    if sample.basis == AUDIT_ROWS and (share := (found.n + more) / max(1, found.n + untested)) < 1:
        advice += f" `tgod score` with `--audit-share {share + 0.005:.2f}` chooses them."
    elif sample.basis == AUDIT_ROWS:
        advice = f"It would take about {more:,} more, and this cohort is too small: have people score all of it."
    if found.n < LEAST_TO_DECIDE:
        tested = f"only {basis} can test it" if found.n else "no human score can test it, since those that train cannot"
        return HEADLINES[TOO_FEW], f"The accuracy is not known: {tested}. {advice}"
    if more > MOST_WORTH_ASKING * found.n:
        advice = f"A figure is so near its threshold, or a group so small, that it would take about {more:,} more."
    return HEADLINES[TOO_FEW], f"On {basis}, no check fails, but {len(undecided)} could go either way. {advice}"


def _shortfall(check: Check) -> str:
    value = check.estimate.value or 0
    limit = f"below the required {check.least:.2f}" if value < check.least else f"above the allowed {check.most:.2f}"
    return f"{check.label} is {value:.2f}, {limit}."


def _constant(found: Validation) -> str:
    if found.n < LEAST_TO_DECIDE or found.engine["human_sd"].value:
        return ""
    return "the human scores" if found.engine["sd"].value else "the scores"


def scale_text(sample: Sample) -> str:
    text = f"The scale is {format_scale(sample.scale)}, so one step is {sample.scale.step:g}."
    if sample.scale.names:
        text = f"The scale is {format_scale(sample.scale)}. Figures count it as 1 to {sample.scale.n_levels}."
    return text + " It was inferred from the scores: if the rubric differs, give its scale." * sample.scale_is_inferred


def left_out_text(sample: Sample) -> str:
    if not sample.left_out:
        return ""
    text = "Left out: " + "; ".join(f"{count:,} ({reason})" for reason, count in sample.left_out.items()) + "."
    if sample.basis != AUDIT_ROWS and ROUTED_ROWS in sample.left_out:
        text += " Routed responses are the hardest, so these figures describe only the rest."
    return text
