"""A job's folder of records, and the note that a failed job leaves."""

import json
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tgod.errors import TgodError
from tgod.files import write_json

RECORD_FORMAT = 1
METRICS = ("qwk", "teacher_qwk", "rmse", "exact", "adjacent", "seconds")
REVIEW_METRICS = (
    "calibration_error",
    "confidence_auc",
    "coverage",
    "review_share",
    "qwk_after_review",
    "qwk_after_random_review",
)
CONFIG, SUMMARY, FAILURE, WANDB = "config.json", "summary.json", "failure.json", "wandb.json"

Record = dict[str, Any]


@dataclass(frozen=True)
class JobFolder:
    path: Path

    def write(self, name: str, record: Record) -> None:
        write_json(self.path / name, {"format": RECORD_FORMAT, **record})

    def read(self, name: str) -> Record:
        """Empty if the file is absent or damaged, so that its work is done again."""
        try:
            record = json.loads((self.path / name).read_bytes())
        except OSError, ValueError:
            return {}
        return checked(record, self.path / name) if isinstance(record, dict) else {}

    def write_draw(self, record: Record) -> None:
        self.write(f"draw-{record['draw']:03}.json", record)

    def clear(self) -> None:
        for path in self.path.glob("*.json"):
            path.unlink()

    def draws(self) -> dict[int, Record]:
        records = (self.read(path.name) for path in sorted(self.path.glob("draw-*.json")))
        return {record["draw"]: record for record in records if "qwk" in record}


def checked(record: Record, path: Path) -> Record:
    version = record.get("format")
    if isinstance(version, int) and version > RECORD_FORMAT:
        raise TgodError(f"{path} has record format {version}, and this tgod reads {RECORD_FORMAT}. Upgrade tgod.")
    return record


def summarise(draws: list[Record]) -> Record:
    summary: Record = {"draws": len(draws)}
    for metric in (*METRICS, *REVIEW_METRICS):
        values = [draw[metric] for draw in draws if draw.get(metric) is not None]
        summary[f"{metric}_mean"] = statistics.fmean(values) if values else None
        summary[f"{metric}_sd"] = statistics.stdev(values) if len(values) > 1 else None
    return summary


def confusion_of(draws: Iterable[Record]) -> list[list[Any]]:
    """Summed over the draws: a human's score, the method's, and how often they met."""
    counts = Counter[tuple[str, str]]()
    for draw in draws:
        counts.update({(human, predicted): count for human, predicted, count in draw.get("confusion", [])})
    return [[*pair, count] for pair, count in counts.items()]
