import codecs
import csv
import io
import json

import docx
import openpyxl
import pyarrow
import pytest
from hypothesis import given, strategies
from pyarrow import parquet
from support import read_rows, write_records, write_rows

from tgod import TgodError
from tgod.tables import table as tables
from tgod.tables.formats import text
from tgod.tables.table import Table, read_table

HEADER = ["id", "text", "score"]
ROWS = [["007", "Café “au lait”,\nand; more", 2.5], ["12", "NA", None], ["013", "None", 3], ["14", "=1+1", None]]
EXPECTED = [["007", ROWS[0][1], "2.5"], ["12", "NA", ""], ["013", "None", "3"], ["14", "=1+1", ""]]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return path


def save(path, header, rows):
    """With other libraries than the product's, where there is a choice."""
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".xlsx":
        workbook(path, [["Notes"]], [["Class 7b"], [], *([None, *row] for row in [header, *rows])])
    elif path.suffix == ".parquet":
        parquet.write_table(pyarrow.Table.from_pylist(records), path)
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(json.dumps({k: v for k, v in record.items() if v is not None}) for record in records))
    else:
        content = io.StringIO()
        csv.writer(content, delimiter="\t" if path.suffix == ".tsv" else ",").writerows([header, *rows])
        path.write_bytes(content.getvalue().encode())
    return path


SUFFIXES = [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_same_cells(suffix, tmp_path):
    table = read_table(save(tmp_path / f"t{suffix}", HEADER, ROWS), "TEXT")
    assert (table.header, table.rows) == (HEADER, EXPECTED)


@pytest.mark.parametrize("suffix", SUFFIXES[2:])
def test_the_whole_loop_runs_in_each_format(suffix, tgod, example_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [[row["id"], row["text"], float(row["score"]) if row["score"] else None] for row in read_rows(example_file)]

    def loop(kind):
        save(tmp_path / f"essays{kind}", HEADER, rows)
        tgod("score", f"essays{kind}", "--out", f"scored{kind}")
        tgod("review", f"scored{kind}", "--out", f"queue{kind}")
        queue = read_table(tmp_path / f"queue{kind}", "key")
        save(tmp_path / f"rated{kind}", queue.header, [[*row[:2], 3, *row[3:]] for row in queue.rows])
        tgod("resolve", f"scored{kind}", "--ratings", f"rated{kind}", "--out", f"final{kind}")
        found = tgod("evaluate", f"final{kind}", "--human", "human", "--predicted", "predicted", "--json")
        final = read_table(tmp_path / f"final{kind}", "text")
        return found, final.column("id"), final.column("text"), final.numbers("final"), final.column("source")

    assert loop(suffix) == loop(".csv")


@given(
    strategies.lists(
        strategies.text(strategies.characters(codec="utf-8", exclude_characters="\0\ufffe\uffff"), min_size=1),
        min_size=1,
    ),
    strategies.sampled_from(SUFFIXES[2:]),
)
def test_any_text_reads_back(tmp_path_factory, texts, suffix):
    path = tmp_path_factory.mktemp("back") / f"t{suffix}"
    Table(path, ["id", "text"], [["007", cell] for cell in texts], []).write()
    assert read_table(path, "text").rows == [["007", cell] for cell in texts]


def test_a_workbook_gets_numbers_as_numbers_and_never_a_formula(tmp_path):
    Table(tmp_path / "t.xlsx", HEADER, EXPECTED, []).write()
    cells = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows())
    assert [(cell.value, cell.data_type) for cell in (cells[1][0], cells[1][2], cells[4][1])] == [
        ("007", "s"),
        (2.5, "n"),
        ("=1+1", "s"),
    ]
    with pytest.raises(TgodError, match="32,767"):
        Table(tmp_path / "t.xlsx", ["text"], [["a" * 40_000]], []).write()
    assert read_table(tmp_path / "t.xlsx", "text").rows == EXPECTED


def test_typed_formats_keep_their_types(tgod, example, tmp_path):
    rows = [[2**60 + row, essay, score] for row, (essay, score) in enumerate(zip(*example, strict=True))]
    tgod("score", save(tmp_path / "t.jsonl", HEADER, rows), "--out", tmp_path / "out.parquet")
    written = parquet.read_table(tmp_path / "out.parquet")
    assert written["id"].to_pylist() == [row[0] for row in rows]
    assert (written["predicted"].type, written["code"].type) == (pyarrow.float64(), pyarrow.string())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.xlsx", b"id,text", "as a workbook"),
        ("t.parquet", b"id,text", "as Parquet"),
        ("t.jsonl", b'{"text": "a"}\n{"text": \n', "line 2"),
        ("t.jsonl", b'[{"text": "a"}]', "line 1: it is not an object"),
        ("t.docx", b"", "go in a folder"),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(TgodError, match=message):
        read_table(tmp_path / name, "text")


def test_two_worksheets_of_essays_are_ambiguous(tmp_path):
    with pytest.raises(TgodError, match="'Sheet1' and 'Sheet2'"):
        read_table(workbook(tmp_path / "t.xlsx", [HEADER, *ROWS], [HEADER, *ROWS]), "text")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_the_encoding_is_found_wherever_the_first_accent_and_the_blocks_fall(encoding, tmp_path, monkeypatch):
    last = "She said “déjà vu” but she didn’t know why the café felt so familiar to her."
    (tmp_path / "t.csv").write_bytes(codecs.encode("text\n" + "plain\n" * 2000 + f"{last}\n", encoding))
    for size in range(1, 12):
        monkeypatch.setattr(text, "BLOCK_BYTES", size)
        assert read_table(tmp_path / "t.csv", "text").rows[-1] == [last]


def test_a_folder_of_documents_scores_as_the_table_does(tgod, example_file, tmp_path):
    rows, folder = sorted(read_rows(example_file), key=lambda row: row["id"]), tmp_path / "class"
    folder.mkdir()
    (folder / "~$001.docx").write_bytes(b"Word's lock file")
    for number, row in enumerate(rows):
        if number % 2:
            (folder / f"{row['id']}.txt").write_bytes(row["text"].encode("utf-16"))
        else:
            document = docx.Document()
            for paragraph in row["text"].split("\n"):
                document.add_paragraph(paragraph)
            document.save(folder / f"{row['id']}.docx")
    marks = write_rows(tmp_path / "marks.csv", [["ID", "Score"], *([row["id"], row["score"]] for row in rows)])
    tgod("score", folder, "--scores", marks, "--out", tmp_path / "a.csv")
    tgod("score", write_records(tmp_path / "t.csv", rows), "--out", tmp_path / "b.csv")
    first, second = (
        [(row["id"], row["final"], row["confidence"]) for row in read_rows(tmp_path / name)]
        for name in ("a.csv", "b.csv")
    )
    assert first == second

    with pytest.raises(TgodError, match="0 essays with this id"):
        tgod(
            "score",
            folder,
            "--scores",
            write_rows(marks, [["id", "score"], ["nobody", 1]]),
            "--out",
            tmp_path / "a.csv",
        )


def test_a_documents_tracked_changes_are_read_as_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Kept ")
    for kind, words in (("ins", "added"), ("del", "removed")):
        change = docx.oxml.OxmlElement(f"w:{kind}")
        change.append(paragraph.add_run(words)._r)
        paragraph._p.append(change)
    document.add_table(1, 1).cell(0, 0).text = "In a cell"
    document.save(tmp_path / "a.docx")
    assert read_table(tmp_path, "text").rows == [["a", "Kept added\nIn a cell"]]


def test_streaming_in_small_parts_changes_nothing(tgod, example_file, tmp_path, monkeypatch):
    rows = read_rows(example_file)
    tgod("score", example_file, "--out", tmp_path / "fit.csv", "--save", tmp_path / "model")
    write_records(tmp_path / "t.csv", rows + [row | {"score": ""} for row in rows])
    for size in (1000, 7):
        monkeypatch.setattr(tables, "ROWS_PER_PART", size)
        tgod("score", tmp_path / "t.csv", "--model", tmp_path / "model", "--out", tmp_path / f"{size}.csv")
    assert read_rows(tmp_path / "7.csv") == read_rows(tmp_path / "1000.csv")


def test_kaggles_asap_file_is_scored_whole(asap, tgod, tmp_path):
    columns = [
        "--text-column",
        "essay",
        "--id-column",
        "essay_id",
        "--score-column",
        "rater1_domain1",
        "--prompt-column",
        "essay_set",
    ]
    tgod(
        "score",
        asap,
        *columns,
        "--scale",
        "0:30",
        "--method",
        "length",
        "--set",
        "codes.enabled=false",
        "--out",
        tmp_path / "o.csv",
    )
    written = read_table(tmp_path / "o.csv", "essay")
    assert written.column("essay") == read_table(asap, "essay").column("essay")
    assert sum(map(bool, written.column("predicted"))) == 12_978
