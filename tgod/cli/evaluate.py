"""`tgod evaluate`."""

import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tgod.evaluation.samples import Sample
from tgod.evaluation.statistics import Estimate
from tgod.evaluation.validation import Validation, overall, validate
from tgod.evaluation.wording import LABELS, estimate_text, left_out_text, scale_text, verdict_text
from tgod.files import check_report
from tgod.tables.samples import Request, read_samples


def evaluate(path: Path, request: Request, report: Path | None, as_json: bool) -> str:
    if report:
        check_report(report, path)
    samples = read_samples(path, request)
    validations = list(map(validate, samples))
    if report:
        from tgod.evaluation.report import write_report

        write_report(samples, path.name, report, validations=validations)
    if as_json:
        return json.dumps(_summary(samples, validations), indent=1, allow_nan=False)
    return "\n\n".join("\n".join(_lines(*pair)) for pair in zip(samples, validations, strict=True))


def _summary(samples: Sequence[Sample], validations: Sequence[Validation]) -> dict[str, Any]:
    records = {sample.name: _record(sample, found) for sample, found in zip(samples, validations, strict=True)}
    if len(records) == 1:
        return next(iter(records.values()))
    # Pooling prompts would inflate every figure.
    columns = {name: [record[name] for record in records.values()] for name in LABELS}
    means = {name: None if None in values else statistics.fmean(values) for name, values in columns.items()}
    verdict = overall([found.verdict for found in validations])
    return {"verdict": verdict, "n": sum(found.n for found in validations), **means, "prompts": records}


def _record(sample: Sample, found: Validation) -> dict[str, Any]:
    def values(estimates: dict[str, Estimate]) -> dict[str, Any]:
        intervals = {name: [estimate.low, estimate.high] for name, estimate in estimates.items()}
        return {name: estimate.value for name, estimate in estimates.items()} | {"intervals": intervals}

    checks = [
        {"name": check.name, "rule": check.rule, "result": check.result, "value": check.estimate.value}
        for check in found.checks
    ]
    groups = {
        column: {"groups": {name: values(group) for name, group in part.groups.items()}, **part.regressions}
        for column, part in found.fairness.items()
    }
    return {
        "verdict": found.verdict,
        "reason": verdict_text(sample, found)[1],
        "n": found.n,
        **values(found.engine),
        "scale": str(sample.scale),
        "basis": sample.basis,
        "left_out": sample.left_out,
        "more_needed": found.more_needed,
        "human_human": values(found.humans) if found.humans else None,
        "degradation": values(found.degradation) if found.humans else None,
        "checks": checks,
        "fairness": groups,
    }


def _lines(sample: Sample, found: Validation) -> Iterator[str]:
    headline, reason = verdict_text(sample, found)
    yield f"{sample.name}: {headline}" if sample.name else headline
    yield reason
    yield from filter(None, [scale_text(sample), left_out_text(sample)])
    if found.n:
        yield f"\n{'':34}{'Engine and human':30}{'Two humans' if found.humans else ''}".rstrip()
        for name, label in LABELS.items():
            beside = estimate_text(name, found.humans[name]) if name in found.humans else ""
            yield f"{label:34}{estimate_text(name, found.engine[name]):30}{beside}".rstrip()
        yield ""
        yield from (f"{check.result:12}{check.rule}: {estimate_text('', check.estimate)}" for check in found.checks)
