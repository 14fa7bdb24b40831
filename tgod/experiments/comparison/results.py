"""Per-draw metrics, read from run records or from a folder that keeps them without ids and predictions."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from tgod.errors import TgodError, first_line
from tgod.experiments.comparison.titles import title_of
from tgod.experiments.identity import design_name, method_settings, trait_name
from tgod.experiments.records import CONFIG, FAILURE, METRICS, RECORD_FORMAT, JobFolder, Record, checked
from tgod.files import digest, write_text

KEPT_SUFFIX = ".metrics.jsonl"
_VERSIONED = ("code", "scale", "history_digest", "passage_digest")


@dataclass(frozen=True)
class Result:
    """One job's draws, or the reason why it failed."""

    settings: dict[str, Any]
    corpus: str
    prompt: str
    design: str
    seed: int
    data_digest: str = ""
    version: str = ""  # of the code, and of all inputs but the essays
    time: str = ""
    hardware: list[str] = field(default_factory=list)
    rater_qwk: float | None = None
    draws: dict[str, Record] = field(default_factory=dict)  # by number
    error: str | None = None
    trait: str = ""

    @property
    def row(self) -> str:
        return digest(self.settings)


def read_results(folders: Sequence[Path]) -> list[Result]:
    """One result for each job. Draws of one version add up, and a newer version replaces an older."""
    found = [result for folder in folders for result in (*_kept(folder), *_recorded(folder))]
    jobs: dict[tuple[object, ...], Result] = {}
    for result in sorted((result for result in found if result.draws), key=lambda result: result.time):
        key = (result.row, result.corpus, result.prompt, result.data_digest, result.design, result.seed)
        if key in jobs and jobs[key].version == result.version:
            hardware = sorted({*jobs[key].hardware, *result.hardware})
            result = replace(result, draws=jobs[key].draws | result.draws, hardware=hardware)
        jobs[key] = result
    return [*jobs.values(), *(result for result in found if result.error)]


def keep_results(results: Sequence[Result], folder: Path) -> None:
    """A file for each row: its settings, and then a line for each job."""
    rows = defaultdict(list)
    for result in results:
        if result.draws:
            rows[result.row].append(result)
    for row, jobs in rows.items():
        lines: list[Record] = [{"format": RECORD_FORMAT, "settings": jobs[0].settings}]
        for job in sorted(jobs, key=lambda job: (job.corpus, job.design, job.prompt, job.seed)):
            job = replace(job, draws={n: {k: own[k] for k in own if k != "confusion"} for n, own in job.draws.items()})
            lines.append({key: value for key, value in asdict(job).items() if key not in ("settings", "error")})
        name = re.sub(r"\W+", "-", title_of(jobs[0].settings).lower()).strip("-")[:80]
        write_text(folder / f"{name}-{row[:8]}{KEPT_SUFFIX}", "".join(json.dumps(line) + "\n" for line in lines))


def _kept(folder: Path) -> Iterator[Result]:
    for path in sorted(folder.rglob(f"*{KEPT_SUFFIX}")):
        try:
            head, *jobs = map(json.loads, path.read_bytes().splitlines())
            yield from [Result(checked(head, path)["settings"], **job) for job in jobs]
        except (ValueError, KeyError, TypeError) as error:
            raise TgodError(f"Cannot read the metrics in {path}: {first_line(error)}.") from error


def _recorded(folder: Path) -> Iterator[Result]:
    for path in sorted([*folder.rglob(CONFIG), *folder.rglob(FAILURE)]):
        job = JobFolder(path.parent)
        record, draws = job.read(path.name), job.draws()
        if "config" not in record:
            if draws:
                raise TgodError(f"{path} is damaged. Run its job again, which keeps the draws.")
            continue
        config = record["config"]
        yield Result(
            method_settings(config, record.get("sources", {}), bool(record.get("passage_digest"))),
            record.get("corpus", config["data"]["name"]),
            record.get("prompt", str(config["prompt"])),
            design_name(config),
            config["seed"],
            record.get("data_digest", "")[:12],
            digest([*map(record.get, _VERSIONED), *filter(None, [record.get("inputs_digest")])])[:12],
            record.get("time", ""),
            sorted({draw.get("hardware") or record["hardware"] for draw in draws.values()}),
            record.get("rater_qwk"),
            {str(number): _metrics(draw) for number, draw in draws.items()},
            record.get("error"),
            trait_name(config),
        )


def _metrics(draw: Record) -> Record:
    rounded = {
        name: draw[name] and round(draw[name], 2 if name == "seconds" else 6) for name in METRICS if name in draw
    }
    return rounded | {"confusion": draw.get("confusion", [])}
