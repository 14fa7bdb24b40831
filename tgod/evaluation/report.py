"""The validation report: one page that needs no network and holds no essay."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from tgod import __version__
from tgod.evaluation import charts, reliability, wording
from tgod.evaluation.samples import Sample
from tgod.evaluation.statistics import levels_of
from tgod.evaluation.validation import LEAST_TO_DECIDE, Validation, overall, validate
from tgod.files import write_text
from tgod.scale import Scale

REVIEW_SHARES = (0, 0.05, 0.1, 0.15, 0.25, 0.5)
# A wider scale is shown in bands of scores.
MAX_BANDS = 13

log = logging.getLogger(__name__)


def write_report(
    samples: Sequence[Sample],
    source: str,
    out: Path,
    warnings: Sequence[str] = (),
    validations: Sequence[Validation] | None = None,
) -> None:
    validations = validations or list(map(validate, samples))
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["number"] = lambda value, form="{:.2f}": (
        "unavailable" if value is None or math.isnan(value) else form.format(value)
    )
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    parts = [_part(*pair) for pair in zip(samples, validations, strict=True)]
    verdict = overall(found.verdict for found in validations)
    write_text(
        out,
        template.render(
            parts=parts, verdict=verdict, source=source, warnings=warnings, words=wording, version=__version__
        ),
    )
    log.info("Wrote the report to %s", out)


def _part(sample: Sample, found: Validation) -> dict[str, Any]:
    # A handful of human scores would make charts that only mislead.
    tested = found.n >= LEAST_TO_DECIDE
    rows = sample.used if tested else ~np.isnan(sample.machine)
    scores = {"Engine": sample.machine[rows]} | ({"Human": sample.human[rows]} if tested else {})
    levels = {name: levels_of(values, sample.scale) for name, values in scores.items()}
    shares = {
        name: np.bincount(own, minlength=sample.scale.n_levels) / max(1, len(own)) for name, own in levels.items()
    }
    return {
        "sample": sample,
        "found": found,
        "shown": int(rows.sum()),
        "confusion": _confusion(sample),
        "distribution": charts.distribution(sample.scale, shares),
        "by_group": _by_group(sample),
        "codes": _counts(sample.codes),
        "review": _counts(sample.review),
        "confidence": _confidence(sample, rows, levels) if sample.confidence is not None and rows.any() else None,
        "length": _length(sample.texts, rows, scores, sample.scale) if sample.texts and rows.sum() > 2 else None,
    }


def _bands(sample: Sample) -> tuple[int, list[str]]:
    points, width = list(map(sample.scale.name, sample.scale.points)), math.ceil(sample.scale.n_levels / MAX_BANDS)
    bands = [points[start : start + width] for start in range(0, len(points), width)]
    return width, [band[0] if len(band) == 1 else f"{band[0]} to {band[-1]}" for band in bands]


def _confusion(sample: Sample) -> dict[str, Any]:
    width, names = _bands(sample)
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(
        counts, tuple(levels_of(s[sample.used], sample.scale) // width for s in (sample.human, sample.machine)), 1
    )
    return {"names": names, "counts": counts.tolist(), "most": max(1, counts.max())}


def _by_group(sample: Sample) -> dict[str, Any]:
    """The engine's scores on every response, and the humans' where they tested it."""
    (width, names), tables = _bands(sample), {}
    sides = {"Engine": (sample.machine, ~np.isnan(sample.machine)), "Human": (sample.human, sample.used)}
    for column, values in sample.groups.items():
        tables[column] = [
            (
                group,
                side,
                len(own),
                own.mean(),
                np.bincount(levels_of(own, sample.scale) // width, minlength=len(names)) / len(own),
            )
            for group in sorted(set(values) - {""})
            for side, (scores, rows) in sides.items()
            if len(own := scores[rows & (values == group)])
        ]
    return {"names": names, "tables": tables}


def _counts(column: np.ndarray | None) -> list[tuple[str, int, float]] | None:
    if column is None:
        return None
    return [(name, count, count / len(column)) for name, count in Counter(filter(None, column)).most_common()]


def _confidence(sample: Sample, rows: np.ndarray, levels: dict[str, np.ndarray]) -> dict[str, Any]:
    assert sample.confidence is not None
    assert sample.covered is not None
    confidence = sample.confidence[rows]
    reviewed = {share: reliability.least_confident(confidence, share) for share in REVIEW_SHARES}
    if "Human" not in levels:
        buys = [(share, np.where(chosen, 1, confidence).mean()) for share, chosen in reviewed.items()]
        return {"tested": False, "chart": charts.confidences(confidence), "mean": confidence.mean(), "buys": buys}
    human, machine = levels["Human"].astype(float), levels["Engine"].astype(float)
    right = human == machine
    return {
        "tested": True,
        "chart": charts.calibration(*reliability.calibration_bins(confidence, right)),
        "error": reliability.calibration_error(confidence, right),
        "auc": reliability.separation(confidence, right),
        "coverage": sample.covered[rows].mean(),
        "buys": [
            (
                share,
                (right | chosen).mean(),
                reliability.qwk_after_review(human, machine, chosen),
                reliability.qwk_after_random_review(human, machine, chosen.mean()),
            )
            for share, chosen in reviewed.items()
        ],
    }


def _length(texts: list[str], rows: np.ndarray, scores: dict[str, np.ndarray], scale: Scale) -> dict[str, Any]:
    words = np.array([len(text.split()) for text in texts])[rows]
    with np.errstate(all="ignore"):
        correlations = {name: np.corrcoef(words, values)[0, 1] for name, values in scores.items()}
    return {"chart": charts.by_length(words, scores, scale), "correlations": correlations}
