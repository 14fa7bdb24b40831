import csv
import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgod import TgodError
from tgod.tables.table import read_table

CLEAN = 'id,text,score\n007,"It’s ""good"",\nreally",2.5\n008,NA,\n'


def read(tmp_path, content, name="essays.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, "text")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Year 9, spring\nText\n\n" + CLEAN + "\n\n",
        CLEAN.replace("id,text,score", " ID ,Text, SCORE"),
        CLEAN.replace("2.5", " 2.50 ").replace("NA,", "NA"),
        'id;text;score\r\n007;"It’s ""good"",\nreally";2,5\r\n008;NA;N/A\r\n',
        'id\ttext\tscore\n007\t"It’s ""good"",\nreally"\t2.5\n008\tNA\t\n',
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(tmp_path, content):
    table = read(tmp_path, content)
    assert table.column("id") == ["007", "008"]
    assert table.column("text") == ['It’s "good",\nreally', "NA"]
    assert table.numbers("score") == pytest.approx([2.5, math.nan], nan_ok=True)


def test_unbalanced_quotes_in_a_tsv_swallow_no_row(tmp_path):
    table = read(tmp_path, 'text\tscore\n"Go, she said\t1\nmiddle\t\nthe end"\t2\n')
    assert table.column("text") == ['"Go, she said', "middle", 'the end"']


def test_kaggles_asap_file_reads_whole(asap):
    table = read_table(asap, "essay")
    assert list(Counter(table.column("essay_set")).values()) == [1783, 1800, 1726, 1772, 1805, 1800, 1569, 723]
    essays = " ".join(table.column("essay"))
    assert "didn’t" in essays
    assert "\ufffd" not in essays


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,score\n", "no rows"),
        ("essay,score\na,1\n", "no column 'text', only 'essay', 'score'"),
        ("text,grade\na,1\n", "no column 'score'"),
        ("text,score,Score\na,1,2\n", "2 columns named 'score'"),
        ("text,score\na,1\nb,B+\n", r"row 3: 'B\+'"),
        ("text,score\na,1e999\n", "not a number"),
        ("text,score\nyes, and no,1\n", "row 2: 3 cells"),
        ('text,score\na,1\n"open,2\nc,3\n', "row 3: the double quotes"),
        (b"PK\x03\x04\x00\x00", "not plain text"),
    ],
)
def test_bad_tables_are_refused_by_cause(tmp_path, content, message):
    with pytest.raises(TgodError, match=message):
        read(tmp_path, content).numbers("score")


def test_formulas_are_written_as_text_and_all_else_as_it_came(tmp_path):
    formulas = ["=1+1", "+cmd|x", "- a list", "@SUM(A1)", " =A1"]
    harmless = ["-2.5", "@PERSON1 went home (late).", "'quoted'", "-"]
    table = read(tmp_path, "\n".join(["text", *formulas, *harmless]))
    table.bound_for(tmp_path / "out.csv").with_columns({"predicted": [-1.0] * 9}).write()
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[f"'{cell}", "-1"] for cell in formulas] + [[cell, "-1"] for cell in harmless]


@given(st.lists(st.text("ab =@('\",;\t\n\r’", max_size=8), min_size=1, max_size=4), st.sampled_from(["csv", "tsv"]))
def test_what_is_written_reads_back(tmp_path_factory, texts, suffix):
    folder = tmp_path_factory.mktemp("round-trip")
    table = read(folder, "id,text\n" + "1,x\n" * len(texts))
    for row, text in zip(table.rows, texts, strict=True):
        row[1] = text
    table.bound_for(folder / f"out.{suffix}").with_columns({"predicted": [1.5] * len(texts)}).write()
    assert read_table(folder / f"out.{suffix}", "text").column("text") == texts


def test_a_european_sheet_gets_its_own_conventions_back(tmp_path):
    table = read(tmp_path, "text;score\ncafé;1,5\n".encode("cp1252"))
    table.bound_for(tmp_path / "out.csv").with_columns({"predicted": [2.5]}).write()
    assert (tmp_path / "out.csv").read_bytes() == "text;score;predicted\r\ncafé;1,5;2,5\r\n".encode("utf-8-sig")
