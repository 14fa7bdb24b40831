"""Reading and cleaning logs in the eleven columns of Kaggle's "Linking Writing Processes to Writing Quality"."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import ftfy
import numpy as np

from tgod.errors import TgodError
from tgod.tables.table import read_columns

NUMBERS = ("event_id", "down_time", "up_time", "cursor_position", "word_count")
WORDS = ("id", "activity", "down_event", "up_event", "text_change")
INPUT, REMOVE, NONPRODUCTION, REPLACE, PASTE = "Input", "Remove/Cut", "Nonproduction", "Replace", "Paste"
MINUTE = 60_000
LONGEST_WAIT, LONGEST_GAP, LONGEST_HOLD = 10 * MINUTE, 10 * MINUTE, 5 * MINUTE
MAX_EVENTS = 500_000  # of one writer
MAX_ALL_EVENTS = 100_000_000
_ACTIVITIES = {name.casefold(): name for name in (INPUT, REMOVE, NONPRODUCTION, REPLACE, PASTE)}


@dataclass(frozen=True)
class Log:
    """One writer's events, in order. Times are in milliseconds."""

    down_time: np.ndarray
    up_time: np.ndarray
    cursor_position: np.ndarray
    word_count: np.ndarray
    activity: list[str]
    down_event: list[str]
    up_event: list[str]
    text_change: list[str]

    def cleaned(self) -> Log:
        """Without the wait before writing began, long absences, stuck keys or times that run backwards."""
        down, hold = self.down_time.copy(), (self.up_time - self.down_time).clip(0, LONGEST_HOLD)
        # One stray time would otherwise count as a pause, when the clock leaves or when it comes back.
        before, middle, after = down[:-2], down[1:-1], down[2:]
        down[1:-1] = np.where(before <= after, middle.clip(before, after), middle)
        began = down[self.activity.index(INPUT) if INPUT in self.activity else 0]
        first = int(np.argmax(down >= began - LONGEST_WAIT))
        start = down[0] if not first and 0 <= down[0] <= LONGEST_WAIT else 0
        down = start + np.append(0, np.diff(down[first:]).clip(0, LONGEST_GAP).cumsum())
        rest: dict[str, Any] = {field.name: getattr(self, field.name)[first:] for field in fields(self)}
        return replace(replace(self, **rest), down_time=down, up_time=down + hold[first:])


def read_logs(path: Path) -> Iterator[tuple[str, Log | str]]:
    """Each writer's id, in order of appearance, with the log or else what is wrong with it."""
    numbers, codes, words, misshapen = _read(path)
    if not len(numbers["event_id"]):
        raise TgodError(f"{path} has no events under its header.")
    cut = {cell.strip('" ') for row in misshapen for cell in re.split(r"[,;\t|]", row)[:1]}
    order = np.lexsort((numbers["event_id"], codes["id"]))
    for rows in np.split(order, np.flatnonzero(np.diff(codes["id"][order])) + 1):
        writer, own = words["id"][codes["id"][rows[0]]], {name: column[rows] for name, column in numbers.items()}
        if np.isnan(list(own.values())).all():  # blank rows, or a header that is repeated
            continue
        unreadable = [name for name, column in own.items() if not np.isfinite(column).all()]
        if not writer:
            raise TgodError(f"{path} has {len(rows)} events with no id. Give each its writer's.")
        if unreadable or writer in cut:
            yield (
                writer,
                f"its {unreadable[0]} is not always a number" if unreadable else "a row has too many or few cells",
            )
        elif len(rows) > MAX_EVENTS:
            yield writer, f"it has over {MAX_EVENTS:,} events"
        else:
            # A file that was exported twice over has each event twice.
            again = np.append(False, np.diff(own.pop("event_id")) == 0)
            if (np.diff(own["down_time"])[again[1:]] != 0).any():
                yield writer, "two different events have one event_id"
                continue
            texts = {name: words[name][codes[name][rows[~again]]].tolist() for name in WORDS[1:]}
            yield writer, Log(**{name: column[~again] for name, column in own.items()}, **texts)


def _read(path: Path) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], dict[str, np.ndarray], list[str]]:
    """Words are few, so they are kept as codes, and each is repaired only once."""
    parts: dict[str, list[np.ndarray]] = {name: [np.empty(0, np.int32)] for name in NUMBERS + WORDS}
    code_of = {name: defaultdict[str, int](itertools.count().__next__) for name in WORDS}
    misshapen, count = list[str](), 0
    for batch in read_columns(path, NUMBERS + WORDS, misshapen):
        if (count := count + len(batch[0])) > MAX_ALL_EVENTS:
            raise TgodError(f"{path} has over {MAX_ALL_EVENTS:,} events. Split it by writer.")
        # A typed space is a value, so only the activity can show that a space follows each separator.
        activities = batch[(NUMBERS + WORDS).index("activity")].unique().to_pylist()
        padding = " " * all(activity.startswith(" ") for activity in activities if activity)
        for name, cells in zip(NUMBERS + WORDS, batch, strict=True):
            if name in NUMBERS:
                parts[name].append(_as_numbers(cells))
            else:
                encoded = cells.dictionary_encode()
                distinct = (word.removeprefix(padding) for word in encoded.dictionary.to_pylist())
                known = [code_of[name][_repaired(name, word)] for word in distinct]
                parts[name].append(np.array(known, np.int32)[encoded.indices.to_numpy()])
    numbers, codes = ({name: np.concatenate(parts.pop(name)) for name in names} for names in (NUMBERS, WORDS))
    return numbers, codes, {name: np.array(list(code_of[name]), object) for name in WORDS}, misshapen


def _as_numbers(cells: Any) -> np.ndarray:
    import pyarrow
    from pyarrow import compute

    try:
        return cells.cast(pyarrow.float64()).to_numpy()
    except pyarrow.ArrowInvalid:
        cells = compute.replace_substring(compute.utf8_trim_whitespace(cells), ",", ".")
        numeric = compute.match_substring_regex(cells, r"^[+-]?\d+(\.\d*)?([eE][+-]?\d+)?$")
        return compute.if_else(numeric, cells, "nan").cast(pyarrow.float64()).to_numpy()


def _repaired(column: str, word: str) -> str:
    if column in ("id", "activity"):
        return _ACTIVITIES.get(word.strip().casefold(), word.strip()) if column == "activity" else word.strip()
    # Only the encoding: ftfy's other fixes change lengths, which the cursor counts.
    return ftfy.fix_encoding(word).replace("\r\n", "\n")
