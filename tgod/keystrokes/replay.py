"""Replaying a log's edits to get its text."""

import re
from dataclasses import dataclass

from tgod.keystrokes.logs import INPUT, NONPRODUCTION, PASTE, REMOVE, REPLACE, Log
from tgod.limits import MAX_ESSAY_CHARACTERS

ARROW, NO_CHANGE = " => ", "NoChange"
SEARCH_REACH = 100
LEAST_LIKENESS = 60  # of 100
UNDO_DEPTH = 2000
FEW_REPAIRS = 20
_MOVE = re.compile(r"Move From \[(\d+), ?(\d+)\] To \[(\d+), ?(\d+)\]", re.IGNORECASE)
_COMMAND_KEYS = ("Control", "Meta")


class DamagedLog(Exception):
    """The message says what is wrong."""


@dataclass(frozen=True)
class Replay:
    text: str
    repairs: int  # events that disagreed with the text so far


def replay(log: Log) -> Replay:
    text, repairs, commanding = "", 0, False
    history: list[tuple[str, int]] = []  # the text and the cursor before each edit
    cursors, words = log.cursor_position.astype(int).tolist(), log.word_count.tolist()
    for event, (activity, key, change) in enumerate(zip(log.activity, log.down_event, log.text_change, strict=True)):
        cursor, was_at = cursors[event], cursors[event - 1] if event else 0
        if activity == INPUT and cursor == len(text) + len(change):  # nearly every event
            edited, fits = text + change, True
        else:
            edited, fits = _edit(text, activity, change, cursor)

        # The logger often misses what an undo did. Where letters are masked, only a jump in the word count shows one.
        if commanding and key in ("z", "Z", "q") and (activity == NONPRODUCTION or not fits):
            jumped = words[event] != words[event - 1]
            undone = jumped if key == "q" else jumped or cursor != was_at or not fits
            if undone and (depth := _undo_depth(history, cursor, words[event] if key == "q" else None)):
                text = history[-depth][0]
                del history[-depth:]
                continue
        elif activity != NONPRODUCTION or key != "Shift":
            commanding = key in _COMMAND_KEYS or (commanding and key in ("z", "Z"))

        repairs += not fits or not (change or activity == NONPRODUCTION)
        if edited is not text:
            history.append((text, was_at))
            text = edited
            if len(history) > 2 * UNDO_DEPTH:
                del history[:UNDO_DEPTH]
            if len(text) > MAX_ESSAY_CHARACTERS:
                raise DamagedLog(f"its text grows past {MAX_ESSAY_CHARACTERS:,} characters")
    if repairs > max(FEW_REPAIRS, len(cursors) / 2):
        raise DamagedLog("most of its events do not fit the text")
    return Replay(text, repairs)


def _edit(text: str, activity: str, change: str, cursor: int) -> tuple[str, bool]:
    """The text after one event, and whether the event fitted it. The cursor is where the event left it."""
    if activity == NONPRODUCTION:
        return text, True
    if activity in (INPUT, PASTE):
        return _replace(text, cursor - len(change), "", change)
    if activity == REMOVE:
        return _replace(text, cursor, change, "")
    if activity == REPLACE and ARROW in change:
        # The text can hold an arrow of its own.
        splits = [
            (change[: arrow.start()], change[arrow.start() + len(ARROW) :])
            for arrow in re.finditer(f"(?={ARROW})", change)
        ]
        tries = [_replace(text, cursor - len(new), old, new) for old, new in splits]
        return next((attempt for attempt in tries if attempt[1]), tries[0])
    if move := _MOVE.fullmatch(activity):
        start, end, target, _ = map(int, move.groups())
        piece = text[start:end] if change == NO_CHANGE or len(change) != end - start else change
        rest, found = _replace(text, start, piece, "")
        moved, placed = _replace(rest, target, "", piece)
        return (moved, found and placed and len(piece) == end - start) if len(rest) < len(text) else (text, False)
    if activity == REPLACE:
        return text, False
    raise DamagedLog(f"the activity {activity[:30]!r} is unknown")


def _replace(text: str, start: int, old: str, new: str) -> tuple[str, bool]:
    if 0 <= start <= len(text) and text.startswith(old, start):
        return text[:start] + new + text[start + len(old) :], True
    start, end = _nearest(text, min(max(start, 0), len(text)), old)
    return text[:start] + new + text[end:], False


def _nearest(text: str, place: int, wanted: str) -> tuple[int, int]:
    """The span near `place` that is most like `wanted`, or an empty one there if none is."""
    low, high = max(0, place - SEARCH_REACH), place + len(wanted) + SEARCH_REACH
    exact = [at for at in (text.rfind(wanted, low, place + len(wanted)), text.find(wanted, place, high)) if at >= 0]
    if exact:
        start = min(exact, key=lambda at: abs(at - place))
        return start, start + len(wanted)
    from rapidfuzz.fuzz import partial_ratio_alignment

    # Masked words all look alike, so a close match is tried before a far one.
    for reach in (SEARCH_REACH // 10, SEARCH_REACH):
        low = max(0, place - reach)
        if match := partial_ratio_alignment(
            wanted, text[low : place + len(wanted) + reach], score_cutoff=LEAST_LIKENESS
        ):
            return low + match.dest_start, low + match.dest_end
    return place, place


def _undo_depth(history: list[tuple[str, int]], cursor: int, words: float | None) -> int:
    """Browsers undo a run of typing at once, back to where the cursor now is. With `words`, that count must fit too."""
    for depth, (text, was_at) in enumerate(reversed(history), 1):
        if was_at == cursor and words in (None, len(text.split())):
            return depth
    return int(bool(history) and words is None)
