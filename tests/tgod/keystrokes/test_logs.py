import logging

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from simulated_typing import HEADER, Typist
from support import read_rows, write_rows

from tgod import TgodError
from tgod.keystrokes.features import process_features, product_features
from tgod.keystrokes.logs import MINUTE, Log, read_logs
from tgod.keystrokes.replay import DamagedLog, Replay, replay
from tgod.tables.table import read_table

COLUMNS = HEADER.split()


def as_log(rows):
    columns = dict(zip(COLUMNS, map(list, zip(*rows, strict=True)), strict=True))
    numbers = (np.array(columns[name], float) for name in ("down_time", "up_time", "cursor_position", "word_count"))
    return Log(*numbers, *(columns[name] for name in ("activity", "down_event", "up_event", "text_change")))


def typed(text):
    typist = Typist()
    for place, character in enumerate(text):
        typist.replace(place, place, character)
    return typist


def test_the_real_logs_give_the_published_lengths_and_features(keystrokes, tgod, tmp_path):
    published = {row["id"]: row for row in read_rows(keystrokes / "features_165.csv")}
    tgod("keystrokes", "reconstruct", keystrokes / "train_logs_sample.csv", "--out", tmp_path / "essays.csv")
    essays = read_table(tmp_path / "essays.csv", "text")
    assert (essays.header, len(essays.rows)) == (["id", "text"], 4)
    for writer, text in essays.rows:
        assert len(text.replace("\n", "")) == float(published[writer]["paragraph_len_sum"])

    for writer, log in read_logs(keystrokes / "train_logs_sample.csv"):
        text = replay(log).text
        ours = product_features(text) | process_features(log.cleaned(), text)
        for name, expected in list(published[writer].items())[2:]:
            # The published bursts run on from one writer into the next, which can change a writer's first and last.
            if not name.startswith("P-bursts") or name == "P-bursts_max":
                assert ours[name] == pytest.approx(float(expected), rel=1e-5), (writer, name)
        assert abs(ours["P-bursts_count"] - float(published[writer]["P-bursts_count"])) <= 1


places = strategies.integers(0, 30)
edits = strategies.one_of(
    strategies.tuples(
        strategies.just("replace"), places, strategies.integers(0, 6), strategies.text("q .,\né", max_size=6)
    ),
    strategies.tuples(strategies.just("move"), places, strategies.integers(1, 6), places),
    strategies.just(("undo",)),
)


@settings(max_examples=300)
@given(strategies.lists(edits, max_size=25))
def test_any_history_of_edits_replays_to_its_text(history):
    typist = typed("qq q.")
    for action, *arguments in history:
        if action == "undo":
            typist.undo()
        else:
            start = arguments[0] % (len(typist.text) + 1)
            getattr(typist, action)(start, start + arguments[1], arguments[2])
    assert replay(as_log(typist.rows)) == Replay(typist.text, 0)


@pytest.mark.parametrize(
    ("activity", "change", "cursor", "expected"),
    [
        ("Remove/Cut", ",", 5, "qqq qqqq. q, qq"),
        ("Remove/Cut", "qqqqq. ", 5, "qqq, q, qq"),
        ("Remove/Cut", "???", 5, "qqq, qqqq. q, qq"),
        ("Input", "!", 99, "qqq, qqqq. q, qq!"),
        ("Replace", ". => !", 8, "qqq, qqqq! q, qq"),
    ],
)
def test_an_event_that_does_not_fit_takes_the_nearest_match_and_is_counted(activity, change, cursor, expected):
    typist = typed("qqq, qqqq. q, qq")
    typist.cursor = cursor
    typist.press("q", activity, change)
    found = replay(as_log(typist.rows))
    assert (" ".join(found.text.replace(",", ", ").split()), found.repairs) == (expected, 1)


def test_one_undo_takes_back_a_run_of_typing_but_other_shortcuts_take_back_nothing():
    def after(key, cursor, text):
        typist = typed("qq qqq q")
        typist.press("Control")
        typist.cursor, typist.text = cursor, text
        typist.press(key)
        return replay(as_log(typist.rows)).text

    assert after("z", 2, "qq") == after("q", 2, "qq") == "qq"
    assert after("q", 0, "qq qqq q") == after("z", 8, "qq qqq q") == "qq qqq q"


def test_a_replacement_can_hold_an_arrow():
    typist = typed("q => qq.")
    typist.replace(0, 7, "qqq")
    assert replay(as_log(typist.rows)) == Replay("qqq.", 0)


def test_cleaning_drops_the_wait_and_caps_gaps_holds_and_stray_times():
    typist = Typist()
    typist.press("Leftclick")
    typist.press("Leftclick")
    for place in range(6):
        typist.replace(place, place, "q")
    minutes = [0, 25, 30, 31, 900, 33, 80, 2]
    for row, minute, hold in zip(typist.rows, minutes, [0, 0, 9, -1, 0, 0, 0, 0], strict=True):
        row[2:4] = minute * MINUTE, (minute + hold) * MINUTE
    log = as_log(typist.rows).cleaned()
    assert (log.down_time / MINUTE).tolist() == [0, 5, 6, 8, 8, 18, 18]
    assert ((log.up_time - log.down_time) / MINUTE).tolist() == [0, 5, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("form", ["shuffled", "semicolons and a title", "twice", "xlsx", "utf-16"])
def test_a_log_as_people_save_it_gives_the_same_text(form, tmp_path):
    typists = [Typist(name, seed).write('Qq "q", q\'q.\n=qq; é') for seed, name in enumerate(["007", "1e5"])]
    rows, path = [row for typist in typists for row in typist.rows], tmp_path / "logs.csv"
    write_rows(path, [COLUMNS, *{"shuffled": rows[::-1], "twice": [*rows, COLUMNS, *rows]}.get(form, rows)])
    table = read_table(path, "id")
    if form == "xlsx":
        table.bound_for(path := tmp_path / "logs.xlsx").write()
    elif form == "utf-16":
        path.write_bytes(path.read_bytes().decode().encode("utf-16"))
    elif form.startswith("semi"):
        type(table)(path, [name.upper() for name in COLUMNS], table.rows, [], ";").write()
        path.write_bytes(b"Exported logs\r\n\r\n" + path.read_bytes() + b";;;;;;;;;;\r\n")
    assert {writer: replay(log).text for writer, log in read_logs(path)} == {t.name: t.text for t in typists}


def test_a_space_after_each_separator_is_not_taken_for_typing(tmp_path):
    rows = [COLUMNS, *Typist().write("qq qqq. q").rows]
    (tmp_path / "logs.csv").write_text("\n".join(", ".join(map(str, row)) for row in rows))
    assert [replay(log) for _, log in read_logs(tmp_path / "logs.csv")] == [Replay("qq qqq. q", 0)]


def test_a_log_that_has_lost_its_changes_is_damaged():
    with pytest.raises(DamagedLog, match="most of its events"):
        replay(as_log([[*row[:8], "", *row[9:]] for row in typed("qq " * 20).rows]))


def test_broken_unicode_is_repaired_before_the_cursor_counts_it(tmp_path):
    typist = typed("q’q q")
    typist.rows[1][8] = "’".encode().decode("cp1252")
    ((_, log),) = read_logs(write_rows(tmp_path / "logs.csv", [COLUMNS, *typist.rows]))
    assert replay(log) == Replay("q’q q", 0)


def test_a_damaged_log_is_reported_and_stops_no_other(tgod, tmp_path, caplog):
    typists = [Typist(name).write("qq qqq.") for name in ("number", "activity", "short", "sound")]
    typists[0].rows[3][9], typists[1].rows[3][5] = "oops", "Teleport"
    del typists[2].rows[3][7:]
    logs = write_rows(tmp_path / "logs.csv", [COLUMNS, *(row for typist in typists for row in typist.rows)])
    with caplog.at_level(logging.WARNING):
        tgod("keystrokes", "reconstruct", logs, "--out", tmp_path / "out.csv")
    assert [row["text"] for row in read_rows(tmp_path / "out.csv")] == ["", "", "", "qq qqq."]
    assert all(cause in caplog.text for cause in ("cursor_position", "Teleport", "too many or few cells"))
    with pytest.raises(TgodError, match="no column 'cursor_position'"):
        tgod(
            "keystrokes",
            "reconstruct",
            write_rows(logs, [COLUMNS[:9], typists[3].rows[0][:9]]),
            "--out",
            tmp_path / "out.csv",
        )
