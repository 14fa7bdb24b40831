import csv
import logging
from pathlib import Path

import pytest
from support import undated

from tgod import Scorer, TgodError


def read(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, delimiter=","):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def sheet(tgod, tmp_path, monkeypatch, example_file):
    """A filled-in sheet for essays.csv, which has no score column."""
    monkeypatch.chdir(tmp_path)
    write("essays.csv", [{"id": row["id"], "text": row["text"]} for row in read(example_file)])
    tgod("pick", "essays.csv", "-n", 10, "--scale", "1:5:0.5", "--out", "sheet.csv")
    rows = read("sheet.csv")
    assert [row["score"] for row in rows] == [""] * 10
    return [row | {"score": str(1 + len(row["text"]) // 150 / 2)} for row in rows]


def test_a_sheet_comes_back_however_the_raters_treated_it(tgod, sheet, caplog):
    essays = {row["id"]: row["text"] for row in read("essays.csv")}
    assert all(essays[row["id"]] == row["text"] for row in sheet)
    write("sheet.csv", sheet)
    with caplog.at_level(logging.INFO):
        tgod("score", "essays.csv", "--scores", "sheet.csv", "--out", "clean.csv")
    assert "on the scale 1:5:0.5" in caplog.text
    assert "Taking" not in caplog.text

    write("essays.csv", [*read("essays.csv"), {"id": "absent", "text": ""}])
    excel = [row | {"id": int(row["id"]), "score": row["score"].replace(".", ",")} for row in reversed(sheet)]
    write("first.csv", excel[:4], delimiter=";")
    write("second.csv", [{"Key": row["key"].upper(), "Score": row["score"], "role": "sample"} for row in sheet[:7]])
    tgod("score", "essays.csv", "--scores", "first.csv", "--scores", "second.csv", "--out", "messy.csv")
    once = dict.fromkeys(["first_rating", "second_rating"], "")  # one essay is on both sheets
    assert [row | once for row in undated("messy.csv")[:-1]] == undated("clean.csv")
    assert len({row["predicted"] for row in read("clean.csv")}) > 4


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: [rows[0] | {"key": "k123"}, *rows[1:]], r"row 2 \(id \d+\): no essay in essays.csv has the key"),
        (lambda rows: [*rows, rows[0] | {"score": "5"}], r"row 12 .* gives 5, but sheet.csv, row 2"),
        (lambda rows: [rows[0] | {"text": rows[1]["text"]}, *rows[1:]], "sorted alone"),
        (lambda rows: [rows[0] | {"score": "7"}, *rows[1:]], r"sheet.csv, row 2 .* 7 is not on the scale"),
    ],
)
def test_a_spoilt_row_is_refused_by_name(tgod, sheet, spoil, message):
    write("sheet.csv", spoil([sheet[0] | {"score": "1"}, *sheet[1:]]))
    with pytest.raises(TgodError, match=message):
        tgod("score", "essays.csv", "--scores", "sheet.csv", "--out", "out.csv")


def test_a_partly_filled_sheet_is_never_overwritten(tgod, sheet):
    tgod("pick", "essays.csv", "-n", 3, "--scale", "1:5", "--out", "sheet.csv")
    write("sheet.csv", [*sheet[:2], *(row | {"score": ""} for row in sheet[2:])])
    before = Path("sheet.csv").read_bytes()
    for command in ("pick --scale 1:5", "score --scores sheet.csv"):
        with pytest.raises(TgodError, match="Choose another name"):
            tgod(*command.split(), "essays.csv", "--out", "sheet.csv")
    assert Path("sheet.csv").read_bytes() == before


def test_a_second_round_picks_only_unscored_essays(tgod, sheet):
    write("sheet.csv", sheet)
    tgod("pick", "essays.csv", "-n", 50, "--set", "codes.enabled=false", "--scores", "sheet.csv", "--out", "more.csv")
    assert sorted(row["id"] for row in sheet + read("more.csv")) == [row["id"] for row in read("essays.csv")]


def test_blank_and_repeated_essays_are_not_picked(example):
    texts = ["", *example[0][:5], *example[0][:5]]
    assert Scorer().pick(texts, 4, [None] * 10 + [3]).tolist() == [1, 2, 3, 4]
    assert sorted(texts[row] for row in Scorer().pick(texts, 6)) == sorted(example[0][:5])
    with pytest.raises(TgodError, match="nothing left to pick"):
        Scorer().pick(texts, 6, [None] + [3] * 10)


def test_a_score_column_must_be_in_the_table_or_on_a_sheet(tgod, sheet):
    write("sheet.csv", sheet)
    with pytest.raises(TgodError, match="no column 'mark'"):
        tgod("score", "essays.csv", "--scores", "sheet.csv", "--score-column", "mark", "--out", "out.csv")
    write("marks.csv", [{"id": row["id"], "mark": row["score"]} for row in sheet])
    tgod(
        "score",
        "essays.csv",
        "--scores",
        "marks.csv",
        "--score-column",
        "mark",
        "--scale",
        "1:5:0.5",
        "--out",
        "out.csv",
    )
    assert sum(row["source"] == "human" for row in read("out.csv")) == len(sheet)
