"""Writers as the models see them, from logs, from a table of features or from essays."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tgod.cells import plain_name
from tgod.engine.labels import check_labels
from tgod.errors import TgodError
from tgod.keystrokes.features import (
    CHANNELS,
    STEPS,
    channels,
    feature_names,
    masked,
    process_features,
    product_features,
)
from tgod.keystrokes.logs import Log, read_logs
from tgod.keystrokes.replay import DamagedLog, replay
from tgod.limits import check_lengths
from tgod.progress import progress
from tgod.scale import Scale
from tgod.tables.table import Table, read_header, read_table

# Any table of features has this one. It tells such a table from one of essays with other columns.
TELLING_FEATURE = "keys_per_second"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Writers:
    ids: list[str]
    features: dict[str, np.ndarray]  # NaN where one is undefined
    texts: list[str] | None  # masked
    channels: np.ndarray | None = None  # (writers, steps, channels)

    def only(self, rows: Sequence[int] | np.ndarray) -> Writers:
        rows = np.asarray(rows, int)
        return Writers(
            [self.ids[row] for row in rows],
            {name: column[rows] for name, column in self.features.items()},
            None if self.texts is None else [self.texts[row] for row in rows],
            None if self.channels is None else self.channels[rows],
        )

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        if missing := [name for name in names if name not in self.features]:
            raise TgodError(f"The feature {missing[0]!r} is needed, and this input lacks it. Give keystroke logs.")
        return np.column_stack([self.features[name] for name in names])

    def adding(self, features: dict[str, np.ndarray]) -> Writers:
        return replace(self, features=self.features | features)

    @property
    def usable(self) -> np.ndarray:
        """The rows with something to score: a sound log that left some text."""
        return np.flatnonzero(self.matrix(["word_len_count"])[:, 0] > 0)


def replayed(path: Path) -> Iterator[tuple[str, Log | None, str]]:
    """Each writer's id, cleaned log and text. A damaged log is reported, and comes as None."""
    repairs, damaged, count = Counter[str](), 0, 0
    for writer, events in progress("Replaying", "logs", read_logs(path)):
        count += 1
        try:
            if isinstance(events, str):
                raise DamagedLog(events)
            # The events that cleaning drops can hold a paste.
            found = replay(events)
        except DamagedLog as reason:
            log.warning("The log of %r is damaged, and gets no text or score: %s.", writer, reason)
            damaged += 1
            yield writer, None, ""
            continue
        repairs[writer] = found.repairs
        yield writer, events.cleaned(), found.text
    most = "".join(f" Most in {writer!r}: {number}." for writer, number in (+repairs).most_common(1))
    log.info(
        "Logs: %d, of which damaged: %d. Repaired events: %d, in %d logs.%s",
        count,
        damaged,
        repairs.total(),
        len(+repairs),
        most,
    )


def read_writers(path: Path) -> Writers:
    is_log = "event id" in map(plain_name, read_header(path, "id"))
    return _from_logs(path) if is_log else _from_table(read_table(path, "id", limited=True))


def from_essays(ids: list[str], texts: Sequence[str]) -> Writers:
    hidden = list(map(masked, texts))
    return Writers(ids, _columns(list(map(product_features, hidden))), hidden)


def read_scores(path: Path, ids: Sequence[str] | None) -> tuple[np.ndarray, list[str]]:
    """Each writer's score or NaN, and where it was written, from a table of id and score. None takes its own ids."""
    if "event id" in map(plain_name, read_header(path, "id")):
        raise TgodError(f"{path} is a log. Give the scores in a table of id and score.")
    table, found = read_table(path, "score"), dict[str, tuple[float, str]]()
    for row, (writer, score) in enumerate(zip(map(str.strip, table.column("id")), table.numbers("score"), strict=True)):
        if not math.isnan(score) and found.setdefault(writer, (score, table.place(row, writer)))[0] != score:
            raise TgodError(
                f"{table.place(row, writer)} gives another score than {found[writer][1]}. Keep one of them."
            )
    ids = table.column("id") if ids is None else ids
    if unknown := sorted(found.keys() - set(map(str.strip, ids))):
        log.warning("Scores in %s for ids that have no log: %d, such as %r.", path, len(unknown), unknown[0])
    scores, places = zip(*(found.get(writer, (math.nan, "")) for writer in ids), strict=True)
    return np.array(scores), list(places)


def scored_writers(data: Path, scores: Path | None, scale: str | None) -> tuple[Writers, np.ndarray, Scale]:
    read_scores(scores or data, None)  # fails before the long work
    writers = read_writers(data)
    human, places = read_scores(scores or data, writers.ids)
    given = human[~np.isnan(human)]
    stated = Scale.parse(scale) if scale else Scale.infer(given, wide_steps=True) if len(given) else None
    if stated and stated.names:
        raise TgodError("Keystroke models need a scale of numbers in equal steps, such as 1:6.")
    return writers, human, check_labels(writers.ids, human.tolist(), stated, places.__getitem__).scale


def _from_logs(path: Path) -> Writers:
    ids, texts, features, series = [], [], [], []
    for writer, events, text in replayed(path):
        ids.append(writer)
        texts.append(masked(text))
        features.append(product_features(texts[-1]) | (process_features(events, texts[-1]) if events else {}))
        series.append(channels(events) if events else np.zeros((STEPS, CHANNELS), np.float32))
    return Writers(ids, _columns(features), texts, np.array(series))


def _from_table(table: Table) -> Writers:
    table = table.without_blank_rows()
    ids = [cell.strip() for cell in table.column("id")]
    if twice := [writer for writer, count in Counter(ids).items() if count > 1]:
        raise TgodError(f"{table.path} has the id {twice[0]!r} twice. If it is a log, it needs the column event_id.")
    if not table.has_column(TELLING_FEATURE):
        check_lengths(table.column("text"), table.place)
        return from_essays(ids, table.column("text"))
    # Only known features, so that no column of scores can be taken for one.
    known = {plain_name(name): name for name in feature_names()}
    features = {
        known[plain_name(name)]: np.array(table.numbers(name)) for name in table.header if plain_name(name) in known
    }
    return Writers(ids, features, list(map(masked, table.column("text"))) if table.has_column("text") else None)


def _columns(rows: list[dict[str, float]]) -> dict[str, np.ndarray]:
    return {name: np.array([row.get(name, math.nan) for row in rows], float) for name in max(rows, key=len)}
