"""What can be counted in the process of writing, and in its product.

Where a feature is also in the table of 165 that a Kaggle competitor published, it has the same name and meaning, so
that a model trained on that table can score logs.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tgod.keystrokes.logs import INPUT, MINUTE, NONPRODUCTION, PASTE, REMOVE, REPLACE, Log
from tgod.keystrokes.replay import ARROW, NO_CHANGE

Features = dict[str, float]

_KEYS = (
    "q Space Backspace Shift ArrowRight Leftclick ArrowLeft . , ArrowDown ArrowUp Enter CapsLock ' Delete Unidentified"
)
COUNTED = {
    "activity": (INPUT, REMOVE, NONPRODUCTION, REPLACE, PASTE),
    "text_change": tuple("q .,\n'\"-?;=/\\:"),
    "down_event": _KEYS.split(),
    "up_event": _KEYS.split(),
}
PAUSES = {"half": (0.5, 1), "1": (1, 1.5), "1_half": (1.5, 2), "2": (2, 3), "3": (3, math.inf)}  # seconds
BURST_PAUSE = 2
MARKS = {
    "commas": ",",
    "stops": ".",
    "questions": "?",
    "quotes": '"',
    "apostrophes": "'",
    "dashes": "-",
    "colons": ":;",
}
RUNS = r"q+|[^q ]"  # a word, or one other character; a line break is one, and a space is none
STEPS, CHANNELS = 128, 3
_SIZES = ("mean", "min", "max", "first", "last", "q1", "median", "q3", "sum")


def masked(text: str) -> str:
    return re.sub(r"[^\W_]", "q", text)


def product_features(text: str) -> Features:
    words = [word for word in re.split(r"[ \n.?!]", text) if word]
    sentences = [sentence for part in re.split(r"[.?!]", text) if (sentence := part.replace("\n", "").strip())]
    paragraphs = [part for part in text.split("\n") if part]
    features = _summary("word_len", list(map(len, words)), ("count", *_SIZES))
    for name, parts in (("sent", sentences), ("paragraph", paragraphs)):
        features |= {f"{name}_count": len(parts)} | _summary(f"{name}_len", list(map(len, parts)), _SIZES)
        features |= _summary(f"{name}_word_count", [part.count(" ") + 1 for part in parts], _SIZES)
    letters = np.array([len(run) for run in re.findall("q+", text)])
    features |= {f"words_of_{size}_letters": float(np.sum(letters >= size)) for size in (5, 7, 9, 11)}
    features |= {name: sum(map(text.count, marks)) for name, marks in MARKS.items()}
    return features | {"spacing_faults": len(re.findall(r" [,.]|[,.]q|  ", text))}


def process_features(log: Log, text: str) -> Features:
    features: Features = {}
    for column, values in COUNTED.items():
        counts = Counter(getattr(log, column))
        features |= {f"{column}_{place}_cnt": counts[value] for place, value in enumerate(values)} | {
            column: len(counts)
        }
    typed = "".join(change for change in log.text_change if change != NO_CHANGE and ARROW.strip() not in change)
    runs = list(map(len, re.findall("q+", typed)))
    features |= {"input_word_count": len(runs)} | _summary("input_word_length", runs, ("mean", "max", "median", "skew"))
    features["input_word_length_std"] = float(np.std(runs)) if runs else math.nan  # the table divides this one by N
    series = {name: getattr(log, name) for name in ("down_time", "up_time", "cursor_position", "word_count")}
    for name, column in (series | {"action_time": log.up_time - log.down_time}).items():
        features |= _summary(
            name, column, ("mean", "std", "median", "min", "max", "quantile", *["sum"] * (name == "action_time"))
        )

    activity = np.array(log.activity, object)
    is_key, seconds = (activity == INPUT) | (activity == REMOVE), (log.up_time.max() - log.down_time.min()) / 1000
    waits: np.ndarray = log.down_time[1:] - log.up_time[:-1]
    pauses = np.append(0, np.abs(waits))[is_key] / 1000
    names = (
        "inter_key_largest_lantency",
        "inter_key_median_lantency",
        "mean_pause_time",
        "std_pause_time",
        "total_pause_time",
    )
    features |= dict(zip(names, _summary("", pauses, ("max", "median", "mean", "std", "sum")).values(), strict=True))
    features |= {f"pauses_{name}_sec": np.sum((low < pauses) & (pauses < high)) for name, (low, high) in PAUSES.items()}
    bursts = ("mean", "std", "median", "max", "first", "last")
    features |= _summary("P-bursts", _runs(pauses < BURST_PAUSE), ("count", *bursts))
    features |= _summary("R-bursts", _runs(activity[is_key] == REMOVE), bursts)
    features["keys_per_second"] = is_key.sum() / seconds if seconds > 0 else math.nan
    features["product_to_keys"] = len(text) / is_key.sum() if is_key.any() else math.nan

    elapsed, behind = (
        log.down_time - log.down_time.min(),
        np.maximum.accumulate(log.cursor_position) - log.cursor_position,
    )
    features |= {f"words_by_minute_{m}": log.word_count[elapsed <= m * MINUTE][-1] for m in (5, 10, 20)}
    features["seconds_before_typing"] = elapsed[is_key.argmax()] / 1000
    features["keys_in_earlier_text"] = int(np.sum(is_key & (behind > 50)))
    features["jumps_back"] = int(np.sum(np.diff(log.cursor_position) < -20))
    return features


def feature_names() -> list[str]:
    zero = np.zeros(1)
    one_event = Log(zero, zero, zero, zero, [INPUT], ["q"], ["q"], ["q"])
    return [*product_features(""), *process_features(one_event, "")]


def channels(log: Log) -> np.ndarray:
    """(STEPS, CHANNELS), for equal shares of the events: the cursor, the wait for a key, and its hold."""
    waits, holds = np.diff(log.down_time, prepend=log.down_time[0]), log.up_time - log.down_time
    series = (log.cursor_position.clip(0, 20_000) / 2000, np.log1p(waits) - 5, np.log1p(holds) - 4)
    edges = np.linspace(0, len(waits), STEPS + 1)
    totals = [np.interp(edges, np.arange(len(waits) + 1), np.append(0, values.cumsum())) for values in series]
    return (np.diff(totals) * STEPS / len(waits)).T.astype(np.float32)


def _runs(flags: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[1::2] - edges[::2]


def _summary(prefix: str, values: Sequence[float] | np.ndarray, names: Sequence[str]) -> Features:
    x, n = np.asarray(values, float), len(values)
    found: Features = {"count": n, "sum": x.sum()}
    if n:
        ordered, centred = np.sort(x), x - x.mean()
        squares = centred @ centred
        q1, median, q3 = np.interp(np.array([0.25, 0.5, 0.75]) * (n - 1), np.arange(n), ordered)
        found |= {"mean": x.mean(), "min": ordered[0], "max": ordered[-1], "first": x[0], "last": x[-1]}
        found |= {"q1": q1, "median": median, "q3": q3, "quantile": ordered[n // 2]}
        found |= {"std": math.sqrt(squares / (n - 1))} if n > 1 else {}
        found |= {"skew": (centred**2 @ centred) / n / (squares / n) ** 1.5} if squares else {}
    return {f"{prefix}_{name}": found.get(name, math.nan) for name in names}
