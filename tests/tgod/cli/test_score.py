import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tgod import TgodError


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, example_file):
    monkeypatch.chdir(tmp_path)
    shutil.copy(example_file, "essays.csv")


def test_the_example_scores_and_its_model_repeats_the_scores(tgod, tgod_process):
    assert tgod_process("example", "new.csv").returncode == 0
    result = tgod_process("score", "new.csv", "--out", "scored.csv", "--save", "model")
    assert result.returncode == 0, result.stderr
    assert "Scale 1:5, inferred" in result.stderr
    scored = rows_of("scored.csv")
    assert [row[:4] for row in scored] == rows_of("new.csv")
    assert scored[0][4:6] == ["predicted", "code"]
    assert {(row[4], row[5]) for row in scored[1:]} == {*((score, "") for score in "12345"), ("", "Non Specific")}

    tgod("score", "new.csv", "--model", "model", "--out", "again.csv")
    assert rows_of("again.csv") == scored


def test_other_columns_half_points_and_empty_rows(tgod, small_paper):
    rows = [[text, score and str(int(score) / 2 - 1), "mine"] for _, text, score, _ in rows_of("essays.csv")[1:]]
    write_rows("marks.csv", [["Answer", "Mark", "predicted"], ["", "", ""], *rows, [" ", "0", "mine"]])
    columns = ["--text-column", "answer", "--score-column", "mark", "--predicted-column", "engine"]
    options = [part for override in small_paper() for part in ("--set", override)]
    tgod("score", "marks.csv", "--out", "out.csv", "--method", "paper", "--scale", "-0.5:1.5:0.5", *columns, *options)

    scored = rows_of("out.csv")
    assert [row[:3] for row in scored] == rows_of("marks.csv")
    assert [row[3:5] for row in (scored[0], scored[1], scored[-1])] == [
        ["engine", "engine_code"],
        ["", "No Response"],
        ["", ""],
    ]
    assert {"0.5"} <= {row[3] for row in scored[2:-1] if not row[4]} <= {"-0.5", "0", "0.5", "1", "1.5"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv --out out.csv", "Cannot read absent.csv"),
        ("essays.csv --out essays.csv", "is an input file"),
        ("essays.csv --out link.csv", "is an input file"),
        ("essays.csv --out .", "not an ordinary file"),
        ("essays.csv --out essays.csv/out.csv", "Cannot write"),
        ("essays.csv --out out.pdf", "written as CSV, TSV"),
        ("essays.csv --out out.csv --text-column essay", "no column 'essay'"),
        ("essays.csv --out out.csv --id-column pupil", "no column 'pupil'"),
        ("essays.csv --out out.csv --predicted-column Origin", "already has a column"),
        ("essays.csv --out out.csv --scale 1:4", r"essays.csv, row \d+ \(id 0\d\d\): the score 5 is not on"),
        ("essays.csv --out out.csv --seed -1", "seed"),
        ("essays.csv --out out.csv --method best", "Choose from: blrr, default"),
        ("essays.csv --out out.csv --method paper --glove absent.txt", "no vector file absent.txt"),
        ("essays.csv --out out.csv --glove absent.txt", "no use for the glove option"),
        ("essays.csv --out out.csv --save .", "needs its own folder"),
        ("essays.csv --out out.csv --save model --set student=none", "no model to save"),
        ("essays.csv --out out.csv --model .", "not a saved model"),
        ("essays.csv --out out.csv --model . --seed 0", "--seed is for training"),
        ("essays.csv --out out.csv --model . --set teacher.k=3", "only device, precision"),
        ("essays.csv --out out.csv --language klingon", "no word list for 'klingon'"),
        ("essays.csv --out out.csv --distribution 1,2,3", "needs 5 counts"),
        ("essays.csv --out out.csv --distribution a,b", "not a list of numbers"),
        ("essays.csv --out out.csv --distribution 1,2,3,2,1 --method paper", "no use for a score distribution"),
        ("sample.csv --out out.csv", "Give the scale with --scale"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tgod, arguments, message):
    Path("link.csv").symlink_to("essays.csv")
    write_rows("sample.csv", [["text", "score"], *(["words", score] for score in "3443424")])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(TgodError, match=message):
        tgod("score", *arguments.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_error_is_one_line_and_a_failing_exit(tgod_process):
    result = tgod_process("score", "absent.csv", "--out", "out.csv")
    assert (result.returncode, result.stderr) == (1, "Error: Cannot read absent.csv: No such file or directory.\n")


def test_the_example_never_replaces_a_users_file(tgod):
    Path("essays.csv").write_text("mine")
    with pytest.raises(TgodError, match="already exists"):
        tgod("example")
    assert Path("essays.csv").read_text() == "mine"


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "tgod", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "torch", "hydra", "sklearn"}
